// How far an upgrade has come, as each node tells it. The cluster's stored configuration can't tell, since the first
// control plane rewrites it.
import pLimit from "p-limit";
import type { MaxUnavailable } from "../../model/node-group";
import type { SshHost } from "../../model/ssh";
import { LOGINS_AT_ONCE } from "../../runtime/ssh";
import { type ClusterAccess, ClusterApi, faultsAmong, type NodeStatus } from "../access/cluster-api";
import { Etcd } from "../access/etcd";
import { runAsRoot } from "../access/shell";
import { unfitReason } from "../leaving/readmission";
import { TAKE_LOCK } from "../scripts/node-scripts";
import { requireMember } from "../scripts/script";
import { settingIn } from "../settings/kubeadm-file";
import { inspectNode, type UpgradePlan } from "./scripts";
import {
  etcdConcern,
  highestOf,
  isOlder,
  kubeletVersionOf,
  lowestOf,
  type VersionSpan,
  minorNumberOf,
  stepRefusal,
  versionIn,
} from "./versions";

export interface UpgradeNode {
  host: SshHost;
  isControlPlane: boolean;
  /** The nodes of one group share its `maxUnavailable`. */
  group: string;
  maxUnavailable: MaxUnavailable;
  /** The node's ports that load balancers send to. */
  ports: number[];
}

export interface UpgradeTarget extends ClusterAccess, UpgradePlan {
  /** The version that the last finished run has left the cluster at. */
  from: string;
  nodes: UpgradeNode[];
  hasPodNetwork: boolean;
  /** Whether a load balancer stands in front of the API servers. */
  hasBalancer: boolean;
}

export interface NodeProgress extends UpgradeNode {
  status?: NodeStatus;
  /** The versions that `inspectNode` has printed, by name. */
  facts: Partial<Record<"upgradedTo" | "snapshotBefore" | "kubeadm" | "kubelet" | "etcd", string>>;
}

export interface Progress {
  nodes: NodeProgress[];
  /** Why the cluster is not healthy, with a line for each cause. */
  faults: string[];
  /** Whether the cluster has a control plane that this run removes. Pulumi does that only after every other step. */
  losesControlPlane: boolean;
}

const INSPECTION_SECONDS = 120;
const ETCD_SECONDS = 20;

async function inspect(
  { clusterId, privateKey, timeoutSeconds }: UpgradeTarget,
  node: UpgradeNode,
  waits: boolean,
) {
  const { host, isControlPlane } = node;
  const script = [requireMember(clusterId), ...(waits ? [TAKE_LOCK] : []), inspectNode(isControlPlane)];
  const outcome = await runAsRoot(
    { host, privateKey },
    script,
    INSPECTION_SECONDS + (waits ? timeoutSeconds : 0),
  );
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

/** With `waits`, a step that a killed run has left going on a node ends first. */
export async function readProgress(target: UpgradeTarget, { waits = false } = {}): Promise<Progress> {
  const limit = pLimit(LOGINS_AT_ONCE);
  const inspected = await Promise.all(target.nodes.map((node) => limit(inspect, target, node, waits)));
  const statuses = await new ClusterApi(target, "").tryNodes();
  const names = target.nodes.map(({ host }) => host.name);
  const removed = [...(statuses?.values() ?? [])].filter(
    ({ name, isControlPlane }) => isControlPlane && !names.includes(name),
  );
  const ofCluster = statuses
    ? [
        ...faultsAmong(statuses, names, unfitReason(statuses, target.hasPodNetwork)),
        ...removed.map(({ name }) => `${name}: it is a control plane that has yet to leave the cluster`),
        ...(await etcdFaults(target)),
      ]
    : ["no control plane lists the nodes"];
  return {
    nodes: inspected.map(({ node, facts }) => ({ ...node, facts, status: statuses?.get(node.host.name) })),
    faults: [...inspected.flatMap(({ faults }) => faults), ...ofCluster],
    losesControlPlane: removed.length > 0,
  };
}

/** Whether an earlier run has begun the upgrade. */
export function hasBegun({ version }: UpgradeTarget, { nodes }: Progress): boolean {
  return nodes.some(({ facts }) => [facts.snapshotBefore, facts.upgradedTo].includes(version));
}

/**
 * The versions that the cluster runs, of which `recorded` are known already. An image's kubelet may have any patch
 * number, so a kubelet counts only if it is of a newer minor version.
 */
export function versionSpanOf(
  from: string,
  nodes: NodeStatus[],
  ...recorded: (string | undefined)[]
): VersionSpan {
  const versionOf = (node: NodeStatus) =>
    minorNumberOf(kubeletVersionOf(node)) > minorNumberOf(from) ? kubeletVersionOf(node) : from;
  return {
    oldest: lowestOf(nodes.filter(({ isControlPlane }) => isControlPlane).map(versionOf)) ?? from,
    newest: highestOf([from, ...nodes.map(versionOf), ...recorded.flatMap((each) => each ?? [])]) ?? from,
  };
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
  const span = versionSpanOf(
    target.from,
    nodes.flatMap(({ status }) => status ?? []),
    ...nodes.map(({ facts }) => facts.upgradedTo),
  );
  const keepsEtcd =
    minorNumberOf(target.from) === minorNumberOf(version) ||
    settingIn(kubeadm, "ClusterConfiguration", "etcd.local.imageTag");
  const etcds = new Set(keepsEtcd ? [] : nodes.flatMap(({ facts }) => facts.etcd || []));
  const ofEtcd = [...etcds].flatMap((etcd) => etcdConcern(etcd, version) ?? []);
  const texts = (areRefusals: boolean) =>
    ofEtcd.filter(({ isRefusal }) => isRefusal === areRefusals).map(({ text }) => text);
  const ofStep = stepRefusal(span, version);
  return {
    refusals: ofStep
      ? [ofStep]
      : [...texts(true), ...nodes.flatMap((node) => unpackagedPrograms(target, node))],
    warnings: texts(false),
  };
}
