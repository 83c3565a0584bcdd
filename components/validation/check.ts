import { setImmediate } from "node:timers/promises";
import type { z } from "zod";
import { Unchecked } from "./inputs";
import {
  explain,
  type ExplainedProblem,
  type Path,
  type Problem,
  type Rule,
  SettingsError,
  under,
} from "./problems";
import { isMap } from "./shapes";

interface CheckOptions {
  /** Values that no message may show, whatever their settings are. */
  hidden?: Path[];
  /** Gives one Output for a value that holds Outputs or Promises, and runs `check` on it when it arrives. */
  onArrival?: (given: unknown, check: (arrived: unknown) => Promise<unknown>) => unknown;
}

/** Passes for an Output that never arrives. */
export class NeverArrives {
  apply() {
    return this;
  }
}

/**
 * Returns `given` cleaned up and with its defaults, or throws one `SettingsError` that lists every problem.
 * The result is itself valid input, so settings can be handed on to components, which check again.
 */
export function check<T>(
  subject: string,
  schema: z.ZodType<T>,
  given: unknown,
  rule?: Rule<T>,
  { hidden = [], onArrival = () => new NeverArrives() }: CheckOptions = {},
): T {
  const { parsed, invalid } = salvage(schema, given);
  const value = replaceUnchecked(parsed, (unchecked, path) =>
    onArrival(unchecked.given, (arrived) => arrivals.check(unchecked.schema, arrived, path)),
  ) as T | undefined;
  const arrivals = new Arrivals<T>(subject, value as T, rule);
  const conflicts = value === undefined ? [] : [...(rule?.(value) ?? [])];
  const restsOnInvalid = ({ path, restsOn = [] }: Problem) =>
    [path, ...restsOn].some((own) => invalid.dropped.some((dropped) => related(own, dropped)));

  const discreet = (problem: Problem): Problem =>
    hidden.some((path) => problem.path.length >= path.length && related(problem.path, path))
      ? { ...problem, shownAs: problem.shownAs ?? "a secret" }
      : problem;

  const lines = [
    ...invalid.problems.map((problem) => explain(discreet(problem), given)),
    ...conflicts
      .filter((problem) => !restsOnInvalid(problem))
      .map((problem) => explain(discreet(problem), value)),
  ];
  if (lines.length > 0) throw new SettingsError(subject, distinct(lines));
  return value as T;
}

const distinct = (problems: ExplainedProblem[]) => [
  ...new Map(problems.map((problem) => [problem.message, problem])).values(),
];

/** Parses what is left without the invalid values, so that conflicts are reported in the same run. */
function salvage<T>(schema: z.ZodType<T>, given: unknown) {
  let result = schema.safeParse(given);
  const invalid = { problems: problemsOf(result.error), dropped: [] as Path[] };
  let rest = given;
  for (let problems = invalid.problems; problems.length > 0; problems = problemsOf(result.error)) {
    const paths = problems.map(({ path }) => droppable(rest, path));
    if (paths.some((path) => path.length === 0) || paths.length > MOST_DROPPED) break;
    invalid.dropped.push(...paths);
    rest = paths.reduce(without, rest);
    result = schema.safeParse(rest);
  }
  return { parsed: result.data, invalid };
}

const MOST_DROPPED = 200;

function problemsOf(error: z.ZodError | undefined): Problem[] {
  return (error?.issues ?? []).flatMap((issue): Problem[] => {
    const path = issue.path as Path;
    if (issue.code === "unrecognized_keys") {
      const fixes = issue.message.split("\n");
      return issue.keys.map((key, i) => ({
        path: [...path, key],
        shownAs: "unknown",
        isAboutKey: true,
        fix: fixes[i] ?? "",
      }));
    }
    const { shownAs, isAboutKey }: Partial<Problem> = (issue.code === "custom" && issue.params) || {};
    return [{ path, fix: issue.message, shownAs, isAboutKey }];
  });
}

/** The longest start of `path` that leads through maps to something present. */
function droppable(value: unknown, [key, ...rest]: Path): Path {
  if (key === undefined || !isMap(value) || !Object.hasOwn(value, key)) return [];
  return [key, ...droppable(value[key], rest)];
}

function without(value: unknown, [key, ...rest]: Path): unknown {
  if (key === undefined || !isMap(value) || !Object.hasOwn(value, key)) return value;
  const { [key]: inner, ...others } = value;
  return rest.length === 0 ? others : { ...others, [key]: without(inner, rest) };
}

function related(one: Path, other: Path): boolean {
  const same = (key: Path[number], i: number) => `${key}` === `${other[i]}`.trim().toLowerCase();
  return one.slice(0, other.length).every((key, i) => key === other[i] || same(key, i));
}

/** A copy of the maps and lists in `value`, with what `replace` gives for each part that has yet to be checked. */
function replaceUnchecked(
  value: unknown,
  replace: (unchecked: Unchecked, path: Path) => unknown,
  path: Path = [],
): unknown {
  if (value instanceof Unchecked) return replace(value, path);
  const inner = (item: unknown, key: Path[number]) => replaceUnchecked(item, replace, [...path, key]);
  if (Array.isArray(value)) return value.map(inner);
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inner(item, key)]));
}

/** Checks each Output when it arrives: by itself, and then by the rules, beside everything else that is known by then. */
class Arrivals<T> {
  private known?: T;
  private nextRound?: Promise<void>;

  constructor(
    private readonly subject: string,
    private readonly value: T,
    private readonly rule: Rule<T> = () => [],
  ) {}

  async check(schema: z.ZodType, arrived: unknown, path: Path): Promise<unknown> {
    const { data, error } = schema.safeParse(arrived);
    if (error) {
      const source = path.reduceRight<unknown>((inner, key) => ({ [key]: inner }), arrived);
      this.refuse([...under(path, problemsOf(error))], source);
    }
    this.known ??= replaceUnchecked(this.value, (unchecked) => unchecked) as T;
    const holder = path
      .slice(0, -1)
      .reduce((map, key) => map[key] as typeof map, this.known as Record<string, unknown>);
    holder[`${path.at(-1)}`] = data;
    // Outputs that arrive together share one run of the rules, which may be long.
    await (this.nextRound ??= setImmediate().then(() => this.applyRules()));
    return data;
  }

  private applyRules(): void {
    this.nextRound = undefined;
    const problems = [...this.rule(this.known as T)];
    if (problems.length === 0) return;
    // A rule may look at other components, which by now hold this one's own ports and names.
    const keyOf = ({ path, fix }: Problem) => JSON.stringify([path, fix]);
    const unrelated = new Set([...this.rule(this.value)].map(keyOf));
    const caused = problems.filter((problem) => !unrelated.has(keyOf(problem)));
    if (caused.length > 0) this.refuse(caused, this.known);
  }

  /** An Output may be a secret, so no value is shown. */
  private refuse(problems: Problem[], source: unknown): never {
    const shownAs = "an Output with an invalid value";
    const explained = problems.map((problem) => explain({ ...problem, shownAs }, source));
    throw new SettingsError(this.subject, distinct(explained));
  }
}
