import type { Provider } from "../../core/provider";
import type { ClusterAccess } from "./cluster-api";

export interface RosterInputs extends ClusterAccess {
  drainSeconds: number;
}

const rosters = new Map<string, RosterInputs>();

/**
 * The cluster as this run's program has it. There is none if the cluster itself is going, as `destroy` checks
 * no resource. A `delete` has no other way to tell that, and its own state may name control planes long gone.
 */
export function currentRoster(clusterId: string): RosterInputs | undefined {
  return rosters.get(clusterId);
}

/** Every node's machine waits for this resource, so it is checked before any is deleted. */
export const rosterProvider: Provider<RosterInputs, object> = {
  async check(_olds, news) {
    rosters.set(news.clusterId, news);
    return { inputs: news };
  },
  async create() {
    return { id: "roster", outs: {} };
  },
  async diff() {
    return { changes: false };
  },
};
