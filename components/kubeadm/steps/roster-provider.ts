import { changedKeys, type Provider } from "../../runtime/provider";
import type { DrainSettings } from "../leaving/drain-losses";
import type { ClusterAccess } from "../access/cluster-api";

export type RosterInputs = ClusterAccess & DrainSettings;

const rosters = new Map<string, RosterInputs>();

/**
 * The cluster as this run's program has it. A `delete` sees only its own state, whose control planes, key and
 * consents may all be out of date. There is none in a run that leaves this resource out, and then no node leaves.
 */
export function currentRoster(clusterId: string): RosterInputs | undefined {
  return rosters.get(clusterId);
}

const CONSENTS = ["discardEmptyDirs", "discardUnmanagedPods", "forceLeave"] as const;
type Consents = Pick<RosterInputs, (typeof CONSENTS)[number]>;

function consentsOf({ discardEmptyDirs, discardUnmanagedPods, forceLeave }: RosterInputs): Consents {
  return { discardEmptyDirs, discardUnmanagedPods, forceLeave };
}

/** Every node's machine waits for this resource, so it is checked before any is deleted. */
export const rosterProvider: Provider<RosterInputs, Consents> = {
  async check(_olds, news) {
    rosters.set(news.clusterId, news);
    return { inputs: news };
  },
  async create(inputs) {
    return { id: "roster", outs: consentsOf(inputs) };
  },
  // What a drain may lose is a change for a reviewer to see, although nothing acts on it yet.
  async diff(_id, olds, news) {
    return { changes: changedKeys(olds, news, CONSENTS).length > 0 };
  },
  async update(_id, _olds, news) {
    return { outs: consentsOf(news) };
  },
};
