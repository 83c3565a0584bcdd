"""Prints the inputs that a Pulumi SDK for Python declares, in the form of a plugin's schema.

Usage: sdk-inputs.py WHEEL. The wheel is only parsed, and none of its code runs.
"""

import ast
import json
import re
import sys
import zipfile

SCALARS = {"str": "string", "bool": "boolean", "int": "integer", "float": "number"}
TOKEN = re.compile(r"__self__\).__init__\(\s*'([^']+)'")


def type_of(annotation):
    if isinstance(annotation, ast.Constant):
        return {"$ref": "#/types/" + annotation.value.split(".")[-1]}
    if not isinstance(annotation, ast.Subscript):
        name = ast.unparse(annotation).split(".")[-1]
        return {"type": SCALARS.get(name, name)}
    container, inner = ast.unparse(annotation.value), annotation.slice
    if container == "Sequence":
        return {"type": "array", "items": type_of(inner)}
    if container == "Mapping":
        return {"type": "object", "additionalProperties": type_of(inner.elts[1])}
    return type_of(inner)


def inputs_of(arguments_class):
    properties, required = {}, []
    for method in arguments_class.body:
        decorators = " ".join(map(ast.unparse, getattr(method, "decorator_list", [])))
        getter = re.search(r"pulumi\.getter(?:\(name='(\w+)'\))?", decorators)
        if not getter:
            continue
        name = getter[1] or method.name
        properties[name] = {**type_of(method.returns), "deprecated": "_utilities.deprecated" in decorators}
        if "Optional[" not in ast.unparse(method.returns):
            required.append(name)
    return {"properties": properties, "required": required}


resources, types = {}, {}
with zipfile.ZipFile(sys.argv[1]) as wheel:
    for path in wheel.namelist():
        source = wheel.read(path).decode() if path.endswith(".py") else ""
        if "@pulumi.input_type" not in source:
            continue
        classes = [each for each in ast.parse(source).body if isinstance(each, ast.ClassDef)]
        declared = {each.name: inputs_of(each) for each in classes if re.fullmatch(r"[^_].*Args", each.name)}
        if path.endswith("/_inputs.py"):
            types.update(declared)
        else:
            (inputs,) = declared.values()
            token = TOKEN.search(source)[1]
            resources[token if ":" in token else f"pulumi:providers:{token}"] = inputs

json.dump({"resources": resources, "types": types}, sys.stdout)
