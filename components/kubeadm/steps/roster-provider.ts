import { changedKeys, type Provider } from "../../runtime/provider";
import type { DrainSettings } from "../leaving/drain-losses";
import type { ClusterAccess } from "../access/cluster-api";
import type { BridgeSettings } from "./bridge-provider";

export interface RosterInputs extends ClusterAccess, DrainSettings {
  hasPodNetwork: boolean;
  /** With the built-in pod network, which a rebuilt node needs before it can be Ready. */
  bridge?: BridgeSettings;
}

const rosters = new Map<string, RosterInputs>();

/** The roster that this run's program declared. There is none if the run leaves it out, and then no node may leave. */
export function currentRoster(clusterId: string): RosterInputs | undefined {
  return rosters.get(clusterId);
}

const CONSENTS = ["discardEmptyDirs", "discardUnmanagedPods", "forceLeave"] as const;
type Consents = Pick<RosterInputs, (typeof CONSENTS)[number]>;

function consentsOf({ discardEmptyDirs, discardUnmanagedPods, forceLeave }: RosterInputs): Consents {
  return { discardEmptyDirs, discardUnmanagedPods, forceLeave };
}

/**
 * The roster tells a node that is leaving about the cluster as it is in this run: which control planes it has, which
 * SSH key opens them, and what a drain may lose.
 *
 * Pulumi gives a `delete` nothing but the resource's own stored state. Without the roster, a node would leave by the
 * facts of the run that last updated it. It would ask control planes that have since been removed, log in with a key
 * that has been rotated, and ignore an `install.forceLeave` written for this very removal. Or it would discard pods'
 * data under a permission that the user has withdrawn.
 *
 * So `check` hands the current inputs to `currentRoster`. Every node's machine depends on this resource, which makes
 * Pulumi check it before it deletes any machine.
 */
export const rosterProvider: Provider<RosterInputs, Consents> = {
  async check(_olds, news) {
    rosters.set(news.clusterId, news);
    return { inputs: news };
  },
  async create(inputs) {
    return { id: "roster", outs: consentsOf(inputs) };
  },
  // Nothing acts on these settings until a node leaves. They count as a change so that a reviewer sees them in the
  // preview.
  async diff(_id, olds, news) {
    return { changes: changedKeys(olds, news, CONSENTS).length > 0 };
  },
  async update(_id, _olds, news) {
    return { outs: consentsOf(news) };
  },
};
