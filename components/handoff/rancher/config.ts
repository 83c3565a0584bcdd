// The `config.yaml` of each node, for k3s and for RKE2. RKE2 is built on k3s, so the two share most keys.
import { cloudKubeletFlags } from "../../model/cloud-config";
import type { ClusterDescription, NodeDescription } from "../../model/cluster";
import { API_PORT } from "../../model/distributions";
import type { CniName } from "../../model/network-args";
import { CONTROL_PLANE_TAINT } from "../../model/node-labels";
import { toYaml } from "../../model/yaml";
import { assignments, byRole, hostOf, joiningNodesOf, kubeletLabelsOf, unlessEmpty } from "../installer";

/** The distributions that take a `config.yaml` in `/etc/rancher`. */
export type RancherName = "k3s" | "rke2";

/** The files for k3s or RKE2. They hold no secret: each names the files in which the node finds its tokens. */
export interface RancherHandOff {
  /** Each node's `config.yaml`, by the node's name. Every one of these joins a cluster, so none can start a second. */
  nodes: Record<string, string>;
  /** The `config.yaml` with which the first server starts the cluster. Use it only once. */
  firstServer: string;
}

export const folderOf = (name: RancherName) => `/etc/rancher/${name}`;

/** Only the presets whose traffic is that of RKE2's chart with its default values. You install any other CNI yourself. */
const RKE2_CNIS: Partial<Record<CniName, string>> = {
  calico: "calico",
  "calico-vxlan": "calico",
  cilium: "cilium",
  flannel: "flannel",
};

const FLANNEL_BACKENDS: Partial<Record<CniName, string>> = { flannel: "vxlan", "flannel-host-gw": "host-gw" };

const DIALECTS = {
  k3s: {
    joinPort: API_PORT,
    start: { "cluster-init": true },
    network(cni: CniName = "flannel") {
      const backend = FLANNEL_BACKENDS[cni];
      return backend
        ? { "flannel-backend": backend }
        : { "flannel-backend": "none", "disable-network-policy": true };
    },
    withCloud: { "disable-cloud-controller": true, disable: ["servicelb"] },
  },
  rke2: {
    joinPort: 9345,
    start: {},
    network: (cni?: CniName) => ({ cni: cni ? (RKE2_CNIS[cni] ?? "none") : "canal" }),
    withCloud: { "disable-cloud-controller": true },
  },
};

/** The configuration of each node of a k3s or RKE2 cluster. */
export function renderRancher(name: RancherName, cluster: ClusterDescription): RancherHandOff {
  const dialect = DIALECTS[name];
  const nodes = joiningNodesOf(cluster);
  const { controlPlanes, workers } = byRole(nodes);

  function configOf(node: NodeDescription, cue: object) {
    const isServer = node.role === "control-plane";
    // Servers would otherwise run the workloads beside the agents.
    const taints = [...(isServer && workers.length > 0 ? [CONTROL_PLANE_TAINT] : []), ...(node.taints ?? [])];
    return toYaml({
      ...cue,
      "token-file": `${folderOf(name)}/token`,
      "node-name": node.name,
      "node-ip": node.address,
      "node-label": unlessEmpty(assignments(kubeletLabelsOf(node))),
      "node-taint": unlessEmpty([...new Set(taints)]),
      "kubelet-arg": unlessEmpty(assignments(cloudKubeletFlags(node.providerId))),
      ...(isServer && {
        // Without a token of their own, the agents would hold the administrator's.
        "agent-token-file": `${folderOf(name)}/agent-token`,
        "tls-san": cluster.certSans,
        "cluster-cidr": cluster.podCidr,
        ...dialect.network(cluster.cni),
        ...(node.providerId && dialect.withCloud),
      }),
    });
  }

  const server = `https://${hostOf(cluster.internalApiEndpoint)}:${dialect.joinPort}`;
  const [first] = controlPlanes;
  return {
    nodes: Object.fromEntries(nodes.map((node) => [node.name, configOf(node, { server })])),
    firstServer: first ? configOf(first, dialect.start) : "",
  };
}
