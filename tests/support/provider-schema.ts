// Checks inputs against what a plugin's SDK for Python declares. Pulumi generates the SDKs of all languages from one
// schema, and this one can be read without its plugin, beside any version of the SDK for Node.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

function schemaOf(plugin, version) {
  const folder = join(tmpdir(), "kube-foundation-sdks");
  const wheel = join(folder, `pulumi_${plugin}-${version}-py3-none-any.whl`);
  const download = ["-m", "pip", "download", "--no-deps", "--only-binary=:all:", "--dest", folder];
  if (!existsSync(wheel)) execFileSync("python3", [...download, `pulumi-${plugin}==${version}`]);
  return JSON.parse(
    execFileSync("python3", [join(__dirname, "sdk-inputs.py"), wheel], { maxBuffer: 2 ** 26 }),
  );
}

const primitives = {
  string: (value) => typeof value === "string",
  boolean: (value) => typeof value === "boolean",
  number: Number.isFinite,
  integer: Number.isInteger,
};

/** Gives a function that lists what is wrong with a resource's inputs. */
export function inputChecker(plugin, version) {
  const schema = schemaOf(plugin, version);

  function checkObject(value, properties, required, path) {
    const missing = required
      .filter((key) => value[key] === undefined)
      .map((key) => `${path}.${key} is missing`);
    const wrong = Object.entries(value).flatMap(([key, item]) => {
      if (!properties[key]) return `${path}.${key} is unknown`;
      if (properties[key].deprecated) return `${path}.${key} is deprecated`;
      return checkValue(item, properties[key], `${path}.${key}`);
    });
    return [...missing, ...wrong];
  }

  function checkValue(value, spec, path) {
    const { type, items, properties, additionalProperties, required } = spec.$ref
      ? schema.types[spec.$ref.replace("#/types/", "")]
      : spec;
    if (type === "array" && Array.isArray(value)) {
      return value.flatMap((item, i) => checkValue(item, items, `${path}[${i}]`));
    }
    if (properties && value?.constructor === Object) return checkObject(value, properties, required, path);
    if (additionalProperties && value?.constructor === Object) {
      return Object.keys(value).flatMap((key) =>
        checkValue(value[key], additionalProperties, `${path}.${key}`),
      );
    }
    return primitives[type]?.(value) ? [] : [`${path} is no ${type}`];
  }

  return ({ type, name, inputs }) => {
    const resource = schema.resources[type];
    if (!resource) return [`${type} is unknown`];
    return checkObject(inputs, resource.properties, resource.required, name);
  };
}
