// The settings and arguments that a program has been given, collected for the `SettingsRecord`.
import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { Concealed, type SettingEntries } from "../model/setting-entries";
import { isOutput } from "../validation/inputs";
import type { Rule } from "../validation/problems";
import { isMap } from "../validation/shapes";
import { checked } from "./arguments";
import { perStack } from "./program";

export const declaredSettings = perStack(() => ({
  entries: {} as SettingEntries,
  /** The stack file's values by key, so that an argument that only passes one on is not recorded twice. */
  passedOn: new Map<string, Set<unknown>>(),
  isRecorded: false,
}));

export function declareStackSettings(settings: object, entries: SettingEntries): void {
  const declared = declaredSettings();
  Object.assign(declared.entries, entries);
  const remember = (map: object) => {
    for (const [key, value] of Object.entries(map)) {
      declared.passedOn.set(key, (declared.passedOn.get(key) ?? new Set()).add(value));
      if (isMap(value)) remember(value);
    }
  };
  remember(settings);
}

/** A change to such a value shows as a change to the resource that it comes from. */
function comesFromResource(value: unknown): boolean {
  if (pulumi.Resource.isInstance(value)) return true;
  if (isOutput(value)) return (value as unknown as { resources(): Set<unknown> }).resources().size > 0;
  return (Array.isArray(value) || isMap(value)) && Object.values(value).some(comesFromResource);
}

/** Checks a component's arguments, and declares them. Any may be a secret, so none is recorded in plain text. */
export function checkedArguments<T>(subject: string, schema: z.ZodType<T>, given: object, rule?: Rule<T>): T {
  const settings = checked(subject, schema, given, rule);
  const { entries, passedOn } = declaredSettings();
  for (const [key, value] of Object.entries(given)) {
    const repeatsName = key === "groupName" && subject.endsWith(` "${value}"`);
    if (value === undefined || repeatsName || passedOn.get(key)?.has(value)) continue;
    const parts = isMap(value)
      ? Object.entries(value).map(([inner, part]) => [`${key}.${inner}`, part] as const)
      : [[key, value] as const];
    for (const [path, part] of parts) {
      if (part !== undefined && !comesFromResource(part))
        entries[`${subject}: ${path}`] = new Concealed(part);
    }
  }
  return settings;
}
