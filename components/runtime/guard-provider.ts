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
import { untoldEtcdLosses, untoldLowerings } from "./unrecorded-generations";
import { hasUnknowns, type Provider } from "./provider";

export interface GuardInputs {
  /** Values that can't change, by the setting's path. */
  fixed?: Record<string, FixedValue>;
  /** Disks that may only grow, each under a key that lasts as long as the disk. */
  disks?: Record<string, DiskSize>;
  quorum?: Quorum;
  /** Unchanged machines are left alone, whatever is missing. */
  builds?: Builds;
  /** Refusals that hold only if the state has no such guard yet. */
  ifNew?: string[];
  /** Makes the guard wait for the judgement of the cluster's `Inventory`. */
  passed?: true;
}

function refusals(olds: GuardInputs, { fixed, disks, quorum, builds, ifNew = [] }: GuardInputs): string[] {
  // The steps that wait are new in the run that first has SSH, and a new step waits for nothing.
  const awaited = Boolean(quorum?.awaited && olds.quorum?.awaited);
  const [taking, building] = [olds.quorum?.machines ?? {}, olds.builds?.machines ?? {}];
  return [
    ...(Object.keys(olds).length === 0 ? ifNew : []),
    ...changedFixedValues(olds.fixed ?? {}, fixed ?? {}),
    ...shrunkDisks(olds.disks ?? {}, disks ?? {}),
    ...(quorum ? simultaneousOutages(taking, { ...quorum, awaited }) : []),
    ...(quorum ? untoldEtcdLosses(taking, quorum.machines) : []),
    ...(builds ? [...blocked(building, builds), ...untoldLowerings(building, builds.machines)] : []),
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
