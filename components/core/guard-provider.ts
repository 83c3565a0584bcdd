import {
  changedFixedValues,
  type DiskSize,
  type FixedValue,
  type Machines,
  machinesBuilt,
  shrunkDisks,
  simultaneousOutages,
} from "../plan/changes";
import { hasUnknowns, type Provider } from "./provider";

export interface GuardInputs {
  /** Values that can't change, by the setting's path. */
  fixed?: Record<string, FixedValue>;
  /** Disks that may only grow, each under a key that lasts as long as the disk. */
  disks?: Record<string, DiskSize>;
  /** Machines of which only one may be down at a time. `what` is their name in the plural. */
  quorum?: { what: string; machines: Machines; awaited: boolean };
  /** Machines, and why none of them can be built now, if that is so. Running ones are left alone. */
  builds?: { machines: Machines; obstacles: string[] };
}

function refusals(olds: GuardInputs, news: GuardInputs): string[] {
  const { fixed, disks, quorum, builds } = news;
  const built = builds ? machinesBuilt(olds.builds?.machines ?? {}, builds.machines) : [];
  const some = built.slice(0, 3).join(", ") + (built.length > 3 ? ` and ${built.length - 3} more` : "");
  return [
    ...changedFixedValues(olds.fixed ?? {}, fixed ?? {}),
    ...shrunkDisks(olds.disks ?? {}, disks ?? {}),
    ...(quorum
      ? simultaneousOutages(olds.quorum?.machines ?? {}, quorum.machines, quorum.awaited, quorum.what)
      : []),
    ...(builds && built.length > 0 ? builds.obstacles.map((why) => `${some} can't be built: ${why}`) : []),
  ];
}

/** Leaves out what a preview does not know yet. `up` checks again with the real values. */
function known(inputs: GuardInputs): GuardInputs {
  const knownEntries = (map: object) => Object.entries(map).filter(([, value]) => !hasUnknowns(value));
  const fixed = typeof inputs.fixed === "object" ? Object.fromEntries(knownEntries(inputs.fixed)) : {};
  return { ...Object.fromEntries(knownEntries(inputs)), fixed };
}

export const guardProvider: Provider<GuardInputs> = {
  async check(olds, news) {
    const reasons = [...new Set(refusals(olds, known(news)))];
    return { inputs: news, failures: reasons.map((reason) => ({ property: "", reason })) };
  },
  async create(inputs) {
    return { id: "guard", outs: inputs };
  },
  async update(_id, _olds, news) {
    return { outs: news };
  },
};
