// Checks stack files as the program would, with neither Pulumi nor the key to their secrets.
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import {
  type ExplainedProblem,
  isAtOrBelow,
  type Path,
  SettingsError,
  showPath,
} from "../validation/problems";
import { checkStack } from "../stack/check-stack";
import { Unreadable } from "../stack/pulumi-yaml";
import { readProject, readStackFile } from "../stack/stack-file";
import { settingsWarnings } from "../stack/warnings";
import { withoutOwnKeys } from "../stack/own-keys";

const STACK_FILE = /^Pulumi\.(.+)\.ya?ml$/;

/**
 * Prints the problems of each stack file, and returns whether all files are in order. Each of `wanted` is a stack's
 * name or a file's path.
 */
export function checkStacks(wanted: string[], ownKeys: string[] = []): boolean {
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
  return found && files.map((file) => attempt(() => console.log(checkFile(file, ownKeys)))).every(Boolean);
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

function checkFile(file: string, ownKeys: string[]): string {
  const project = readProject(dirname(file), ".");
  const { usesEsc, problems, ...all } = readStackFile(file, project);
  if (usesEsc) throw new Unreadable(`${file} takes settings from Pulumi ESC, which only a preview can read.`);

  const config = withoutOwnKeys(all.config, ownKeys);
  const given = { config, encrypted: all.encrypted.filter(([key]) => Object.hasOwn(config, `${key}`)) };

  const unread = given.encrypted.filter(([key]) => !`${key}`.includes(":"));
  const counts = (problem: ExplainedProblem) => !unread.some((path) => isAboutValue(problem, path));
  const fileProblems = [
    ...problems.filter(({ path }) => !ownKeys.includes(`${path[0]}`)),
    ...sizeProblems(all.config, project.name),
  ];
  const settings = checkStack(
    file,
    { ...given, project: project.name, stack: stackOf(file), fileProblems },
    counts,
  );
  for (const warning of settings ? settingsWarnings(settings) : [])
    console.warn(`${file}: warning: ${warning}`);
  return `${file} is in order${unread.length > 0 ? `. Encrypted, and so not checked: ${unread.map(showPath).join(", ")}` : ""}`;
}

/** Pulumi hands a program its settings in one environment variable, and Linux allows 128 KiB for one. */
const LONGEST_VARIABLE = 131_071;

function* sizeProblems(config: Record<string, unknown>, project: string): Iterable<ExplainedProblem> {
  const entries = Object.entries(config).map(([key, value]) => [
    key.includes(":") ? key : `${project}:${key}`,
    typeof value === "object" ? JSON.stringify(value) : `${value}`,
  ]);
  const size = Buffer.byteLength(`PULUMI_CONFIG=${JSON.stringify(Object.fromEntries(entries))}`);
  if (size <= LONGEST_VARIABLE) return;
  const message =
    `the settings take ${size} bytes, and Pulumi can hand a program ${LONGEST_VARIABLE}: give certificates and ` +
    "user data as the paths of files, or pass so many routes to the components in a program of your own";
  yield { path: [], message };
}

/** A misspelt key is wrong whatever its value. */
function isAboutValue({ path, isAboutKey }: ExplainedProblem, encrypted: Path): boolean {
  return isAtOrBelow(path, encrypted) && (path.length > encrypted.length || !isAboutKey);
}
