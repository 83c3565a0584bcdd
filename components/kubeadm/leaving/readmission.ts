import { type ClusterAccess, ClusterApi, type NodeStatus } from "../access/cluster-api";
import { undoCordon } from "./cordon";

/**
 * Why a node does not count as Ready, if it doesn't. Without a pod network no node can be Ready, so it is then enough
 * that its kubelet reports.
 */
export function notReadyReason(hasPodNetwork: boolean) {
  return ({ ready, message }: NodeStatus) =>
    ready !== "True" && (hasPodNetwork || ready !== "False") && (message || "it has not reported yet");
}

/** Whether the cluster has a pod network, which may be one that people have installed themselves. */
export const hasReadyNode = (nodes: Map<string, NodeStatus>) =>
  [...nodes.values()].some(({ ready }) => ready === "True");

/** The names of the nodes that are Ready and not being drained. Nothing if no control plane answers. */
export async function availableNodes(
  access: ClusterAccess,
  hasPodNetwork: boolean,
): Promise<Set<string> | undefined> {
  const nodes = await new ClusterApi(access, "").tryNodes();
  if (!nodes) return undefined;
  const notReady = notReadyReason(hasPodNetwork || hasReadyNode(nodes));
  return new Set(
    [...nodes.values()].filter((node) => !node.leaving && !notReady(node)).map(({ name }) => name),
  );
}

/**
 * Waits until a drained node is Ready again, and lets it take pods. `staleness` tells a status from before the node
 * went down, which Kubernetes goes on showing for a while.
 */
export async function readmit(
  api: ClusterApi,
  name: string,
  hasPodNetwork: boolean,
  staleness: (node: NodeStatus) => string | false,
): Promise<void> {
  const notReady = notReadyReason(hasPodNetwork || hasReadyNode(await api.nodes()));
  const advice = "The nodes after it were left alone. Mend or rebuild it, and run `pulumi up` again.";
  const [status] = await api.awaitNodes([name], (node) => staleness(node) || notReady(node), advice);
  if (status?.leaving) await api.run("take its cordon away", undoCordon(status));
}
