// Checks stack files as the program would, with neither Pulumi nor the key to their secrets.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { parseDocument } from "yaml";
import { check } from "../spec/check";
import { type Path, SettingsError, showPath } from "../spec/problems";
import { settings, settingsProblems } from "../spec/settings";
import { isMap, structured } from "../spec/shapes";

const STACK_FILE = /^Pulumi\.(.+)\.ya?ml$/;

class Unreadable extends Error {}

/** Passes for an Output that never arrives. */
class Encrypted {
  apply() {
    return this;
  }
}

/** Prints what it finds, and says whether all are in order. Each of `wanted` is a stack's name or a file. */
export function checkStacks(wanted: string[]): boolean {
  const project = () => readProject(".");
  const attempt = (action: () => void) => {
    try {
      action();
      return true;
    } catch (error) {
      if (!(error instanceof SettingsError || error instanceof Unreadable)) throw error;
      console.error(error.message);
      return false;
    }
  };

  let files: string[] = [];
  const found = attempt(() => (files = stackFiles(wanted, project().folder)));
  return found && files.map((file) => attempt(() => console.log(checkFile(file)))).every(Boolean);
}

function stackFiles(wanted: string[], folder: string): string[] {
  const all = (existsSync(folder) ? readdirSync(folder) : []).filter((name) => STACK_FILE.test(name)).sort();
  if (wanted.length + all.length === 0)
    throw new Unreadable("There is no Pulumi.<stack>.yaml in this folder.");
  if (wanted.length === 0) return all.map((name) => join(folder, name));
  return wanted.map((given) => {
    if (/\.ya?ml$/.test(given)) return given;
    const stack = basename(given);
    return join(folder, all.find((name) => stackOf(name) === stack) ?? `Pulumi.${stack}.yaml`);
  });
}

const stackOf = (file: string) => STACK_FILE.exec(basename(file))?.[1];

function checkFile(file: string): string {
  const project = readProject(dirname(file), ".");
  const { config, environment } = readYaml(file);
  if (environment)
    throw new Unreadable(`${file} takes settings from Pulumi ESC, which only a preview can read.`);

  const encrypted: Path[] = [];
  const given = { ...project.defaults, ...ownSettings(config, project.name) };
  const all = { clusterName: stackOf(file), ...(withStandIns(given, [], encrypted) as object) };
  const unread = encrypted.map(showPath);
  try {
    check(file, settings, all, settingsProblems);
  } catch (error) {
    if (!(error instanceof SettingsError)) throw error;
    const problems = error.problems.filter((problem) => !unread.some((path) => isAboutValue(problem, path)));
    if (problems.length > 0) throw new SettingsError(file, problems);
  }
  return `${file} is in order${unread.length > 0 ? `. Encrypted, and so not checked: ${unread.join(", ")}` : ""}`;
}

/** A misspelt key is wrong whatever its value. */
function isAboutValue(problem: string, path: string): boolean {
  return problem.startsWith(path) && /^([.[]| is (?!unknown:|misnamed:))/.test(problem.slice(path.length));
}

function withStandIns(value: unknown, path: Path, encrypted: Path[]): unknown {
  if (Array.isArray(value)) return value.map((item, i) => withStandIns(item, [...path, i], encrypted));
  if (!isMap(value)) return path.length === 1 && typeof value === "string" ? structured(value) : value;
  if (path.length > 0 && Object.keys(value).join() === "secure") {
    encrypted.push(path);
    return new Encrypted();
  }
  const entries = Object.entries(value).map(([key, item]) => [
    key,
    withStandIns(item, [...path, key], encrypted),
  ]);
  return Object.fromEntries(entries);
}

/** A key with another prefix than the project's belongs to a provider. */
function ownSettings(config: unknown, project: string): Record<string, unknown> {
  const entries = Object.entries(isMap(config) ? config : {})
    .map(
      ([key, value]) => [key.startsWith(`${project}:`) ? key.slice(project.length + 1) : key, value] as const,
    )
    .filter(([key]) => !key.includes(":"));
  return Object.fromEntries(entries);
}

/** From the first of the folders that has a project. */
function readProject(...folders: string[]) {
  const file = folders
    .flatMap((each) => [join(each, "Pulumi.yaml"), join(each, "Pulumi.yml")])
    .find(existsSync);
  const { name = "kube-foundation", stackConfigDir = ".", config } = file ? readYaml(file) : {};
  const defaults = Object.entries(ownSettings(config, `${name}`))
    .map(([key, given]) => [key, isMap(given) ? (given.value ?? given.default) : given])
    .filter(([, value]) => value !== undefined);
  return { name: `${name}`, folder: `${stackConfigDir}`, defaults: Object.fromEntries(defaults) as object };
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
