// The status of the nodes, for use in a provider's `diff`. Pulumi calls `diff` in every run, but `read` only in a
// refresh.
import { hasUnknowns } from "../../runtime/provider";
import { type ClusterAccess, ClusterApi, type NodeStatus } from "./cluster-api";

type Nodes = Map<string, NodeStatus>;

const surveys = new Map<string, Promise<Nodes | undefined>>();

/**
 * The nodes, or nothing if no control plane can be asked. Pulumi calls `diff` for one resource after another, so the
 * answer is cached for the run. A stale answer is harmless: it decides only which steps run, and each step asks
 * again.
 */
export async function survey(access: ClusterAccess): Promise<Nodes | undefined> {
  const { clusterId, controlPlanes, privateKey } = access;
  if (hasUnknowns([clusterId, controlPlanes, privateKey])) return undefined;
  const key = JSON.stringify([clusterId, controlPlanes, privateKey]);
  const nodes = surveys.get(key) ?? new ClusterApi(access, "").tryNodes();
  surveys.set(key, nodes);
  return nodes;
}
