import { isOutput, isOutputOrPromise } from "./inputs";
import { withoutSecrets } from "./secret-text";

/** Where a value stands in the settings, such as `["nodeGroups", "workers", "zones", 0]`. */
export type Path = readonly (string | number)[];

/** One thing wrong with the settings. */
export interface Problem {
  path: Path;
  /** Why the value is refused and what to write instead. */
  fix: string;
  /** Stands in for a value that must not be shown. */
  shownAs?: string;
  /** Other settings that the verdict rests on. It is withheld while one of them is invalid. */
  restsOn?: Path[];
  /** The last key of `path` is itself wrong, whatever its value. */
  isAboutKey?: boolean;
}

/** A problem with the line that tells it to the user. */
export interface ExplainedProblem extends Pick<Problem, "path" | "isAboutKey"> {
  message: string;
}

/** Finds what is wrong between settings that are each valid alone. */
export type Rule<T> = (value: T) => Iterable<Problem>;

/** Bad settings or arguments. The message lists every problem. */
export class SettingsError extends Error {
  constructor(
    subject: string,
    readonly problems: ExplainedProblem[],
  ) {
    const count = problems.length === 1 ? "1 problem" : `${problems.length} problems`;
    super([`${subject}: ${count}`, ...problems.map(({ message }) => `  - ${message}`)].join("\n"));
  }
}

/** Moves problems under the setting that holds them. A path that starts with `".."` stays outside it. */
export function* under(prefix: Path, problems: Iterable<Problem>): Iterable<Problem> {
  const moved = (path: Path) => (path[0] === ".." ? path.slice(1) : [...prefix, ...path]);
  for (const { path, restsOn = [], ...problem } of problems) {
    yield { ...problem, path: moved(path), restsOn: restsOn.map(moved) };
  }
}

/** Whether `path` is `start`, or lies below it. */
export const isAtOrBelow = (path: Path, start: Path) =>
  path.length >= start.length && start.every((key, i) => `${key}` === `${path[i]}`);

function childOf(parent: unknown, key: Path[number]): unknown {
  if (isOutputOrPromise(parent)) return parent;
  if (typeof parent === "object") return (parent as Record<string, unknown> | null)?.[key];
  // A single value may stand for a list.
  return typeof key === "number" ? parent : undefined;
}

/** One line for a problem: its path, the value found there in `source`, and the fix. */
export function explain({ path, fix, shownAs, isAboutKey }: Problem, source: unknown): ExplainedProblem {
  const value = path.reduce<unknown>(childOf, source);
  const shown = value === undefined ? "missing" : (shownAs ?? showValue(value));
  return { path, isAboutKey, message: `${showPath(path)} is ${shown}: ${fix}` };
}

export function showPath(path: Path): string {
  const steps = path.map((key) =>
    typeof key === "string" && /^[\w-]{1,80}$/.test(key) ? `.${key}` : `[${showValue(key)}]`,
  );
  return steps.join("").replace(/^\./, "") || "the value";
}

const LONGEST_SHOWN = 80;

// Maps are never spelled out, as they may hold secrets.
function showValue(value: unknown): string {
  if (value === null || value === "") return "empty";
  if (Array.isArray(value)) return value.length === 0 ? "an empty list" : `a list of ${value.length}`;
  if (isOutputOrPromise(value)) return isOutput(value) ? "an Output" : "a Promise";
  if (typeof value === "object") return "a map";
  if (typeof value !== "string") return String(value);
  if (value.includes("PRIVATE KEY")) return "a private key";
  if (/^\s*\{/.test(value)) return "text that looks like a map";
  return JSON.stringify(withoutSecrets(value, LONGEST_SHOWN));
}
