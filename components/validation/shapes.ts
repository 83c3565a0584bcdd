// Maps and lists, as people write them.
import { distance } from "fastest-levenshtein";
import { z } from "zod";
import { isOutput, isOutputOrPromise, NOT_PLAIN, plain } from "./inputs";

/** Whether this is a plain object, and so not a list, an Output or a component. */
export function isMap(value: unknown): value is Record<string | number, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Pulumi hands over maps and lists as JSON, and single values as they are. */
export function structured(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

/** A key with nothing after it reaches the program as either of these. */
const isBlank = (value: unknown) => value === null || value === "";

/** The entry of `known` that `given` is a near miss of, if there is one. */
export function nearest(given: string, known: readonly string[]): string | undefined {
  const plainly = (name: string) => name.slice(0, 100).toLowerCase().replaceAll(/[-_ ]/g, "");
  const typed = plainly(given);
  const gap = (name: string) => distance(typed, plainly(name));
  const letters = (name: string) => [...plainly(name)].sort().join("");
  const isNear = (name: string) =>
    gap(name) <= (typed.length >= 10 ? 2 : typed.length >= 4 ? 1 : 0) ||
    // Two letters are swapped, the last one is lacking, or there is an ending too many or a unit too few.
    (typed.length === 3 && plainly(name).slice(0, -1) === typed) ||
    (name.length > 4 && typed.startsWith(plainly(name)) && gap(name) <= 4) ||
    (gap(name) === 2 && letters(name) === letters(given)) ||
    plainly(name.replace(/(GiB|MiB|Seconds|Id)$/, "")) === typed;
  return known.filter(isNear).sort((one, other) => gap(one) - gap(other))[0];
}

/** What to write in the place of a key that an earlier release had. */
const REMOVED_KEYS = new Map([
  ["upgradedTo", "the stack now upgrades by itself; write this value as version, and remove this key"],
]);

function adviceOn(key: string, keys: string[]): string {
  const replacement = REMOVED_KEYS.get(key);
  if (replacement) return replacement;
  const [first = "", ...rest] = key.split(".");
  if (rest.length > 0 && keys.includes(first)) {
    return `a dot makes no path; nest it under ${first}, as \`pulumi config set --path\` does`;
  }
  const meant = nearest(key, keys);
  return meant ? `did you mean ${meant}?` : `the keys here are ${keys.toSorted().join(", ")}`;
}

/** A map with fixed keys. An unknown key is refused with the one that it is a near miss of, or else with all. */
export function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const keys = Object.keys(shape);
  const strict = z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys.map((key) => adviceOn(key, keys)).join("\n")
        : `write a map, whose keys may be ${keys.join(", ")}`,
  });
  const lenient = z.preprocess((value, context) => {
    if (isOutputOrPromise(value)) return context.addIssue({ ...NOT_PLAIN });
    return isBlank(value) ? {} : value;
  }, strict);
  return lenient as unknown as z.ZodType<z.output<typeof strict>, z.input<typeof strict>>;
}

/** The same with secrets in it. Text in its place is most likely one of them, and is not shown. */
export function secretSection<Shape extends z.ZodRawShape>(shape: Shape) {
  const map = section(shape);
  const withoutText = z.unknown().refine((value) => isBlank(value) || typeof value === "object", {
    error: `write a map, whose keys may be ${Object.keys(shape).join(", ")}`,
    params: { shownAs: "not a map" },
  });
  return (withoutText as z.ZodType).pipe(map as z.ZodType) as unknown as typeof map;
}

/** A list in the order given. A single value counts as a list of one. */
export function list<Out, In>(item: z.ZodType<Out, In>, most = 1000) {
  const bounded = z
    .array(z.unknown(), "write a list")
    .max(most, { error: `at most ${most} entries fit`, abort: true })
    .pipe(z.array(item) as z.ZodType<Out[], unknown[]>);
  const asList = (value: unknown, context: z.RefinementCtx) => {
    if (isOutputOrPromise(value)) return context.addIssue({ ...NOT_PLAIN });
    return isBlank(value) ? [] : value === undefined || Array.isArray(value) ? value : [value];
  };
  return z.preprocess(asList, bounded) as unknown as z.ZodType<Out[], In[]>;
}

/** A list whose order and repeats mean nothing, so that reordering it changes no resource. */
export function set<Out extends string, In>(item: z.ZodType<Out, In>, most = 1000) {
  return list(item, most).transform((items) => [...new Set(items)].sort());
}

/** A map with keys of the user's choosing, sorted by key. */
export function named<Out, In>(key: z.ZodType<string | number>, item: z.ZodType<Out, In>, most = 1000) {
  return z.unknown().transform((given, context) => {
    if (isOutputOrPromise(given)) return context.addIssue({ ...NOT_PLAIN });
    const value = isBlank(given) ? {} : given;
    if (!isMap(value) || Object.keys(value).length > most) {
      context.addIssue({
        code: "custom",
        message: `write a map of at most ${most} names, each with its value`,
      });
      return z.NEVER;
    }
    const entries = new Map<string, Out | undefined>();
    for (const [name, inner] of Object.entries(value)) {
      const refuseName = (message: string) =>
        context.addIssue({
          code: "custom",
          path: [name],
          message,
          params: { shownAs: "misnamed", isAboutKey: true },
        });
      const cleanName = key.safeParse(name);
      const parsed = item.safeParse(inner);
      for (const issue of parsed.error?.issues ?? []) {
        context.addIssue({ ...issue, path: [name, ...issue.path] });
      }
      if (!cleanName.success) cleanName.error.issues.forEach(({ message }) => refuseName(message));
      else if (entries.has(`${cleanName.data}`)) refuseName(`${cleanName.data} is there twice; keep one`);
      else entries.set(`${cleanName.data}`, parsed.data);
    }
    return Object.fromEntries([...entries].sort(([one], [other]) => (one < other ? -1 : 1)));
  }) as unknown as z.ZodType<Record<string, Out>, Record<string, In>>;
}

/** An object that the program made, such as another component, which is passed on as it is. */
export function instance<T>(type: abstract new (...args: never[]) => T) {
  const schema = z.custom<T>((value) => value instanceof type, `pass a ${type.name}`);
  return plain(schema, `the resources of this component are tied to those of the ${type.name}`);
}

/** Some keys of a shape or a map. */
export function pick<Shape, Key extends keyof Shape>(
  shape: Shape,
  keys: readonly Key[],
): Pick<Shape, NoInfer<Key>> {
  return Object.fromEntries(keys.map((key) => [key, shape[key]])) as Pick<Shape, Key>;
}

/** Like `pick`, but leaves out the keys that have no value. */
export function pickGiven<Shape, Key extends keyof Shape>(shape: Shape, keys: readonly Key[]) {
  return pick(
    shape,
    keys.filter((key) => shape[key] !== undefined),
  );
}

export function holdsOutput(value: unknown): boolean {
  return (
    isOutput(value) || ((Array.isArray(value) || isMap(value)) && Object.values(value).some(holdsOutput))
  );
}
