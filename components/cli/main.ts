#!/usr/bin/env node
import { parseArgs } from "node:util";
import { RISK_LEVELS } from "../review/finding";
import { checkStacks } from "./check";
import { preview } from "./preview";
import { RecoveryError, recoveryScript } from "./recover";

const USAGE = `Usage:
  kube-foundation preview STACK [--fail-on LEVEL] [--pulumi PROGRAM] [-- OPTIONS OF PULUMI PREVIEW]
      Runs pulumi preview and prints Markdown for a reviewer. LEVEL is destructive or disruptive.
  kube-foundation check [STACK | FILE]... [--own-key KEY]...
      Checks settings without a cloud, credentials or passphrase. Default: every stack file in this folder.
      KEY is a setting that your own program reads, as in ownKeys of readSettings.
  kube-foundation recover STACK [--pulumi PROGRAM]
      After an interrupted run, prints a script that clears away what it left. Changes nothing itself.

Exit status: 0 fine, 1 the command failed, 2 wrong usage, 3 the change is at LEVEL or worse.`;

const EXIT = { fine: 0, failed: 1, usage: 2, blocked: 3 };

class UsageError extends Error {}

function parse(args: string[]) {
  const options = {
    "fail-on": { type: "string" },
    "own-key": { type: "string", multiple: true },
    pulumi: { type: "string" },
    help: { type: "boolean", short: "h" },
  } as const;
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  try {
    const parsed = parseArgs({ args: args.slice(0, end), options, allowPositionals: true });
    return { ...parsed, forPulumi: args.slice(end + 1) };
  } catch (error) {
    throw new UsageError((error as Error).message.replace(/\. To specify a positional.*/s, "."));
  }
}

async function main(args: string[]): Promise<number> {
  const {
    values: { "own-key": ownKeys, ...values },
    positionals,
    forPulumi,
  } = parse(args);
  const [command, ...stacks] = positionals;
  if (values.help) {
    console.log(USAGE);
    return EXIT.fine;
  }
  if (command === "check") {
    if (Object.keys(values).length + forPulumi.length > 0)
      throw new UsageError("check takes only --own-key.");
    return checkStacks(stacks, ownKeys) ? EXIT.fine : EXIT.failed;
  }
  if (command !== "preview" && command !== "recover") {
    throw new UsageError("Name a command: preview, check or recover.");
  }

  if (ownKeys) throw new UsageError("Only check takes --own-key.");
  const [stack] = stacks;
  if (!stack || stacks.length > 1) throw new UsageError("Name one stack.");
  if (command === "recover") {
    if ("fail-on" in values || forPulumi.length > 0) throw new UsageError("recover takes only --pulumi.");
    process.stdout.write(await recoveryScript(stack, values.pulumi ?? "pulumi"));
    return EXIT.fine;
  }

  const failOn = values["fail-on"]?.trim().toLowerCase();
  const threshold = failOn === undefined ? Infinity : RISK_LEVELS.findIndex((level) => level === failOn);
  if (threshold < 1) throw new UsageError(`--fail-on is "${failOn}": write destructive or disruptive.`);

  const { level, text } = await preview(stack, values.pulumi ?? "pulumi", forPulumi);
  process.stdout.write(text);
  if (!level) return EXIT.failed;
  if (RISK_LEVELS.indexOf(level) < threshold) return EXIT.fine;
  console.error(`The change is ${level}, and --fail-on is ${failOn}.`);
  return EXIT.blocked;
}

main(process.argv.slice(2)).then(
  (status) => (process.exitCode = status),
  (error: unknown) => {
    if (error instanceof UsageError) {
      console.error(`${error.message}\n\n${USAGE}`);
      process.exitCode = EXIT.usage;
    } else if (error instanceof RecoveryError) {
      console.error(error.message);
      process.exitCode = EXIT.failed;
    } else throw error;
  },
);
