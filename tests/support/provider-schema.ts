// Checks inputs against a plugin's published schema, in the folder that PROVIDER_SCHEMAS names.
import { readFileSync } from "node:fs";
import { join } from "node:path";

const primitives = {
  string: (value) => typeof value === "string",
  boolean: (value) => typeof value === "boolean",
  number: Number.isFinite,
  integer: Number.isInteger,
};

/** Gives a function that lists what is wrong with a resource's inputs. */
export function inputChecker(file) {
  const folder = process.env.PROVIDER_SCHEMAS;
  if (!folder)
    throw new Error(`Set PROVIDER_SCHEMAS to a folder with ${file}, from \`pulumi package get-schema\`.`);
  const schema = JSON.parse(readFileSync(join(folder, file), "utf8"));

  function checkObject(value, properties, required = [], path) {
    const missing = required
      .filter((key) => value[key] === undefined)
      .map((key) => `${path}.${key} is missing`);
    const wrong = Object.entries(value).flatMap(([key, item]) => {
      if (!properties[key]) return `${path}.${key} is unknown`;
      if (properties[key].deprecationMessage) return `${path}.${key} is deprecated`;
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
    const resource = type === `pulumi:providers:${schema.name}` ? schema.provider : schema.resources[type];
    if (!resource) return [`${type} is unknown`];
    return checkObject(inputs, resource.inputProperties, resource.requiredInputs, name);
  };
}
