// Collects every reason to refuse a run or warn about it, by comparing the run with what the cluster has.
import { unusedEntries, unnamedDisks } from "./discarded-disks";
import { etcdLosses, neededRunning } from "./etcd-losses";
import { generationOf, ineffectiveGeneration, ambiguousGeneration } from "../../model/generations";
import type { BuiltMachine, ClusterRecord, PlannedRun } from "./planned-run";
import { protectedLosses, protectedParts } from "./protection";
import { mistakenRenames } from "./renames";

/** What the check needs from a backend. */
export interface SafetyContext {
  /** Whether a machine runs. This asks the cloud or the host, as the state may be out of date. */
  isRunning(machine: BuiltMachine): Promise<boolean>;
  /** Whether one run can lift a machine's protection and rebuild the machine. */
  rebuildsAtOnce: boolean;
}

export async function checkSafety(
  run: PlannedRun,
  context: SafetyContext,
): Promise<{ refusals: string[]; warnings: string[] }> {
  // A wrong project or `renamedFrom` makes machines look lost, so these mistakes are reported alone.
  const mistakes = [...changedProject(run), ...mistakenRenames(run)];
  if (mistakes.length > 0) return { refusals: mistakes, warnings: [] };

  const needed = neededRunning(run);
  const running = await Promise.all(needed.map((machine) => context.isRunning(machine)));
  const stopped = needed.filter((_, index) => !running[index]);

  const generations = run.machines.flatMap(({ wanted, number, boot, removed }) =>
    wanted && !removed && boot?.generation
      ? { setting: wanted.setting, number, wanted: generationOf(wanted, number), built: boot.generation }
      : [],
  );
  const distinct = (messages: (string | undefined)[]) => [...new Set(messages.flatMap((each) => each ?? []))];
  return {
    refusals: distinct([
      changedDistribution(run),
      ...generations.map(ambiguousGeneration),
      ...unnamedDisks(run),
      ...etcdLosses(run, stopped),
      ...protectedLosses(run, context.rebuildsAtOnce),
    ]),
    warnings: distinct([...generations.map(ineffectiveGeneration), ...unusedEntries(run)]),
  };
}

/** In another project a refresh finds nothing, and the run would build a second cluster there. */
function changedProject({ projectId, record }: PlannedRun): string[] {
  if (!projectId || !record?.projectId || record.projectId === projectId) return [];
  return [
    `The cluster is in the project ${record.projectId}, but this run's credentials lead to the project ` +
      `${projectId}. Check OS_CLOUD and the other OS_* variables. If a run without a preview has already ` +
      'refreshed the state there, see "An old or lost state" in docs/recovery.md.',
  ];
}

function changedDistribution({ distribution, record, machines }: PlannedRun): string | undefined {
  if (!record || record.distribution === distribution || !machines.some(({ boot }) => boot)) return undefined;
  return (
    `distribution can't change from ${record.distribution} to ${distribution}: the running nodes would lose the ` +
    "ports and keys that they need. Set it back, or build the new cluster in a stack of its own."
  );
}

/** What a run that has passed leaves for the next one. */
export function recordOf(run: PlannedRun): ClusterRecord {
  const renames = run.groups.flatMap(({ name, renamedFrom }) => (renamedFrom ? [[name, renamedFrom]] : []));
  return {
    distribution: run.distribution,
    projectId: run.projectId ?? run.record?.projectId,
    renamedFrom: Object.fromEntries(renames),
    protectedParts: protectedParts(run),
  };
}
