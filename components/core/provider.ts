// For the code of dynamic providers, which runs in a process of its own.
import type { dynamic } from "@pulumi/pulumi";
import { isDeepStrictEqual } from "node:util";

/**
 * Only `create` and `update` fail without a stack trace, so a refusal belongs in the `failures` of `check`.
 * Results must be plain JSON, without `undefined`.
 */
export interface Provider<Inputs, Outputs = Inputs> extends Omit<
  dynamic.ResourceProvider<Inputs, Outputs>,
  "read"
> {
  /** Only `refresh` calls this, as a dynamic resource can't be imported, so there always are outputs. */
  read?: (id: string, olds: Outputs) => Promise<{ id: string; props?: Outputs; inputs?: Inputs }>;
}

/** What the engine sends during a preview in place of a value that is not known yet. */
const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

/** Whether the value, or any part of it, is not known yet. */
export function hasUnknowns(value: unknown): boolean {
  return JSON.stringify(value ?? null).includes(UNKNOWN);
}

/** Those of `keys` whose values differ. An unknown value always does. */
export function changedKeys<T, Key extends keyof T & string>(olds: T, news: T, keys: readonly Key[]): Key[] {
  return keys.filter((key) => !isDeepStrictEqual(olds[key], news[key]));
}
