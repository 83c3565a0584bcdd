// What the providers of this driver have in common. Their outputs are their inputs as last seen on the host.
import { changedKeys, hasUnknowns } from "../../runtime/provider";
import { isHigher } from "../../model/generations";

/** The result of `read` for an object that no longer exists. */
export const GONE = { id: "" };

/**
 * The result of `read` for an object that exists. `props` become the inputs too, so that a preview shows drift.
 * `findings` are added to the inputs for the next `check`, which gets the old inputs and does not ask the host.
 */
export function readResult<T>(id: string, props: T, findings: Partial<T> = {}) {
  return { id, props, inputs: { ...props, ...findings } };
}

/** The result of `check`, with a failure for each reason that is given. */
export function checkResult<T>(inputs: T, ...reasons: (string | false | undefined)[]) {
  const failures = reasons.flatMap((reason) => (reason ? [{ property: "", reason }] : []));
  return failures.length > 0 ? { inputs, failures } : { inputs };
}

/** Only boot disks, seeds and domains have a generation. */
export function isRaised(before: string | undefined, after: string | undefined): boolean {
  return before !== undefined && after !== undefined && (hasUnknowns(after) || isHigher(after, before));
}

/**
 * A `diff` that compares only the given keys. A generation replaces the resource only if it is raised, as the host
 * may be ahead of the settings. A replacement has the same name as the old object, so the old one is deleted first.
 */
export function diffOf<T extends object>(
  updates: (keyof T & string)[],
  replacements: (keyof T & string)[] = [],
) {
  type Built = T & { generation?: string };
  return async (_id: string, olds: Built, news: Built) => {
    const replaces = changedKeys<T, keyof T & string>(olds, news, replacements).filter(
      (key) => key !== "generation" || isRaised(olds.generation, news.generation),
    );
    const changes = replaces.length + changedKeys<T, keyof T & string>(olds, news, updates).length > 0;
    return { changes, replaces, deleteBeforeReplace: true };
  };
}
