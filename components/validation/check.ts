import type { z } from "zod";
import { Unchecked } from "./inputs";
import { explain, type Path, type Problem, type Rule, SettingsError, under } from "./problems";
import { isMap } from "./shapes";

interface CheckOptions {
  /** Values that no message may show, whatever their settings are. */
  hidden?: Path[];
  /** Runs the check of an Output once that has arrived. */
  onArrival?: (check: () => unknown) => unknown;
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
  { hidden = [], onArrival = (check) => check() }: CheckOptions = {},
): T {
  const { parsed, invalid } = salvage(schema, given);
  const value = checkOnArrival(subject, parsed, onArrival) as T | undefined;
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
  if (lines.length > 0) throw new SettingsError(subject, [...new Set(lines)]);
  return value as T;
}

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
      return issue.keys.map((key, i) => ({ path: [...path, key], shownAs: "unknown", fix: fixes[i] ?? "" }));
    }
    const shownAs = issue.code === "custom" ? (issue.params?.shownAs as string | undefined) : undefined;
    return [{ path, fix: issue.message, shownAs }];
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

function checkOnArrival(subject: string, parsed: unknown, run: (check: () => unknown) => unknown): unknown {
  const visit = (value: unknown, path: Path): unknown => {
    if (value instanceof Unchecked)
      return value.pending.apply((arrived) => run(() => checkArrived(subject, value.schema, arrived, path)));
    if (Array.isArray(value)) return value.map((item, i) => visit(item, [...path, i]));
    if (!isMap(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, visit(item, [...path, key])]));
  };
  return visit(parsed, []);
}

function checkArrived(subject: string, schema: z.ZodType, arrived: unknown, path: Path): unknown {
  const result = schema.safeParse(arrived);
  if (result.success) return result.data;
  // An Output may be a secret, so its value is never shown.
  const source = path.reduceRight<unknown>((inner, key) => ({ [key]: inner }), arrived);
  const lines = [...under(path, problemsOf(result.error))].map((problem) =>
    explain({ ...problem, shownAs: "an Output with an invalid value" }, source),
  );
  throw new SettingsError(subject, lines);
}
