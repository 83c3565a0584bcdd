import {
  blocked,
  type Builds,
  changedFixedValues,
  type DiskSize,
  type FixedValue,
  type Quorum,
  shrunkDisks,
  simultaneousOutages,
} from "./changes";
import { unrecordedEtcdLosses, unrecordedLowerings } from "./unrecorded-generations";
import { hasUnknowns, type Provider } from "./provider";

export interface GuardInputs {
  /** Values that can't change, by the setting's path. */
  fixed?: Record<string, FixedValue>;
  /** Disks that may only grow, each under a key that lasts as long as the disk. */
  disks?: Record<string, DiskSize>;
  quorum?: Quorum;
  /** Why machines can't be built now, such as a missing image. Only a run that builds or resizes one is refused. */
  builds?: Builds;
  /** Refusals that hold only if the state has no such guard yet. */
  ifNew?: string[];
  /** Makes the guard wait until the cluster's `Inventory` has checked the run. */
  passed?: true;
  /** The image that a machine would be built from now. Only the summary of a preview and `status` read it. */
  imageId?: string;
}

function refusals(olds: GuardInputs, { fixed, disks, quorum, builds, ifNew = [] }: GuardInputs): string[] {
  // The earlier run must have had `Readiness` steps too. They are created in the first run with SSH, and wait for
  // nothing then.
  const awaited = Boolean(quorum?.awaited && olds.quorum?.awaited);
  const [inRollout, building] = [olds.quorum?.machines ?? {}, olds.builds?.machines ?? {}];
  return [
    ...(Object.keys(olds).length === 0 ? ifNew : []),
    ...changedFixedValues(olds.fixed ?? {}, fixed ?? {}),
    ...shrunkDisks(olds.disks ?? {}, disks ?? {}),
    ...(quorum ? simultaneousOutages(inRollout, { ...quorum, awaited }) : []),
    ...(quorum ? unrecordedEtcdLosses(inRollout, quorum.machines) : []),
    ...(builds ? [...blocked(building, builds), ...unrecordedLowerings(building, builds.machines)] : []),
  ];
}

/** Leaves out what a preview does not know yet. `up` checks again with the real values. */
function known(inputs: GuardInputs): GuardInputs {
  const knownEntries = (map: object) => Object.entries(map).filter(([, value]) => !hasUnknowns(value));
  const fixed = typeof inputs.fixed === "object" ? Object.fromEntries(knownEntries(inputs.fixed)) : {};
  return { ...Object.fromEntries(knownEntries(inputs)), fixed };
}

export const guardProvider: Provider<GuardInputs, object> = {
  async check(olds, news) {
    const reasons = [...new Set(refusals(olds, known(news)))];
    return { inputs: news, failures: reasons.map((reason) => ({ property: "", reason })) };
  },
  async create() {
    return { id: "guard", outs: {} };
  },
  // The engine stores new inputs without an update too, so a guard never shows as a change.
  async diff() {
    return { changes: false };
  },
};
