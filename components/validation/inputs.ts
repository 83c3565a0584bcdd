import { z } from "zod";

/** A value that is not known yet, such as a Pulumi `Output`. */
export interface Pending<T> {
  get(): T;
  apply(next: (value: T) => unknown): unknown;
}

/** A value, or an `Output` of it. */
export type Later<T> = T | Pending<T>;

/** `T` once every pending value in it has arrived. */
export type Settled<T> =
  T extends Pending<infer Value> ? Value : T extends object ? { [Key in keyof T]: Settled<T[Key]> } : T;

/** A pending value that `check` still has to tie to its schema. */
export class Unchecked {
  constructor(
    readonly pending: Pending<unknown>,
    readonly schema: z.ZodType,
  ) {}
}

export function isPending(value: unknown): value is Pending<unknown> {
  return typeof value === "object" && typeof (value as Pending<unknown> | null)?.apply === "function";
}

/** Also accepts an `Output`, which is checked when it arrives. */
export function later<Out, In>(schema: z.ZodType<Out, In>) {
  return z.unknown().transform((value, context) => {
    if (isPending(value)) return new Unchecked(value, schema);
    const result = schema.safeParse(value);
    for (const issue of result.error?.issues ?? []) context.addIssue({ ...issue });
    return result.data;
  }) as unknown as z.ZodType<Later<Out>, Later<In>>;
}
