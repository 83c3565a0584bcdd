// Reads Pulumi's own files, with neither Pulumi nor the key to their secrets.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Path } from "../validation/problems";
import { isMap, structured } from "../validation/shapes";
import { NeverArrives } from "../validation/check";
import { bareKey, stackFileProblems } from "./file-rules";
import { readPulumiYaml } from "./pulumi-yaml";

/** The entries of `config` without the project's prefix. A key with another prefix belongs to a provider. */
export function withoutPrefix(config: unknown, project: string): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(isMap(config) ? config : {}).map(([key, value]) => [bareKey(key, project), value]),
  );
}

/** Reads Pulumi.yaml from the first of the folders that has one. */
export function readProject(...folders: string[]) {
  const file = folders
    .flatMap((each) => [join(each, "Pulumi.yaml"), join(each, "Pulumi.yml")])
    .find(existsSync);
  const { name = "kube-foundation", stackConfigDir = ".", config } = file ? readPulumiYaml(file).content : {};
  const defaults = Object.entries(withoutPrefix(config, `${name}`))
    .map(([key, given]) => [key, isMap(given) ? (given.value ?? given.default) : given])
    .filter(([, value]) => value !== undefined);
  return { name: `${name}`, folder: `${stackConfigDir}`, defaults: Object.fromEntries(defaults) as object };
}

/** A stack's settings over its project's defaults. Each encrypted value is a stand-in, and listed in `encrypted`. */
export function readStackFile(file: string, project: ReturnType<typeof readProject>) {
  const { content, misreadings } = readPulumiYaml(file);
  const { config, environment } = content;
  const encrypted: Path[] = [];
  const given = withStandIns({ ...project.defaults, ...withoutPrefix(config, project.name) }, [], encrypted);
  return {
    config: given as Record<string, unknown>,
    encrypted,
    usesEsc: Boolean(environment),
    problems: [...stackFileProblems(content, misreadings, project.name)],
  };
}

export type StackFile = ReturnType<typeof readStackFile>;

function withStandIns(value: unknown, path: Path, encrypted: Path[]): unknown {
  if (Array.isArray(value)) return value.map((item, i) => withStandIns(item, [...path, i], encrypted));
  if (!isMap(value)) return path.length === 1 && typeof value === "string" ? structured(value) : value;
  if (path.length > 0 && Object.keys(value).join() === "secure") {
    encrypted.push(path);
    return new NeverArrives();
  }
  const entries = Object.entries(value).map(([key, item]) => [
    key,
    withStandIns(item, [...path, key], encrypted),
  ]);
  return Object.fromEntries(entries);
}
