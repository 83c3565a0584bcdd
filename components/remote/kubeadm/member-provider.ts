import { randomUUID } from "node:crypto";
import { changedKeys, type Provider } from "../../core/provider";
import { type NodePlan, obstacleToLeaving, type Pki, soleControlPlane } from "../../plan/install";
import { renderJoin } from "../../render/kubeadm/configuration";
import { kubeadm, WITHDRAW } from "../../render/kubeadm/node-scripts";
import { requireMember } from "../../render/kubeadm/script";
import { shellWord } from "../../render/shell";
import { ClusterApi } from "./cluster-api";
import { Etcd } from "./etcd";
import { type NodeInputs, NodeMachine } from "./node-machine";
import { currentRoster, type RosterInputs } from "./roster-provider";
import { runAsRoot } from "./shell";

export interface MemberInputs extends NodeInputs {
  /** The id of the resource whose replacement wipes the machine. As this follows it, Pulumi deletes this first. */
  machineId: string;
  /** Changes whenever the machine may have been rebuilt or restarted. */
  incarnation: string;
  /** The cluster's CA certificate. */
  ca: string;
  /** Empty for a worker, like `certSans`. */
  pki: Pki;
  certSans: string[];
}

const KEPT = ["clusterId", "host", "isControlPlane", "machineId", "incarnation", "certSans"] as const;
type MemberOutputs = Pick<MemberInputs, (typeof KEPT)[number]>;

const kept = (inputs: MemberInputs) =>
  Object.fromEntries(KEPT.map((key) => [key, inputs[key]])) as MemberOutputs;

async function forget(api: ClusterApi, node: NodePlan): Promise<void> {
  if (node.isControlPlane) await new Etcd(api).remove(node);
  await api.run("delete its Node", `kubectl delete node ${node.name} --ignore-not-found --timeout 60s`);
}

/**
 * A join can fail after etcd has given the machine a vote. The state then holds no member that would leave, and
 * rebuilding the machine could cost the quorum.
 */
async function takeVoteBack(api: ClusterApi, machine: NodeMachine): Promise<void> {
  try {
    // A join whose connection broke runs on, and may succeed.
    if ((await machine.standing()) !== "member") await forget(api, machine.node);
  } catch {
    console.warn(
      `warning: ${machine.node.name} may have a vote in etcd. Let it join before you rebuild or remove it.`,
    );
  }
}

async function join(machine: NodeMachine, inputs: MemberInputs): Promise<void> {
  const { plan, clusterId, ca, pki, timeoutSeconds } = inputs;
  const { node } = machine;
  const standing = await machine.standing();
  if (standing === "member") return;

  const api = new ClusterApi(inputs, `${node.name} can't join`, node.name);
  await api.requireVersion(plan.version);
  // What an earlier machine or attempt left. It goes before the reset, while a half-joined etcd can still vote.
  await forget(api, node);
  await machine.prepare(standing);

  console.log(`${node.name}: joining the cluster`);
  const create = `kubeadm token create --ttl ${timeoutSeconds + 60}s --description ${shellWord(`for ${node.name}`)}`;
  const token = await api.run("make a token", create);
  const [tokenId, secret] = token.split(".");
  try {
    await machine.step("join", [kubeadm("join", renderJoin(plan, node, ca, token), clusterId, pki)], secret);
  } catch (error) {
    if (node.isControlPlane) await takeVoteBack(api, machine);
    throw error;
  } finally {
    // It expires by itself, should this fail.
    await api.attempt(
      `kubectl -n kube-system delete secret bootstrap-token-${tokenId} --ignore-not-found`,
      0,
    );
  }
}

async function establish(inputs: MemberInputs): Promise<MemberOutputs> {
  const machine = new NodeMachine(inputs);
  await join(machine, inputs);
  if (inputs.isControlPlane) await machine.certify();
  return kept(inputs);
}

async function drain(api: ClusterApi, name: string, alive: boolean, seconds: number): Promise<void> {
  const cordon = `kubectl get node ${name} --ignore-not-found -o name | while read -r node; do kubectl cordon "$node"; done`;
  if (!(await api.run("cordon it", cordon))) return;

  // No kubelet will ever say that a dead node's pods have ended.
  const patience = `--timeout ${seconds}s${alive ? "" : " --skip-wait-for-delete-timeout 1"}`;
  const script = `kubectl drain ${name} --ignore-daemonsets --delete-emptydir-data --force ${patience} 2>&1 | tail -n 12 >&2`;
  const outcome = await api.attempt(script, seconds);
  if (outcome.ok) return;
  console.warn(
    `warning: ${name} was not drained within ${seconds} s (install.drainSeconds), and goes with the pods ` +
      `that are left.\n${outcome.obstacle}`,
  );
}

async function leave({ host, isControlPlane }: MemberOutputs, roster: RosterInputs): Promise<void> {
  const { clusterId, privateKey, controlPlanes, drainSeconds, timeoutSeconds } = roster;
  const node = { name: host.name, address: host.address, isControlPlane };
  if (controlPlanes.every(({ name }) => name === node.name)) throw new Error(soleControlPlane(node.name));

  const api = new ClusterApi(roster, `${node.name} can't leave, and its machine stays`, node.name);
  const staying = isControlPlane && (await new Etcd(api).membersBeside(node));
  const obstacle = staying && obstacleToLeaving(node.name, staying);
  if (obstacle) throw new Error(`${api.subject}: ${obstacle}.`);

  const machine = { host, privateKey };
  const alive = (await runAsRoot(machine, [requireMember(clusterId)], 90)).ok;
  console.log(`${node.name}: leaving the cluster${alive ? "" : ", though it does not answer as a node"}`);
  await drain(api, node.name, alive, drainSeconds);
  if (alive) await runAsRoot(machine, [WITHDRAW], timeoutSeconds);
  await forget(api, node);
}

/** A machine's place in the cluster. */
export const memberProvider: Provider<MemberInputs, MemberOutputs> = {
  async create(inputs) {
    return { id: randomUUID(), outs: await establish(inputs) };
  },

  async diff(_id, olds, news) {
    const changes = changedKeys(olds, kept(news), KEPT).length > 0;
    return { changes, replaces: changedKeys(olds, kept(news), ["machineId"]), deleteBeforeReplace: true };
  },

  // This asks nothing of the API while the machine is a node: control planes that were all off have no quorum yet.
  async update(_id, olds, news) {
    const mayLack = changedKeys(olds, kept(news), ["clusterId", "incarnation", "certSans"]).length > 0;
    return { outs: mayLack ? await establish(news) : kept(news) };
  },

  async delete(_id, member) {
    const roster = currentRoster(member.clusterId);
    if (roster) await leave(member, roster);
  },
};
