// What the control planes of `install` say of the nodes and of etcd.
import { type ClusterAccess, ClusterApi } from "../../kubeadm/access/cluster-api";
import { Etcd } from "../../kubeadm/access/etcd";
import type { ReadyInputs } from "../../kubeadm/steps/ready-provider";
import type { Stack } from "../../review/stack";
import { type Findings, type Item, item, type Probe, tally } from "./part";

/** The roster is the first step that a run brings up to date, so it has today's control planes and key. */
export const accessesOf = (stack: Stack) =>
  stack.all("KubeadmRoster").map(({ inputs }) => inputs as unknown as ClusterAccess);

/** Asks all control planes at once, so that one that is down costs no time. */
async function askAny<T>(
  access: ClusterAccess,
  subject: string,
  ask: (api: ClusterApi) => Promise<T>,
): Promise<T> {
  const apis = access.controlPlanes.map(
    (host) => new ClusterApi({ ...access, controlPlanes: [host], timeoutSeconds: 0 }, subject),
  );
  return Promise.any(apis.map(ask)).catch(({ errors }: AggregateError) => {
    const reasons = errors.map(
      ({ message }: Error) => message.match(/(?<=^ {2}\| ).*/gm)?.join(" ") ?? message,
    );
    throw new Error(`No control plane answers. ${reasons.join("; ")}`);
  });
}

export function kubernetesProbes(stack: Stack): Probe[] {
  return accessesOf(stack).flatMap((access) => {
    const ofCluster = (kind: string) =>
      stack.all(kind).filter(({ inputs }) => inputs.clusterId === access.clusterId);
    const names = ofCluster("KubeadmMember").map(({ inputs }) => (inputs.host as { name: string }).name);
    const { hasPodNetwork = true } = (ofCluster("KubeadmReady")[0]?.inputs ?? {}) as Partial<ReadyInputs>;
    return [
      { name: "Nodes", look: () => nodesOf(access, names, hasPodNetwork) },
      { name: "etcd", look: () => etcdOf(access) },
    ];
  });
}

async function nodesOf(access: ClusterAccess, names: string[], hasPodNetwork: boolean): Promise<Findings> {
  const nodes = await askAny(access, "The nodes are not known", (api) => api.nodes());
  const items = names.map((name): Item => {
    const node = nodes.get(name);
    if (!node) return item(name, false, "not known to Kubernetes");
    const facts = { version: node.version, isCordoned: node.isCordoned };
    if (node.ready === "True") {
      return {
        name,
        facts,
        health: node.isCordoned ? "attention" : "healthy",
        state: node.isCordoned ? "cordoned" : "Ready",
      };
    }
    const health = !hasPodNetwork && node.ready === "False" ? "attention" : "unhealthy";
    return { name, facts, health, state: `not Ready: ${node.message || "it has not reported"}` };
  });
  const versions = [...new Set(names.flatMap((name) => nodes.get(name)?.version || []))].sort();
  const { summary } = tally(items, "Ready");
  return { summary: versions.length > 0 ? `${summary}, on ${versions.join(" and ")}` : summary, items };
}

async function etcdOf(access: ClusterAccess): Promise<Findings> {
  const voters = await askAny(access, "etcd's members are not known", (api) => new Etcd(api).voters(5));
  const names = new Set(voters.map(({ name }) => name));
  const items = [
    ...voters.map(({ name, healthy }) =>
      item(name, healthy, healthy ? "healthy" : "down, or without a quorum"),
    ),
    ...access.controlPlanes
      .filter(({ name }) => !names.has(name))
      .map(({ name }) => item(name, false, "not a member")),
  ];
  const [up, needed] = [voters.filter(({ healthy }) => healthy).length, Math.floor(voters.length / 2) + 1];
  const quorum = up >= needed ? "has its quorum" : "has lost its quorum";
  return { summary: `${quorum}: ${up} of ${voters.length} members up, ${needed} needed`, items };
}
