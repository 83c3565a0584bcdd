// Every place that a stack file has, found by walking the JSON Schema.
import schema from "../../stack.schema.json";

/** The dotted path of each setting, with its description. */
function placesIn({ anyOf = [], properties = {}, additionalProperties, items }, path = []) {
  const inner = (key, own) => [{ path: [...path, key], ...own }, ...placesIn(own, [...path, key])];
  const forms = anyOf.filter(({ type }) => !anyOf.some((form) => form.items) || type === "array");
  return [
    ...forms.flatMap((form) => placesIn(form, path)),
    ...Object.entries(properties).flatMap(([key, own]) => inner(key, own)),
    ...(items ? inner(0, items) : []),
    ...(additionalProperties ? inner("control", additionalProperties) : []),
  ];
}

export const places = placesIn(schema.properties.config);

export const secrets = places.filter(({ description = "" }) => /\bis a secret\b/.test(description));
