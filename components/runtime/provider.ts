// For the code of dynamic providers, which runs in a process of its own.
import type { dynamic } from "@pulumi/pulumi";
import { isDeepStrictEqual } from "node:util";

export { hasUnknowns } from "./unknown";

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

/** Those of `keys` whose values differ. A value that is not known yet always counts as different. */
export function changedKeys<T, Key extends keyof T & string>(olds: T, news: T, keys: readonly Key[]): Key[] {
  return keys.filter((key) => !isDeepStrictEqual(olds[key], news[key]));
}

/** A step that does its `work` when it is new, and again whenever one of the `keys` that it remembers changes. */
export function repeatedStep<Inputs, Key extends keyof Inputs & string>(
  id: string,
  keys: Key[],
  work: (inputs: Inputs) => Promise<unknown>,
): Provider<Inputs, Pick<Inputs, Key>> {
  async function perform(inputs: Inputs) {
    await work(inputs);
    return Object.fromEntries(keys.map((key) => [key, inputs[key]])) as Pick<Inputs, Key>;
  }
  return {
    create: async (inputs) => ({ id, outs: await perform(inputs) }),
    diff: async (_id, olds, news) => ({ changes: changedKeys(olds, news, keys).length > 0 }),
    update: async (_id, _olds, news) => ({ outs: await perform(news) }),
  };
}
