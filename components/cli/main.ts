#!/usr/bin/env node
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { parseArgs } from "node:util";
import { decode } from "whatwg-encoding";
import { revokeAccess } from "../kubeadm/access/people";
import { CARRY_ON } from "../kubeadm/access/shell";
import { integer, label } from "../validation/fields";
import { RISK_LEVELS } from "../review/finding";
import { adopt, AdoptionError } from "./adoption";
import { backup, restore } from "./backups";
import { checkStacks } from "./check";
import { InstalledCluster } from "./installed-cluster";
import { printKubeconfig } from "./kubeconfig";
import { type Pulumi, pulumiOn } from "./programs";
import { preview } from "./preview";
import { RecoveryError, recoveryScript } from "./recover";
import { status } from "./status";
import { screenOf } from "./status/screen";
import { OPTIONS } from "./options";
import { readState, StateError } from "./state";

const USAGE = `Usage:
  kube-foundation preview STACK [--fail-on LEVEL]... [--pulumi PROGRAM] [-- OPTIONS OF PULUMI PREVIEW]
      Runs pulumi preview and prints Markdown for a reviewer. LEVEL is destructive, disruptive or drift.
  kube-foundation check [STACK | FILE]... [--own-key KEY]...
      Checks settings without a cloud, credentials or passphrase. Default: every stack file in this folder.
      KEY is a setting that your own program reads, as in ownKeys of readSettings.
  kube-foundation status STACK [--json] [--timeout SECONDS] [--pulumi PROGRAM]
      Says whether the cluster is healthy, within SECONDS (default: 120). Changes nothing.
  kube-foundation adopt FILE
      Prints the stack file that takes over a cluster on OpenStack. FILE holds what tofu show -json prints, or is -.
  kube-foundation recover STACK [--pulumi PROGRAM]
      After an interrupted run, prints a script that clears away what it left. Changes nothing itself.
  kube-foundation backup STACK FILE [--cluster NAME] [--pulumi PROGRAM]
      Takes a snapshot of etcd, and writes it to FILE. For a stack with install.
  kube-foundation restore STACK FILE [--yes] [--cluster NAME] [--pulumi PROGRAM]
      Checks FILE, asks, puts the cluster back to that snapshot, and runs pulumi up.
  kube-foundation kubeconfig STACK PERSON [--role ROLE] [--days DAYS] [--revoke] [--cluster NAME] [--pulumi PROGRAM]
      Prints a kubeconfig with the ClusterRole ROLE (default: view) that ends after DAYS (default: 30), or revokes PERSON's.

Exit status: 0 fine, 1 the command failed, 2 wrong usage, 3 the change is at LEVEL or worse.
Of status also: 3 unhealthy, 4 a part is unknown, 5 something needs attention.
Of adopt also: 3 a server or port is left out.
Of backup also: 3 no snapshot could be taken now, and FILE holds an older one.`;

const EXIT = { fine: 0, failed: 1, usage: 2, blocked: 3 };
const EXIT_OF_STATUS = { healthy: 0, unhealthy: 3, unknown: 4, attention: 5 };

class UsageError extends Error {}

function parse(args: string[]) {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  try {
    const parsed = parseArgs({ args: args.slice(0, end), options: OPTIONS, allowPositionals: true });
    return { ...parsed, forPulumi: args.slice(end + 1) };
  } catch (error) {
    throw new UsageError((error as Error).message.replace(/\. To specify a positional.*/s, "."));
  }
}

type Arguments = ReturnType<typeof parse>;

function stackIn({ positionals: [, stack, ...more] }: Arguments): string {
  if (!stack || more.length > 0) throw new UsageError("Name one stack.");
  return stack;
}

async function runPreview(args: Arguments): Promise<number> {
  const limits = (args.values["fail-on"] ?? [])
    .flatMap((given) => given.toLowerCase().split(","))
    .map((word) => word.trim());
  const wrong = limits.find((limit) => !["destructive", "disruptive", "drift"].includes(limit));
  if (wrong !== undefined)
    throw new UsageError(`--fail-on is "${wrong}": write destructive, disruptive or drift.`);

  const { level, text, mayHaveDrifted } = await preview(
    stackIn(args),
    args.values.pulumi ?? "pulumi",
    args.forPulumi,
  );
  process.stdout.write(text);
  if (!level) return EXIT.failed;
  const reached = RISK_LEVELS.slice(0, RISK_LEVELS.indexOf(level) + 1).find((each) => limits.includes(each));
  const isDrifted = limits.includes("drift") && mayHaveDrifted;
  if (reached) console.error(`The change is ${level}, and --fail-on is ${reached}.`);
  if (isDrifted)
    console.error("The stack has been changed by hand, or that can't be ruled out, and --fail-on is drift.");
  return reached || isDrifted ? EXIT.blocked : EXIT.fine;
}

async function runStatus(args: Arguments): Promise<number> {
  const { json, timeout = "120", pulumi = "pulumi" } = args.values;
  const seconds = Number(timeout);
  if (!(seconds >= 1 && seconds <= 3600))
    throw new UsageError(`--timeout is "${timeout}": write 1 to 3600 seconds.`);
  const found = await status(stackIn(args), pulumi, seconds);
  process.stdout.write(json ? `${JSON.stringify(found, undefined, 2)}\n` : screenOf(found));
  // A program that does not end when it is told to must not hold this one up.
  setTimeout(() => process.stdout.write("", () => process.exit()), 2000).unref();
  return EXIT_OF_STATUS[found.health];
}

function runAdopt({ positionals: [, file, ...more] }: Arguments): number {
  if (!file || more.length > 0) throw new UsageError("Name one file, or - for the standard input.");
  if (file !== "-" && !existsSync(file)) throw new UsageError(`There is no file ${file}.`);
  const { stackFile, refusals } = adopt(decode(readFileSync(file === "-" ? 0 : file), "UTF-8"));
  process.stdout.write(stackFile);
  for (const line of refusals) console.error(line);
  return refusals.length > 0 ? EXIT.blocked : EXIT.fine;
}

function stackAnd(what: string, { positionals: [, stack, second, ...more] }: Arguments): [string, string] {
  if (!stack || !second || more.length > 0) throw new UsageError(`Name a stack and ${what}.`);
  return [stack, second];
}

/** A failure on the cluster's machines is no fault of this program, so it is told without a stack trace. `work` gives false if it has done less than was asked. */
async function onCluster(
  stack: string,
  { values }: Arguments,
  work: (cluster: InstalledCluster, pulumi: Pulumi) => Promise<unknown>,
): Promise<number> {
  const pulumi = pulumiOn(stack, values.pulumi ?? "pulumi");
  const cluster = new InstalledCluster(await readState(pulumi), values.cluster);
  try {
    return (await work(cluster, pulumi)) === false ? EXIT.blocked : EXIT.fine;
  } catch (error) {
    console.error(
      (error as Error).message.replace(
        `\n${CARRY_ON}`,
        "\nOnce the cause is mended, run this command again.",
      ),
    );
    return EXIT.failed;
  }
}

function runBackup(args: Arguments): Promise<number> {
  const [stack, file] = stackAnd("a file", args);
  if (existsSync(file)) throw new UsageError(`${file} exists already: name a new file.`);
  if (!existsSync(dirname(file))) throw new UsageError(`There is no folder ${dirname(file)}.`);
  return onCluster(stack, args, (cluster) => backup(cluster, file));
}

function runRestore(args: Arguments): Promise<number> {
  const [stack, file] = stackAnd("a file", args);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw new UsageError(`There is no file ${file}.`);
  const isConfirmed = args.values.yes === true;
  return onCluster(stack, args, (cluster, pulumi) => restore(cluster, file, { stack, pulumi, isConfirmed }));
}

function runKubeconfig(args: Arguments): Promise<number> {
  const [stack, given] = stackAnd("a person", args);
  const { role = "view", days = "30", revoke } = args.values;
  const person = label.safeParse(given).data;
  if (!person)
    throw new UsageError(`The person is "${given}": write at most 63 letters, digits and inner hyphens.`);
  const lifetime = integer(1, 365).safeParse(days).data;
  if (!lifetime) throw new UsageError(`--days is "${days}": write 1 to 365.`);
  if (revoke && (args.values.role ?? args.values.days))
    throw new UsageError("--revoke takes no --role or --days.");
  return onCluster(stack, args, (cluster) =>
    revoke
      ? revokeAccess(cluster.access, person)
      : printKubeconfig(cluster, { person, role, days: lifetime }),
  );
}

/** `takes` lists a command's options. `--` stands for options that are passed on to Pulumi. */
const COMMANDS = new Map<string, { takes: string[]; run(args: Arguments): Promise<number> | number }>([
  ["preview", { takes: ["--fail-on", "--pulumi", "--"], run: runPreview }],
  [
    "check",
    {
      takes: ["--own-key"],
      run: ({ positionals, values }) =>
        checkStacks(positionals.slice(1), values["own-key"]) ? EXIT.fine : EXIT.failed,
    },
  ],
  ["adopt", { takes: [], run: runAdopt }],
  ["backup", { takes: ["--cluster", "--pulumi"], run: runBackup }],
  ["restore", { takes: ["--yes", "--cluster", "--pulumi"], run: runRestore }],
  ["kubeconfig", { takes: ["--role", "--days", "--revoke", "--cluster", "--pulumi"], run: runKubeconfig }],
  ["status", { takes: ["--json", "--timeout", "--pulumi"], run: runStatus }],
  [
    "recover",
    {
      takes: ["--pulumi"],
      async run(args) {
        process.stdout.write(await recoveryScript(stackIn(args), args.values.pulumi ?? "pulumi"));
        return EXIT.fine;
      },
    },
  ],
]);

async function main(words: string[]): Promise<number> {
  const args = parse(words);
  if (args.values.help) {
    console.log(USAGE);
    return EXIT.fine;
  }
  const [name = ""] = args.positionals;
  const command = COMMANDS.get(name);
  if (!command) throw new UsageError(`Name a command: ${[...COMMANDS.keys()].join(", ")}.`);
  const given = [...Object.keys(args.values), ...(args.forPulumi.length > 0 ? [""] : [])];
  if (given.some((option) => !command.takes.includes(`--${option}`))) {
    throw new UsageError(
      `${name} takes ${command.takes.length > 0 ? `only ${command.takes.join(", ")}` : "no option"}.`,
    );
  }
  return command.run(args);
}

main(process.argv.slice(2)).then(
  (status) => (process.exitCode = status),
  (error: unknown) => {
    if (error instanceof UsageError) {
      console.error(`${error.message}\n\n${USAGE}`);
      process.exitCode = EXIT.usage;
    } else if (
      error instanceof RecoveryError ||
      error instanceof StateError ||
      error instanceof AdoptionError
    ) {
      console.error(error.message);
      process.exitCode = EXIT.failed;
    } else throw error;
  },
);
