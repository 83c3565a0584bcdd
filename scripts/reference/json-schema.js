// The JSON Schema of a stack file. It is as lenient as the checks, and leaves ranges and conflicts to them.
const { settings } = require("./shapes");

const BLANK = { type: "null" };
const SECRET = { $ref: "#/definitions/secret" };

const inAnyCase = (word) => word.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
const oneOf = (words) => ({ type: "string", pattern: `^\\s*(${words.map(inAnyCase).join("|")})\\s*$` });

const SCALARS = {
  string: [{ type: ["string", "number", "boolean"] }],
  number: [{ type: "integer" }, { type: "string", pattern: "^\\s*\\d+\\s*$" }],
  boolean: [{ type: "boolean" }, oneOf(["true", "false", "yes", "no", "on", "off"])],
};

function alternatives(forms) {
  const choices = forms.flatMap(({ choice }) => choice ?? []).sort();
  const others = forms.flatMap(({ scalar, choice, list, named, keys }) => {
    if (scalar) return choice ? [] : SCALARS[scalar];
    // A single value counts as a list of one.
    if (list) return [{ type: "array", items: schemaOf(list) }, ...alternatives(list), BLANK];
    return [keys ? mapOf(keys) : { type: "object", additionalProperties: schemaOf(named) }, BLANK];
  });
  return [...(choices.length > 0 ? [{ enum: choices }, oneOf(choices)] : []), ...others];
}

function schemaOf(forms) {
  const distinct = new Map([...alternatives(forms), SECRET].map((each) => [JSON.stringify(each), each]));
  return { anyOf: [...distinct.values()] };
}

const propertiesOf = (keys) =>
  Object.fromEntries(keys.map(({ name, doc, forms }) => [name, { description: doc, ...schemaOf(forms) }]));

function mapOf(keys) {
  const required = keys.filter((key) => key.required).map(({ name }) => name);
  return {
    type: "object",
    properties: propertiesOf(keys),
    ...(required.length > 0 && { required }),
    additionalProperties: false,
  };
}

// `pulumi config set` writes the project's name before a key, and people leave it out.
const withPrefix = settings.map(({ name }) => [
  `^kube-foundation:${name}$`,
  { $ref: `#/properties/config/properties/${name}` },
]);

module.exports = {
  $schema: "http://json-schema.org/draft-07/schema#",
  title: "A kube-foundation stack file",
  type: "object",
  properties: {
    config: {
      type: "object",
      properties: propertiesOf(settings),
      patternProperties: {
        ...Object.fromEntries(withPrefix),
        "^(?!kube-foundation:).+:": { description: "A setting of a provider, such as openstack:cloud." },
      },
      additionalProperties: false,
    },
  },
  definitions: {
    secret: {
      description: "A value that `pulumi config set --secret` has encrypted.",
      type: "object",
      properties: { secure: { type: "string" } },
      required: ["secure"],
      additionalProperties: false,
    },
  },
};
