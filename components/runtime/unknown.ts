/** What the engine sends during a preview in place of a value that is not known yet. */
const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

/** Whether the value, or any part of it, is not known yet. */
export function hasUnknowns(value: unknown): boolean {
  return JSON.stringify(value ?? null).includes(UNKNOWN);
}
