// Which arguments may be Outputs or Promises, and why the others may not.
import type { Input, OutputInstance } from "@pulumi/pulumi";
import { z } from "zod";

/** An Input after the check: a Promise has become an Output, whose value is checked when it arrives. */
export type CheckedInput<T> = T | OutputInstance<T>;

/** `T` without the Outputs and Promises at its top. */
export type Plain<T> = Exclude<T, Promise<unknown> | OutputInstance<unknown>>;

type DeepInput<T> = Input<WithInputs<Exclude<Plain<T>, undefined>>>;
type WithInputs<T> = T extends object ? { [Key in keyof T]: DeepInput<T[Key]> } : T;

/** A value with Outputs or Promises in it, which `check` still has to tie to its schema. */
export class Unchecked {
  constructor(
    readonly given: unknown,
    readonly schema: z.ZodType,
  ) {}
}

export function isOutput(value: unknown): value is OutputInstance<unknown> {
  return typeof value === "object" && typeof (value as OutputInstance<unknown> | null)?.apply === "function";
}

export const isOutputOrPromise = (value: unknown) => isOutput(value) || value instanceof Promise;

/** The value, unless it has yet to arrive. A rule passes over an Output, and runs again when that arrives. */
export const ifKnown = <T>(value: CheckedInput<T>) => (isOutput(value) ? undefined : value) as T | undefined;

/** `change` of a value now, or of an Output when that arrives. A plain value costs no Output. */
export function mapInput<T, U>(value: CheckedInput<T>, change: (value: T) => U) {
  const result = isOutput(value) ? (value as OutputInstance<T>).apply(change) : change(value as T);
  return result as U | OutputInstance<Plain<Awaited<U>>>;
}

/** One value of a map that may be an Output as a whole. */
export function fieldOf<T, Key extends keyof T>(map: CheckedInput<T>, key: Key) {
  return mapInput(map, (known) => known[key]) as CheckedInput<Plain<T[Key]>>;
}

/** What a schema reports on an Output or a Promise. An `input` or a `plain` around the schema takes it up. */
export const NOT_PLAIN = {
  code: "custom",
  message: "pass a plain value",
  params: { isInput: true },
} as const;

const isAboutInput = (issue: z.core.$ZodIssue) => issue.code === "custom" && issue.params?.isInput === true;

/** Also takes an Output or a Promise, for the whole value or for any part of it. */
export function input<Out, In>(schema: z.ZodType<Out, In>) {
  return z.unknown().transform((value, context) => {
    if (isOutputOrPromise(value)) return new Unchecked(value, schema);
    const { data, error } = schema.safeParse(value);
    if (!error) return data;
    for (const issue of error.issues) if (!isAboutInput(issue)) context.addIssue({ ...issue });
    return new Unchecked(value, schema);
  }) as unknown as z.ZodType<CheckedInput<Out>, DeepInput<In>>;
}

/** Refuses an Output or a Promise wherever `schema` takes none. `why` is a clause such as "it names the server group". */
export function plain<Out, In>(schema: z.ZodType<Out, In>, why: string) {
  const message = `${why}, so the program must know it before anything is made; pass a plain value`;
  return z.unknown().transform((value, context) => {
    if (isOutputOrPromise(value)) return context.addIssue({ code: "custom", message });
    const { data, error } = schema.safeParse(value);
    for (const issue of error?.issues ?? []) {
      context.addIssue(isAboutInput(issue) ? { code: "custom", path: issue.path, message } : { ...issue });
    }
    return data;
  }) as unknown as z.ZodType<Out, In>;
}
