// Holds the stand-in's table of inputs to the plugin's own schema, which no package that CI can install has.
// STACKIT_SCHEMA is a file with what `pulumi package get-schema stackit@0.0.7` prints.
import { readFileSync } from "node:fs";
import { z } from "zod";
import { LOOK_UPS, TYPES } from "../support/stand-in-stackit/types";

if (!process.env.STACKIT_SCHEMA) throw new Error("Set STACKIT_SCHEMA to the file with the plugin's schema.");
const schema = JSON.parse(readFileSync(process.env.STACKIT_SCHEMA, "utf8"));

function differences(ours, spec, path) {
  if (!spec) return [`${path} is unknown`];
  const theirs = spec.$ref ? schema.types[decodeURIComponent(spec.$ref.replace("#/types/", ""))] : spec;
  if (theirs.deprecationMessage) return [`${path} is deprecated`];
  if (ours.type !== (theirs.type ?? "object")) return [`${path} is no ${ours.type}`];
  if (ours.items) return differences(ours.items, theirs.items, `${path}[]`);
  const missing = (theirs.required ?? []).filter((key) => !ours.required?.includes(key));
  return [
    ...missing.map((key) => `${path}.${key} is required`),
    ...Object.entries(ours.properties ?? {}).flatMap(([key, each]) =>
      differences(each, theirs.properties[key], `${path}.${key}`),
    ),
  ];
}

const tokenOf = (name) => `stackit:index/${name[0].toLowerCase()}${name.slice(1)}:${name}`;

test.each(Object.entries(TYPES))(
  "the plugin takes the inputs of a %s, and gives its id",
  (kind, { inputs, idKey }) => {
    const {
      inputProperties: properties,
      requiredInputs: required,
      properties: outputs,
    } = schema.resources[tokenOf(kind)];
    expect(differences(z.toJSONSchema(inputs), { properties, required }, kind)).toEqual([]);
    expect(outputs).toHaveProperty(idKey);
  },
);

test.each(Object.entries(LOOK_UPS))("the plugin takes the arguments of %s", (name, inputs) => {
  expect(differences(z.toJSONSchema(inputs), schema.functions[tokenOf(name)].inputs, name)).toEqual([]);
});

test("a misspelt input is found", () => {
  const ours = z.toJSONSchema(z.object({ options: z.object({ acl: z.array(z.string()) }) }));
  const { inputProperties: properties } = schema.resources[tokenOf("Loadbalancer")];
  expect(differences(ours, { properties }, "it")).toEqual(["it.options.acl is unknown"]);
});
