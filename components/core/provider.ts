// For the code of dynamic providers, which runs in a process of its own.
import type { dynamic } from "@pulumi/pulumi";
import { isDeepStrictEqual } from "node:util";

/**
 * Only `create` and `update` fail without a stack trace, so a refusal belongs in the `failures` of `check`.
 * Results must be plain JSON, without `undefined`.
 */
export type Provider<Inputs, Outputs = Inputs> = dynamic.ResourceProvider<Inputs, Outputs>;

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
