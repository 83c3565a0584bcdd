// The labels by which the stack knows its own resources in the state, and people know them in the cloud.

const PREFIX = "kube-foundation-";

export type OwnLabels = Partial<
  Record<"cluster" | "group" | "role" | "number" | "generation" | "disk", string>
>;

export function ownLabels<Values extends Partial<Record<keyof OwnLabels, unknown>>>(values: Values) {
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [PREFIX + key, value]));
}

export function ownLabelsIn(labels: unknown): OwnLabels {
  const entries = Object.entries(typeof labels === "object" ? (labels ?? {}) : {}) as [string, string][];
  return Object.fromEntries(
    entries.flatMap(([key, value]) => (key.startsWith(PREFIX) ? [[key.slice(PREFIX.length), value]] : [])),
  );
}

const LABEL = /^[a-z0-9]([\w.-]{0,61}[a-z0-9])?$/i;

/** Why STACKIT or the stack would not take this label of the user's, if it would not. */
export function labelRefusal(key: string, value = ""): string | undefined {
  if (key.startsWith(PREFIX) || key.startsWith("stackit-"))
    return "keys with this prefix are reserved; choose another";
  if (LABEL.test(key) && (value === "" || LABEL.test(value))) return undefined;
  return "on STACKIT this is a label, whose key and value are at most 63 letters and digits, with - _ . between them";
}
