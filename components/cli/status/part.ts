// One line of the status: what was looked at, and how it is.
import type { Phrase } from "../../review/words";

/** From best to worst. `attention` is something to do soon, while the cluster still works. */
export const HEALTHS = ["healthy", "attention", "unknown", "unhealthy"] as const;
export type Health = (typeof HEALTHS)[number];

export const worstOf = (healths: Health[]): Health =>
  HEALTHS.findLast((each) => healths.includes(each)) ?? "healthy";

/** One machine, node, member or certificate. `facts` are for `--json`. */
export interface Item {
  name: string;
  health: Health;
  state: string | Phrase;
  facts?: Record<string, string | number | boolean>;
}

export interface Findings {
  summary: string;
  items: Item[];
}

export interface Probe {
  name: string;
  /** Throws if the part can't be reached. */
  look(): Promise<Findings>;
}

export const item = (name: string, isWell: boolean, state: string): Item => ({
  name,
  health: isWell ? "healthy" : "unhealthy",
  state,
});

/** Gives an unknown item in place of a failure, so that one machine that does not answer hides no other. */
export function orUnknown(name: string, items: Promise<Item[]>): Promise<Item[]> {
  return items.catch((error: Error) => [{ name, health: "unknown", state: error.message }]);
}

/** Findings whose summary counts the healthy items, as in "2 of 3 running". */
export function tally(items: Item[], word: string): Findings {
  const healthy = items.filter(({ health }) => health === "healthy").length;
  return { summary: `${healthy} of ${items.length} ${word}`, items };
}
