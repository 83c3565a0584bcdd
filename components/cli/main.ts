#!/usr/bin/env node
import { parseArgs } from "node:util";
import { LEVELS } from "../review/verdict";
import { checkStacks } from "./check";
import { preview } from "./preview";

const USAGE = `Usage:
  kube-foundation preview STACK [--fail-on LEVEL] [--pulumi PROGRAM] [-- OPTIONS OF PULUMI PREVIEW]
      Runs pulumi preview and prints Markdown for a reviewer. LEVEL is destructive or disruptive.
  kube-foundation check [STACK | FILE]...
      Checks settings without a cloud, credentials or passphrase. Default: every stack file in this folder.

Exit status: 0 fine, 1 the preview or the check failed, 2 wrong usage, 3 the change is at LEVEL or worse.`;

const EXIT = { fine: 0, failed: 1, usage: 2, blocked: 3 };

class UsageError extends Error {}

function parse(args: string[]) {
  const options = {
    "fail-on": { type: "string" },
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
  const { values, positionals, forPulumi } = parse(args);
  const [command, ...stacks] = positionals;
  if (values.help) {
    console.log(USAGE);
    return EXIT.fine;
  }
  if (command === "check") {
    if (Object.keys(values).length + forPulumi.length > 0) throw new UsageError("check takes no options.");
    return checkStacks(stacks) ? EXIT.fine : EXIT.failed;
  }
  if (command !== "preview") throw new UsageError("Name a command: preview or check.");

  const [stack] = stacks;
  if (!stack || stacks.length > 1) throw new UsageError("Name one stack.");
  const failOn = values["fail-on"]?.trim().toLowerCase();
  const threshold = failOn === undefined ? Infinity : LEVELS.findIndex((level) => level === failOn);
  if (threshold < 1) throw new UsageError(`--fail-on is "${failOn}": write destructive or disruptive.`);

  const { level, text } = await preview(stack, values.pulumi ?? "pulumi", forPulumi);
  process.stdout.write(text);
  if (!level) return EXIT.failed;
  if (LEVELS.indexOf(level) < threshold) return EXIT.fine;
  console.error(`The change is ${level}, and --fail-on is ${failOn}.`);
  return EXIT.blocked;
}

main(process.argv.slice(2)).then(
  (status) => (process.exitCode = status),
  (error: unknown) => {
    if (!(error instanceof UsageError)) throw error;
    console.error(`${error.message}\n\n${USAGE}`);
    process.exitCode = EXIT.usage;
  },
);
