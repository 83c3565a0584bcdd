// What Kubernetes says of its nodes, for a `diff`. Unlike `read`, that is called in a run without a refresh too.
import { hasUnknowns } from "../../runtime/provider";
import { type ClusterAccess, ClusterApi, type NodeStatus } from "./cluster-api";

type Nodes = Map<string, NodeStatus>;

const surveys = new Map<string, Promise<Nodes | undefined>>();

/**
 * The nodes, or nothing if no control plane can be asked. Pulumi makes one `diff` after another, so all those
 * of a run share an answer. It decides only which steps run, and each step asks again.
 */
export async function survey(access: ClusterAccess): Promise<Nodes | undefined> {
  const { clusterId, controlPlanes, privateKey } = access;
  if (hasUnknowns([clusterId, controlPlanes, privateKey])) return undefined;
  const key = JSON.stringify([clusterId, controlPlanes, privateKey]);
  const nodes = surveys.get(key) ?? new ClusterApi(access, "").glance();
  surveys.set(key, nodes);
  return nodes;
}
