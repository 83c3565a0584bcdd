// What the providers of this driver have in common. Their outputs are their inputs as last seen on the host.
import { changedKeys } from "../../core/provider";

/** What `read` says of something that is no longer there. */
export const GONE = { id: "" };

/** What `read` says of something that is there. As inputs too, so that a preview shows what has drifted. */
export function seen<T>(id: string, props: T) {
  return { id, props, inputs: props };
}

/** A `diff` that heeds only the keys named. What replaces a resource keeps its name, so it deletes first. */
export function diffOf<T>(updates: (keyof T & string)[], replacements: (keyof T & string)[] = []) {
  return async (_id: string, olds: T, news: T) => {
    const replaces = changedKeys(olds, news, replacements);
    const changes = replaces.length + changedKeys(olds, news, updates).length > 0;
    return { changes, replaces, deleteBeforeReplace: true };
  };
}
