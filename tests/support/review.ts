import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkout, execute } from "./stack";

/** Runs the package's command on a TestStack. `status` is its exit status, and `said` what it printed as errors. */
export async function commandOn(stack, name, options, input = "") {
  const { bin } = JSON.parse(readFileSync(join(checkout, "package.json"), "utf8"));
  const command = ["node", join(checkout, bin["kube-foundation"]), name, stack.name, ...options];
  const withStatus = ["sh", "-c", '"$@"; echo "$?" >&2', "sh", ...stack.within, ...command];
  const { stdout, stderr } = await execute(withStatus, { cwd: stack.folder, env: stack.env, input });
  const [, said, status] = /^(.*?)(\d+)\n$/s.exec(stderr);
  return { text: stdout, said, status: Number(status) };
}

export async function previewOf(stack, ...options) {
  const { text, status } = await commandOn(stack, "preview", options);
  return { text, status };
}

/** What `status --json` says, by the parts' names. Unless told otherwise, it has time enough for a busy machine. */
export async function statusOf(stack, ...options) {
  const { text, status } = await commandOn(stack, "status", ["--json", "--timeout=600", ...options]);
  const byPart = (read) => Object.fromEntries(JSON.parse(text).parts.map((part) => [part.name, read(part)]));
  const problemsOf = ({ items }) =>
    items.filter(({ health }) => health !== "healthy").map(({ name, state }) => `${name}: ${state}`);
  return {
    exit: status,
    healths: byPart(({ health }) => health),
    summaries: byPart(({ summary }) => summary),
    problems: byPart(problemsOf),
  };
}

/** Options for the policy pack, on a copy that the lab's language host can start (labs/pulumi.md). */
export function withPolicies({ folder }) {
  const copy = join(folder, "pack");
  rmSync(copy, { recursive: true, force: true });
  cpSync(join(checkout, "policy"), copy, {
    recursive: true,
    filter: (path) => !path.endsWith("node_modules"),
  });
  symlinkSync(join(checkout, "node_modules"), join(copy, "node_modules"));
  const manifest = join(copy, "PulumiPolicy.yaml");
  writeFileSync(manifest, readFileSync(manifest, "utf8").replace("runtime: nodejs", "runtime: lab"));
  return ["--policy-pack", copy];
}

/** From an `attempt`, sorted lines such as "mandatory pool-has-monitor api-443". */
export function violationsOf({ events }) {
  return events
    .flatMap(({ policyEvent }) => policyEvent ?? [])
    .map(
      ({ enforcementLevel, policyName, resourceUrn }) =>
        `${enforcementLevel} ${policyName} ${resourceUrn.split("::").at(-1)}`,
    )
    .sort();
}
