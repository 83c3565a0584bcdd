import { changedKeys, type Provider } from "../../runtime/provider";
import { type Pki, repositoryFor } from "../plan";
import { upgradePackages } from "../scripts/packages";
import { kubeletVersionOf, lowestOf } from "../upgrade/versions";
import { renderJoin } from "../scripts/configuration";
import { kubeadm, markControlPlane, REGISTER_AGAIN } from "../scripts/node-scripts";
import { admitWorkloads, repelWorkloads } from "../scripts/workloads";
import { shellWord } from "../../model/shell";
import { ClusterApi, type NodeStatus } from "../access/cluster-api";
import { undoCordon } from "../leaving/cordon";
import { Etcd } from "../access/etcd";
import { noSurvivor } from "../leaving/quorum";
import { removeNode } from "../leaving/leave";
import { type NodeInputs, NodeMachine } from "../access/node-machine";
import { changeCloudProvider } from "../cloud-nodes";
import { type GroupMarks, marksPatch } from "../labels";
import { survey } from "../access/survey";
import { pickGiven } from "../../validation/shapes";

export interface JoinInputs extends Omit<NodeInputs, "taints">, GroupMarks {
  /** Changes whenever the machine may have left the cluster, or been rebuilt or restarted. */
  incarnation: string;
  /** The cluster's CA certificate. */
  ca: string;
  /** The CAs and keys that control planes share. For a worker this is empty, and so is `certSans`. */
  pki: Pki;
  certSans: string[];
  /** The version that every node has reached. It is lower than the plan's only while an upgrade is unfinished. */
  reachedVersion: string;
  /** True on a control plane of a cluster without workers, and otherwise absent. */
  takesWorkloads?: boolean;
}

const KEPT = [
  "clusterId",
  "incarnation",
  "certSans",
  "takesWorkloads",
  "labels",
  "taints",
  "providerId",
] as const;
type JoinOutputs = Pick<JoinInputs, (typeof KEPT)[number]>;

/**
 * Undoes a failed join of a control plane. etcd may have given the machine a vote already, which would count against
 * quorum.
 */
async function takeVoteBack(api: ClusterApi, machine: NodeMachine): Promise<void> {
  try {
    // The machine is asked first, because a join whose SSH connection broke keeps running, and may succeed.
    if ((await machine.joinState()) !== "member") await removeNode(api, machine.node);
  } catch {
    console.warn(`warning: ${machine.node.name} may have a vote in etcd until the next \`pulumi up\`.`);
  }
}

/**
 * The versions that a node joins with, which differ only in the middle of an upgrade. kubeadm is that of the cluster's
 * stored configuration, and so writes the etcd that the others have. The kubelet may be newer than no API server.
 */
async function versionsToJoin(api: ClusterApi, { plan, reachedVersion }: JoinInputs) {
  const kubeadm = await api.storedVersion();
  if (reachedVersion !== plan.version) {
    const controlPlanes = [...(await api.nodes()).values()].filter(({ isControlPlane }) => isControlPlane);
    return { kubeadm, kubelet: lowestOf(controlPlanes.map(kubeletVersionOf)) ?? reachedVersion };
  }
  if (kubeadm === plan.version) return { kubeadm, kubelet: kubeadm };
  throw new Error(
    `${api.subject}: the cluster runs ${kubeadm}, and the settings say ${plan.version}. Write \`install.version: ${kubeadm}\`.`,
  );
}

async function join(
  machine: NodeMachine,
  joinState: "new" | "unfinished",
  inputs: JoinInputs,
): Promise<void> {
  const { plan, ca, timeoutSeconds } = inputs;
  const { node } = machine;
  const api = new ClusterApi(inputs, `${node.name} can't join`, node.name);
  if (node.isControlPlane && !(await api.hasMember())) throw new Error(`${noSurvivor(node.name)}.`);
  const versions = await versionsToJoin(api, inputs);
  if (node.isControlPlane) await new Etcd(api).requireSpare(node, true);
  // Removes the Node and the etcd member that an earlier machine or attempt left. This must come before the reset in
  // `prepare`, because a half-joined etcd member may be needed for the quorum that removes it.
  await removeNode(api, node);
  const packagesOf = (version: string) => ({ version, repository: repositoryFor(version, plan.repository) });
  await machine.prepare(joinState, packagesOf(versions.kubelet));
  if (versions.kubeadm !== versions.kubelet) {
    await machine.step("get the cluster's kubeadm", [
      upgradePackages(packagesOf(versions.kubeadm), ["kubeadm"]),
    ]);
  }

  console.log(`${node.name}: joining the cluster`);
  const create = `kubeadm token create --ttl ${timeoutSeconds + 60}s --description ${shellWord(`for ${node.name}`)}`;
  const token = await api.run("make a token", create);
  const [tokenId, secret] = token.split(".");
  try {
    await machine.runKubeadm("join", [kubeadm("join", renderJoin(plan, node, ca, token), inputs)], secret);
  } catch (error) {
    if (node.isControlPlane) await takeVoteBack(api, machine);
    throw error;
  } finally {
    // The token expires by itself if this deletion fails.
    await api.attempt(
      `kubectl -n kube-system delete secret bootstrap-token-${tokenId} --ignore-not-found`,
      0,
    );
  }
}

/** A kubelet that registers anew does not give its Node a control plane's label and taint. */
function lacksRoleLabel({ isControlPlane, plan }: JoinInputs, status?: NodeStatus): boolean {
  return isControlPlane && !status?.isControlPlane && !plan.kubeadm?.includes("mark-control-plane");
}

/** Mends the Node of a machine that has joined: one that was deleted, or that an interrupted drain left cordoned. */
async function restore(machine: NodeMachine, inputs: JoinInputs): Promise<void> {
  const { name } = machine.node;
  const api = new ClusterApi(inputs, `${name} is not back in the cluster`);
  // If all control planes were off, they have no quorum yet. That is no error here: `KubeadmReady` waits for every
  // node later.
  const nodes = await api.tryNodes(name);
  if (!nodes) return;

  const status = nodes.get(name);
  if (status?.leaving) await api.run("take its cordon away", undoCordon(status));
  if (!status) {
    console.log(`${name}: Kubernetes does not know it, so it registers again`);
    const socket = await machine.step("restart its kubelet", [REGISTER_AGAIN]);
    await api.awaitNodes([name], () => false);
    // Before Kubernetes 1.34, `kubeadm upgrade` reads the runtime's socket from this annotation.
    const note = shellWord(`kubeadm.alpha.kubernetes.io/cri-socket=${socket}`);
    if (socket) await api.run("note its runtime", `kubectl annotate node ${name} --overwrite ${note}`);
  }
  if (lacksRoleLabel(inputs, status)) {
    await machine.step("be marked as a control plane", [markControlPlane(inputs.plan, machine.node)]);
  }
}

async function establish(inputs: JoinInputs, olds?: JoinOutputs): Promise<JoinOutputs> {
  const { isControlPlane, takesWorkloads, providerId, plan } = inputs;
  const machine = new NodeMachine(inputs);
  const { node } = machine;
  const api = new ClusterApi(inputs, `The Node ${node.name} is not as its group describes it`);
  const joinState = await machine.joinState();
  if (joinState === "member" && olds && olds.providerId !== providerId)
    await changeCloudProvider(api, machine);
  await (joinState === "member" ? restore(machine, inputs) : join(machine, joinState, inputs));
  if (isControlPlane) await machine.certify();
  if (takesWorkloads || olds?.takesWorkloads) {
    await api.run("change its taints", takesWorkloads ? admitWorkloads(node) : repelWorkloads(plan, node));
  }
  await api.patchNode(node.name, (status) => marksPatch(status, inputs));
  return pickGiven(inputs, KEPT);
}

/** Makes the machine a node with its group's labels and taints, and does so again whenever Kubernetes has lost any of that. */
export const joinProvider: Provider<JoinInputs, JoinOutputs> = {
  async create(inputs) {
    return { id: "joined", outs: await establish(inputs) };
  },

  async diff(_id, olds, news) {
    if (changedKeys<JoinOutputs, keyof JoinOutputs>(olds, news, KEPT).length > 0) return { changes: true };
    const nodes = await survey(news);
    if (!nodes) return { changes: false };
    const status = nodes.get(news.host.name);
    return {
      changes: !status || Boolean(status.leaving || lacksRoleLabel(news, status) || marksPatch(status, news)),
    };
  },

  async update(_id, olds, news) {
    return { outs: await establish(news, olds) };
  },
};
