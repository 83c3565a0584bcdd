import { type ClusterAccess, ClusterApi, type NodeStatus } from "../access/cluster-api";
import { awaitsController, isKnownToController } from "../cloud-nodes";
import { undoCordon } from "./cordon";

/**
 * Why a node does not count as Ready, if it doesn't. Without a pod network no node can be Ready, so it is then enough
 * that its kubelet reports.
 */
export function notReadyReason(hasPodNetwork: boolean) {
  return ({ ready, message }: NodeStatus) =>
    ready !== "True" && (hasPodNetwork || ready !== "False") && (message || "it has not reported yet");
}

/**
 * Why a node can't take pods as others among the `nodes` can, if it can't. The others tell whether people have
 * installed a pod network or a cloud controller.
 */
export function unfitReason(nodes: Map<string, NodeStatus>, hasPodNetwork: boolean) {
  const all = [...nodes.values()];
  const notReady = notReadyReason(hasPodNetwork || all.some(({ ready }) => ready === "True"));
  const hasController = all.some(isKnownToController);
  return (node: NodeStatus) =>
    notReady(node) ||
    (hasController && awaitsController(node) && "the cloud controller has not taken its taint away");
}

/** The names of the nodes that are Ready and not being drained. Nothing if no control plane answers. */
export async function availableNodes(
  access: ClusterAccess,
  hasPodNetwork: boolean,
): Promise<Set<string> | undefined> {
  const nodes = await new ClusterApi(access, "").tryNodes();
  if (!nodes) return undefined;
  const notReady = unfitReason(nodes, hasPodNetwork);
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
  const notReady = unfitReason(await api.nodes(), hasPodNetwork);
  const advice = "The nodes after it were left alone. Mend or rebuild it, and run `pulumi up` again.";
  const [status] = await api.awaitNodes([name], (node) => staleness(node) || notReady(node), advice);
  if (status?.leaving) await api.run("take its cordon away", undoCordon(status));
}
