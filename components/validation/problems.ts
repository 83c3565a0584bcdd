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
}

/** Finds what is wrong between settings that are each valid alone. */
export type Rule<T> = (value: T) => Iterable<Problem>;

/** Bad settings or arguments. The message lists every problem. */
export class SettingsError extends Error {
  constructor(
    subject: string,
    readonly problems: string[],
  ) {
    const count = problems.length === 1 ? "1 problem" : `${problems.length} problems`;
    super([`${subject}: ${count}`, ...problems.map((problem) => `  - ${problem}`)].join("\n"));
  }
}

/** Moves problems under the setting that holds them. A path that starts with `".."` stays outside it. */
export function* under(prefix: Path, problems: Iterable<Problem>): Iterable<Problem> {
  const moved = (path: Path) => (path[0] === ".." ? path.slice(1) : [...prefix, ...path]);
  for (const { path, restsOn = [], ...problem } of problems) {
    yield { ...problem, path: moved(path), restsOn: restsOn.map(moved) };
  }
}

function childOf(parent: unknown, key: Path[number]): unknown {
  if (typeof parent === "object") return (parent as Record<string, unknown> | null)?.[key];
  // A single value may stand for a list.
  return typeof key === "number" ? parent : undefined;
}

/** One line for a problem: its path, the value found there in `source`, and the fix. */
export function explain({ path, fix, shownAs }: Problem, source: unknown): string {
  const value = path.reduce<unknown>(childOf, source);
  return `${showPath(path)} is ${value === undefined ? "missing" : (shownAs ?? showValue(value))}: ${fix}`;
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
  if (typeof value === "object") return "apply" in value ? "an Output" : "a map";
  if (typeof value !== "string") return String(value);
  if (value.includes("PRIVATE KEY")) return "a private key";
  if (/^\s*\{/.test(value)) return "text that looks like a map";
  return JSON.stringify(withoutSecrets(value, LONGEST_SHOWN));
}
