import { hasUnknowns, type Provider } from "../../runtime/provider";
import { ClusterApi } from "../access/cluster-api";
import { failure } from "../access/shell";
import { survey } from "../access/survey";
import type { DrainSettings } from "../leaving/drain-losses";
import {
  concernsOf,
  hasBegun,
  type Progress,
  readProgress,
  versionSpanOf,
  type UpgradeTarget,
} from "../upgrade/progress";
import { Upgrade } from "../upgrade/upgrade";
import { stepRefusal } from "../upgrade/versions";

export interface UpgradeInputs extends UpgradeTarget, DrainSettings {
  /** Whether this is the step at the end of the run, which only finishes what the first one had to put off. */
  isSecondTry: boolean;
}

export interface UpgradeOutputs {
  /** The version that every node has reached. */
  reached: string;
}

const isPending = ({ from, version, nodes }: UpgradeInputs) => from !== version && nodes.length > 0;

function refusalsOf(
  inputs: UpgradeInputs,
  progress: Progress,
  { refusals }: { refusals: string[] } = concernsOf(inputs, progress),
): string[] {
  if (refusals.length > 0 || progress.faults.length === 0 || hasBegun(inputs, progress)) return refusals;
  const advice = `Set install.version back to ${inputs.from}, and first mend, rebuild or remove these nodes.`;
  return [
    failure("The cluster is not upgraded, as it is not healthy", progress.faults.join("\n"), advice).message,
  ];
}

/** A preview may be unable to reach the cluster. It then judges by the version numbers, and leaves the rest to `up`. */
async function refusalsInAdvance(inputs: UpgradeInputs): Promise<string[]> {
  const { from, version, isSecondTry, nodes } = inputs;
  if (isSecondTry || hasUnknowns([from, version, nodes]) || nodes.length === 0) return [];
  const statuses = await survey(inputs);
  // The stored version shows an upgrade that has reached no kubelet yet.
  const api = new ClusterApi({ ...inputs, timeoutSeconds: 0 }, "");
  const stored = statuses && (await api.storedVersion().catch(() => undefined));
  const reason = stepRefusal(versionSpanOf(from, [...(statuses?.values() ?? [])], stored), version);
  if (reason) return [reason];
  if (!statuses || !isPending(inputs) || hasUnknowns(inputs)) return [];
  return refusalsOf(inputs, await readProgress(inputs));
}

async function upgrade(inputs: UpgradeInputs): Promise<UpgradeOutputs> {
  const { from, version, isSecondTry } = inputs;
  if (!isPending(inputs)) return { reached: version };
  const progress = await readProgress(inputs, { waits: true });
  const { warnings, ...concerns } = concernsOf(inputs, progress);
  const refusals = isSecondTry ? concerns.refusals : refusalsOf(inputs, progress, concerns);
  if (refusals.length > 0) throw new Error(refusals.join("\n"));

  const faults = progress.faults.join("\n");
  if (faults && isSecondTry && !progress.losesControlPlane)
    throw failure(`The upgrade to ${version} can't go on`, faults);
  if (faults) {
    const advice = isSecondTry
      ? "Run `pulumi up` again to finish it."
      : "It goes on once this run has seen to the machines.";
    console.warn(failure(`warning: the upgrade to ${version} has to wait`, faults, advice).message);
    return { reached: from };
  }
  for (const warning of warnings) console.warn(`warning: ${warning}.`);
  await new Upgrade(inputs, progress.nodes).run();
  return { reached: version };
}

/**
 * Brings the cluster to `install.version`. Every machine waits for this step, so new nodes join at the new version. An
 * upgrade that has begun is put off while a node is down, as the rest of the run may be what starts or rebuilds the node.
 */
export const upgradeProvider: Provider<UpgradeInputs, UpgradeOutputs> = {
  async check(_olds, news) {
    return {
      inputs: news,
      failures: (await refusalsInAdvance(news)).map((reason) => ({ property: "", reason })),
    };
  },

  async create(inputs) {
    return { id: "upgrade", outs: await upgrade(inputs) };
  },

  // The first try's `from` already counts what the second try has reached.
  async diff(_id, { reached }, { from, version, isSecondTry, nodes }) {
    const isFinished = !isSecondTry && from === version && nodes.length > 0;
    return { changes: reached !== version && !isFinished };
  },

  async update(_id, _olds, news) {
    return { outs: await upgrade(news) };
  },
};
