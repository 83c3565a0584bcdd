// How far an upgrade has come, as each node tells it. The cluster's stored configuration can't tell, since the first
// control plane rewrites it.
import pLimit from "p-limit";
import type { SshHost } from "../../model/ssh";
import { LOGINS_AT_ONCE } from "../../runtime/ssh";
import { type ClusterAccess, ClusterApi, faultsAmong, type NodeStatus } from "../access/cluster-api";
import { Etcd } from "../access/etcd";
import { runAsRoot } from "../access/shell";
import { hasReadyNode, notReadyReason } from "../leaving/readmission";
import { requireMember } from "../scripts/script";
import { settingIn } from "../settings/kubeadm-file";
import { inspectNode, type UpgradePlan } from "./scripts";
import {
  etcdConcern,
  highestOf,
  isOlder,
  kubeletVersionOf,
  minorNumberOf,
  stepRefusal,
  versionIn,
} from "./versions";

export interface UpgradeNode {
  host: SshHost;
  isControlPlane: boolean;
  /** The nodes of one group share its `maxUnavailable`. */
  group: string;
  maxUnavailable: number;
  /** The node's ports that load balancers send to. */
  ports: number[];
}

export interface UpgradeTarget extends ClusterAccess, UpgradePlan {
  /** The version that the last finished run has left the cluster at. */
  from: string;
  nodes: UpgradeNode[];
  hasPodNetwork: boolean;
}

export interface NodeProgress extends UpgradeNode {
  status?: NodeStatus;
  /** The versions that `inspectNode` has printed, by name. */
  facts: Partial<Record<"upgradedTo" | "kubeadm" | "kubelet" | "etcd", string>>;
}

export interface Progress {
  nodes: NodeProgress[];
  /** Why the cluster is not healthy, with a line for each cause. */
  faults: string[];
}

const INSPECTION_SECONDS = 120;
const ETCD_SECONDS = 20;

async function inspect({ clusterId, privateKey }: UpgradeTarget, node: UpgradeNode) {
  const { host, isControlPlane } = node;
  const script = [requireMember(clusterId), inspectNode(isControlPlane)];
  const outcome = await runAsRoot({ host, privateKey }, script, INSPECTION_SECONDS);
  const lines = outcome.ok ? [...outcome.printed.matchAll(/^(\w+)=(.*)$/gm)] : [];
  const facts = Object.fromEntries(lines.map(([, name, text]) => [name, versionIn(text)]));
  return { node, facts, faults: outcome.ok ? [] : [`${host.name}: ${outcome.reason}`] };
}

async function etcdFaults(target: UpgradeTarget): Promise<string[]> {
  const etcd = new Etcd(new ClusterApi({ ...target, timeoutSeconds: 0 }, ""));
  const voters = await etcd.voters(ETCD_SECONDS).catch(() => undefined);
  if (!voters) return ["etcd does not list its members"];
  return voters.filter(({ healthy }) => !healthy).map(({ name }) => `${name}: its etcd is not healthy`);
}

export async function readProgress(target: UpgradeTarget): Promise<Progress> {
  const limit = pLimit(LOGINS_AT_ONCE);
  const inspected = await Promise.all(target.nodes.map((node) => limit(inspect, target, node)));
  const statuses = await new ClusterApi(target, "").tryNodes();
  const names = target.nodes.map(({ host }) => host.name);
  const ofCluster = statuses
    ? [
        ...faultsAmong(statuses, names, notReadyReason(target.hasPodNetwork || hasReadyNode(statuses))),
        ...(await etcdFaults(target)),
      ]
    : ["no control plane lists the nodes"];
  return {
    nodes: inspected.map(({ node, facts }) => ({ ...node, facts, status: statuses?.get(node.host.name) })),
    faults: [...inspected.flatMap(({ faults }) => faults), ...ofCluster],
  };
}

/** Whether an earlier run has begun the upgrade.  */
export function hasBegun({ version }: UpgradeTarget, { nodes }: Progress): boolean {
  return nodes.some(({ facts }) => facts.upgradedTo === version);
}

/** The version that the cluster runs. An image's kubelet may have any patch number, so only a newer minor counts. */
export function runningVersion(recorded: string, nodes: NodeStatus[]): string {
  const newest = highestOf(nodes.map(kubeletVersionOf));
  return newest && minorNumberOf(newest) > minorNumberOf(recorded) ? newest : recorded;
}

function unpackagedPrograms({ version }: UpgradeTarget, { host, facts }: NodeProgress): string[] {
  return (["kubeadm", "kubelet"] as const).flatMap((program) => {
    const found = facts[program];
    if (!found || (minorNumberOf(found) === minorNumberOf(version) && !isOlder(found, version))) return [];
    return `${host.name} has ${program} ${found} from no package, so apt can't upgrade it. Put ${version} in its place`;
  });
}

/** What speaks against the upgrade, apart from the cluster's health. */
export function concernsOf(
  target: UpgradeTarget,
  { nodes }: Progress,
): { refusals: string[]; warnings: string[] } {
  const { version, kubeadm } = target;
  const from = runningVersion(
    target.from,
    nodes.flatMap(({ status }) => status ?? []),
  );
  const keepsEtcd =
    minorNumberOf(target.from) === minorNumberOf(version) ||
    settingIn(kubeadm, "ClusterConfiguration", "etcd.local.imageTag");
  const etcds = new Set(keepsEtcd ? [] : nodes.flatMap(({ facts }) => facts.etcd || []));
  const ofEtcd = [...etcds].flatMap((etcd) => etcdConcern(etcd, version) ?? []);
  const texts = (areRefusals: boolean) =>
    ofEtcd.filter(({ isRefusal }) => isRefusal === areRefusals).map(({ text }) => text);
  const ofStep = stepRefusal(from, version);
  return {
    refusals: ofStep
      ? [ofStep]
      : [...texts(true), ...nodes.flatMap((node) => unpackagedPrograms(target, node))],
    warnings: texts(false),
  };
}
