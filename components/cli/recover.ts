import { RECOVERING } from "../runtime/recovering";
import { OrphanFinder } from "./recovery/orphans";
import { quoteIfNeeded } from "../model/shell";
import { type PreviewJson, readPreview } from "../review/preview";
import { cloudOptions } from "./openstack-client";
import { AS_JSON, jsonIn, type Pulumi, pulumiOn, runClient } from "./programs";
import { stackitRecovery } from "./recovery/stackit";

export class RecoveryError extends Error {}

const line = (...words: unknown[]) => words.map((word) => quoteIfNeeded(`${word}`)).join(" ");

/**
 * When the last successful `up` ended. A resource from before then is no orphan, even if the state has since lost it.
 */
async function lastSuccess(pulumi: Pulumi): Promise<number> {
  const { ok, stdout, stderr } = await pulumi("stack", "history", "--json", "--page-size=1000");
  const runs = ok && jsonIn<{ kind: string; result: string; endTime?: string }[]>(stdout);
  if (!runs) throw new RecoveryError(`The stack's history can't be read: ${stderr.trim()}`);
  const ends = runs
    .filter(({ kind, result }) => kind === "update" && result === "succeeded")
    .map(({ endTime = "" }) => Date.parse(endTime) || 0);
  return Math.max(0, ...ends);
}

/** Writes, but does not run, a shell script that makes the cloud and the state agree again after an interrupted run. */
export async function recoveryScript(stack: string, program: string): Promise<string> {
  const onStack = pulumiOn(stack, program, { variables: { [RECOVERING]: "true" } });
  // A refresh would fail on a server that is still changing its status. The script ends with a refresh anyway.
  const previewed = await onStack("preview", "--refresh=false", ...AS_JSON);
  const json = jsonIn<PreviewJson>(previewed.stdout);
  if (!previewed.ok || !json) {
    throw new RecoveryError(
      `The preview failed. \`${line(program, "preview", "--refresh=false", `--stack=${stack}`)}\` says why.`,
    );
  }

  const preview = readPreview(json);
  const finder = new OrphanFinder(async (resource, ...words) => {
    const args = [...cloudOptions(preview.after, resource), ...words.map(String), "--format=json"];
    const { ok, stdout, stderr } = await runClient("openstack", args);
    if (!ok) throw new RecoveryError(`\`${line("openstack", ...args)}\` failed: ${stderr.trim()}`);
    return JSON.parse(stdout) as unknown;
  });
  const since = await lastSuccess(onStack);
  const ofStackit = await stackitRecovery(preview, since).catch(({ message }: Error) => {
    throw new RecoveryError(message);
  });
  const orphans = (await finder.find(preview, since)).flatMap(({ resource, finding, remedy }) => [
    `# The ${finding.replaceAll(/\s/g, " ")}.`,
    ...(remedy ? [line("openstack", ...cloudOptions(preview.after, resource), ...remedy)] : []),
  ]);

  const pulumi = (...args: string[]) => line(program, ...args, "--yes", `--stack=${stack}`);
  return [
    "# Read this, and run it once no other Pulumi is at work on the stack. Then run `pulumi up` or `destroy`.",
    "set -e",
    ...orphans,
    ...ofStackit,
    pulumi("cancel"),
    pulumi("refresh", "--clear-pending-creates", "--skip-preview"),
    "",
  ].join("\n");
}
