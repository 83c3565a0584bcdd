import type { Input, OutputInstance } from "@pulumi/pulumi";
import { z } from "zod";

/** An Output that `check` still has to tie to its schema. */
export class Unchecked {
  constructor(
    readonly pending: OutputInstance<unknown>,
    readonly schema: z.ZodType,
  ) {}
}

export function isOutput(value: unknown): value is OutputInstance<unknown> {
  return typeof value === "object" && typeof (value as OutputInstance<unknown> | null)?.apply === "function";
}

/** Also accepts an `Output`, which is checked when it arrives. */
export function input<Out, In>(schema: z.ZodType<Out, In>) {
  return z.unknown().transform((value, context) => {
    if (isOutput(value)) return new Unchecked(value, schema);
    const result = schema.safeParse(value);
    for (const issue of result.error?.issues ?? []) context.addIssue({ ...issue });
    return result.data;
  }) as unknown as z.ZodType<Out | OutputInstance<Out>, Input<In>>;
}
