// Reads Pulumi's own files, with neither Pulumi nor the key to their secrets.
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseDocument } from "yaml";
import type { Path } from "../validation/problems";
import { isMap, structured } from "../validation/shapes";
import { NeverArrives } from "../validation/check";

export class Unreadable extends Error {}

/** The entries of `config` without the project's prefix. A key with another prefix belongs to a provider. */
export function withoutPrefix(config: unknown, project: string): Record<string, unknown> {
  const bare = (key: string) => (key.startsWith(`${project}:`) ? key.slice(project.length + 1) : key);
  return Object.fromEntries(
    Object.entries(isMap(config) ? config : {}).map(([key, value]) => [bare(key), value]),
  );
}

/** Reads Pulumi.yaml from the first of the folders that has one. */
export function readProject(...folders: string[]) {
  const file = folders
    .flatMap((each) => [join(each, "Pulumi.yaml"), join(each, "Pulumi.yml")])
    .find(existsSync);
  const { name = "kube-foundation", stackConfigDir = ".", config } = file ? readYaml(file) : {};
  const defaults = Object.entries(withoutPrefix(config, `${name}`))
    .map(([key, given]) => [key, isMap(given) ? (given.value ?? given.default) : given])
    .filter(([, value]) => value !== undefined);
  return { name: `${name}`, folder: `${stackConfigDir}`, defaults: Object.fromEntries(defaults) as object };
}

/** A stack's settings over its project's defaults. Each encrypted value is a stand-in, and listed in `encrypted`. */
export function readStackFile(file: string, project: ReturnType<typeof readProject>) {
  const { config, environment } = readYaml(file);
  const encrypted: Path[] = [];
  const given = withStandIns({ ...project.defaults, ...withoutPrefix(config, project.name) }, [], encrypted);
  return { config: given as Record<string, unknown>, encrypted, usesEsc: Boolean(environment) };
}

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

function readYaml(file: string): Record<string, unknown> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw new Unreadable(`There is no file ${file}.`);
  const document = parseDocument(readFileSync(file, "utf8"), { merge: true });
  // The parser's own message would quote the line, which may hold a secret.
  const invalid = (why: string) => new Unreadable(`${file} is not valid YAML: ${why}.`);
  const [error] = document.errors;
  if (error) throw invalid(`see line ${error.linePos?.[0].line ?? 1} (${error.code})`);
  try {
    const content: unknown = document.toJS({ maxAliasCount: 10_000 });
    return isMap(content) ? content : {};
  } catch {
    throw invalid("an alias has no anchor, or there are too many");
  }
}
