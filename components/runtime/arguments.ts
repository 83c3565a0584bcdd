import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { check } from "../validation/check";
import { type Rule, SettingsError } from "../validation/problems";
import { type CheckedInput, isOutput, mapInput } from "../validation/inputs";
import { holdsOutput } from "../validation/shapes";
import { keepFromEndingWell } from "./program";

const refusals = new Map<string, pulumi.RunError>();

/**
 * Stops the program with a message. Pulumi prints a `RunError` without a stack trace, and prints the same object only
 * once, however many resources it stops.
 */
export function refuse(message: string): never {
  const error = refusals.get(message) ?? new pulumi.RunError(message);
  refusals.set(message, error);
  keepFromEndingWell(error);
  // Pulumi still has Node format the stack trace, and on a frame of an `apply` that loops until memory runs out.
  error.stack = "";
  // The message is made read-only, as Pulumi would prefix it with `error serializing property` for each input that
  // was waiting.
  throw Object.defineProperty(error, "message", { get: () => message, set: () => undefined });
}

/** Stops the program with the problems that `read` finds in the settings. */
export function refusing<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    return asRefusal(error);
  }
}

function asRefusal(error: unknown): never {
  if (error instanceof SettingsError) refuse(error.message);
  throw error;
}

/** Checks settings, or a component's arguments, and stops the program with every problem listed. */
export function checked<T>(subject: string, schema: z.ZodType<T>, given: unknown, rule?: Rule<T>): T {
  // Pulumi would print any other error from an `apply` with every promise that it leads to, which takes gigabytes.
  const onArrival = (input: unknown, check: (arrived: unknown) => Promise<unknown>) =>
    asOutput(input as object).apply((arrived) => check(arrived).catch(asRefusal));
  return refusing(() => check(subject, schema, given, rule, { onArrival }));
}

/** One Output for a value with Outputs anywhere inside it. */
export function asOutput<T>(value: T): pulumi.Output<pulumi.Unwrap<T>> {
  const output: unknown = pulumi.Output.isInstance(value) ? value : pulumi.output(value);
  return output as pulumi.Output<pulumi.Unwrap<T>>;
}

/** Like `mapInput`, for a map or a list with Outputs anywhere inside it. */
export function mapInputs<T extends object, U>(values: T, change: (values: pulumi.Unwrap<T>) => U) {
  const arrived = holdsOutput(values) ? asOutput(values) : values;
  return mapInput(arrived as CheckedInput<pulumi.Unwrap<T>>, change);
}

/** The value once it has arrived, or `undefined` in a preview that does not know it, where `apply` would never run. */
export async function arrivalOf<T>(value: CheckedInput<T>): Promise<T | undefined> {
  return isOutput(value)
    ? (value as unknown as { promise(): Promise<T | undefined> }).promise()
    : (value as T);
}

/**
 * The same value, without its tie to the resources that it comes from. Before Pulumi replaces a resource, it deletes
 * every other that takes an input from it, even an input whose changes are ignored.
 */
export function detached<T>(value: pulumi.Output<T>): pulumi.Output<T> {
  const { unknown } = pulumi as unknown as { unknown: T };
  return pulumi.output(arrivalOf<T>(value).then((arrived) => arrived ?? unknown)) as pulumi.Output<T>;
}
