// Holds a schema to the interface that describes it to users, at compile time.
import type { Resource } from "@pulumi/pulumi";
import type { z } from "zod";
import type { Plain } from "./inputs";

type Scalar = string | number | boolean | Resource;
type Only<T, Kind> = Extract<Plain<T>, Kind>;
type MapOf<T> = Exclude<Only<T, object>, unknown[] | Resource>;
type Unless<A, B, Path> = [A, B] extends [B, A] ? never : Path;
type Has<T, Kind> = [Extract<T, Kind>] extends [never] ? false : true;

/** The paths at which two types differ: in their keys, in what is optional, in what is an Input, or in a value's type. */
export type Differences<A, B, Path extends string = ""> = [A, B] extends [never, never]
  ? never
  : | Unless<Has<A, undefined>, Has<B, undefined>, `${Path} is optional`>
    | Unless<Has<A, { apply: unknown }>, Has<B, { apply: unknown }>, `${Path} takes an Output`>
    | Unless<Only<A, Scalar>, Only<B, Scalar>, Path>
    | Differences<Only<A, unknown[]>[number], Only<B, unknown[]>[number], `${Path}[]`>
    | KeyDifferences<MapOf<A>, MapOf<B>, Path>;

type KeyDifferences<A, B, Path extends string> = [A, B] extends [never, never]
  ? never
  : {
      [Key in (keyof A | keyof B) & string]: Key extends keyof A & keyof B
        ? Differences<A[Key], B[Key], `${Path}.${Key}`>
        : `${Path}.${Key}`;
    }[(keyof A | keyof B) & string];

/** `unknown` if there are no differences. Otherwise a type that nothing fits, so that the compiler lists them. */
export type Without<Found> = [Found] extends [never] ? unknown : { differences: Found };

/** `describedBy<Args>()(schema)` compiles only if the schema takes exactly `Args`, apart from the `Allowed` differences. */
export function describedBy<Args, Allowed extends string = never>() {
  return <Schema extends z.ZodType>(
    schema: Schema & Without<Exclude<Differences<Args, z.input<Schema>>, Allowed>>,
  ): Schema => schema;
}
