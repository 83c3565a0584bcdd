import { RECOVERING } from "../runtime/recovering";
import { OrphanFinder } from "./recovery/orphans";
import { shellWord } from "../model/shell";
import { type PreviewJson, type Preview, readPreview } from "../review/preview";
import { type Resource, textOf } from "../review/stack";
import { AS_JSON, jsonIn, type Pulumi, pulumiOn, runClient } from "./programs";

export class RecoveryError extends Error {}

const line = (...words: unknown[]) =>
  words.map((word) => (/^[\w=./:-]+$/.test(`${word}`) ? word : shellWord(`${word}`))).join(" ");

/** The cloud and region that the resource's provider names. Anything else comes from the environment. */
function cloudOptions({ after }: Preview, { provider = "" }: Resource): string[] {
  const { inputs = {} } = after.resources.find(({ urn }) => provider.startsWith(`${urn}::`)) ?? {};
  const options = { "--os-cloud": textOf(inputs.cloud), "--os-region-name": textOf(inputs.region) };
  return Object.entries(options).flatMap(([option, value]) => (value ? [`${option}=${value}`] : []));
}

/** When the last `up` that succeeded ended. What was there by then is no stray, even if the state has lost it since. */
async function lastSuccess(pulumi: Pulumi): Promise<number> {
  const { ok, stdout, stderr } = await pulumi("stack", "history", "--json", "--page-size=1000");
  const runs = ok && jsonIn<{ kind: string; result: string; endTime?: string }[]>(stdout);
  if (!runs) throw new RecoveryError(`The stack's history can't be read: ${stderr.trim()}`);
  const ends = runs
    .filter(({ kind, result }) => kind === "update" && result === "succeeded")
    .map(({ endTime = "" }) => Date.parse(endTime) || 0);
  return Math.max(0, ...ends);
}

/** A shell script that makes the cloud and the state agree again after an interrupted run. This changes nothing. */
export async function recoveryScript(stack: string, program: string): Promise<string> {
  const onStack = pulumiOn(stack, program, { [RECOVERING]: "true" });
  // A refresh fails over a server that is between two states, and the script ends with one anyway.
  const previewed = await onStack("preview", "--refresh=false", ...AS_JSON);
  const json = jsonIn<PreviewJson>(previewed.stdout);
  if (!previewed.ok || !json) {
    throw new RecoveryError(
      `The preview failed. \`${line(program, "preview", "--refresh=false", `--stack=${stack}`)}\` says why.`,
    );
  }

  const preview = readPreview(json);
  const finder = new OrphanFinder(async (resource, ...words) => {
    const args = [...cloudOptions(preview, resource), ...words.map(String), "--format=json"];
    const { ok, stdout, stderr } = await runClient("openstack", args);
    if (!ok) throw new RecoveryError(`\`${line("openstack", ...args)}\` failed: ${stderr.trim()}`);
    return JSON.parse(stdout) as unknown;
  });
  const orphans = (await finder.find(preview, await lastSuccess(onStack))).flatMap(
    ({ resource, finding, remedy }) => [
      `# The ${finding.replaceAll(/\s/g, " ")}.`,
      ...(remedy ? [line("openstack", ...cloudOptions(preview, resource), ...remedy)] : []),
    ],
  );

  const pulumi = (...args: string[]) => line(program, ...args, "--yes", `--stack=${stack}`);
  return [
    "# Read this, and run it once no other Pulumi is at work on the stack. Then run `pulumi up` or `destroy`.",
    "set -e",
    ...orphans,
    pulumi("cancel"),
    pulumi("refresh", "--clear-pending-creates", "--skip-preview"),
    "",
  ].join("\n");
}
