import { choice } from "../validation/fields";
import { SSH_PORT } from "./ssh";
import { tcp, udp } from "./traffic";
import type { Traffic } from "./network-args";
import type { HealthCheck } from "./api-args";
import type { DistributionName } from "./cluster-args";

export const API_PORT = 6443;
export const TALOS_PORT = 50000;

export const healthChecks: readonly HealthCheck[] = ["readyz", "tls", "tcp"];

/** How a node takes its first-boot data. `untouched` data is the user's own, to the byte. */
export type BootFormat = "cloud-init" | "ignition" | "untouched";

export interface Distribution {
  /** Control-plane ports that `allowedCidrs` and the cluster reach through the balancer. */
  publicPorts: number[];
  /** Control-plane ports that only the cluster reaches through the balancer. */
  insidePorts: number[];
  /** Ports of the distribution's own ingress, open to the world unless narrowed. */
  ingressPorts: number[];
  /** `readyz` only where the API server answers it to an anonymous client. */
  healthCheck: HealthCheck;
  bootFormat: BootFormat;
  /** The port by which the nodes are managed, which is open to the bastion. Absent if the nodes have no such port. */
  managementPort?: number;
  /** Whether the distribution's programs need OpenStack's metadata service, which is otherwise closed to nodes. */
  needsMetadataService: boolean;
  /** What the distribution's nodes send each other, beyond Kubernetes' own traffic and the CNI's. */
  betweenNodes: Traffic[];
  /** The bytes that the distribution's default pod network takes from each packet. */
  overhead: number;
  /** The address ranges that its installer uses unless it is told otherwise. */
  defaultRanges: { services: string; pods?: string };
}

const kubeadm: Distribution = {
  publicPorts: [API_PORT],
  insidePorts: [],
  ingressPorts: [],
  healthCheck: "readyz",
  bootFormat: "cloud-init",
  managementPort: SSH_PORT,
  needsMetadataService: false,
  betweenNodes: [],
  overhead: 50,
  defaultRanges: { services: "10.96.0.0/12" },
};

const WITH_PODS = { services: "10.96.0.0/12", pods: "10.244.0.0/16" };
const OF_RANCHER = { services: "10.43.0.0/16", pods: "10.42.0.0/16" };

export const distributions = {
  kubeadm,
  kubeone: { ...kubeadm, defaultRanges: WITH_PODS },
  kubespray: { ...kubeadm, defaultRanges: { services: "10.233.0.0/18", pods: "10.233.64.0/18" } },
  k0s: { ...kubeadm, insidePorts: [8132, 9443], healthCheck: "tcp", defaultRanges: WITH_PODS },
  k3s: { ...kubeadm, healthCheck: "tcp", defaultRanges: OF_RANCHER },
  rke2: { ...kubeadm, insidePorts: [9345], healthCheck: "tcp", defaultRanges: OF_RANCHER },
  talos: {
    ...kubeadm,
    publicPorts: [API_PORT, TALOS_PORT],
    healthCheck: "tcp",
    managementPort: TALOS_PORT,
    bootFormat: "untouched",
    betweenNodes: [tcp("50000-50001")],
    defaultRanges: WITH_PODS,
  },
  openshift: {
    ...kubeadm,
    insidePorts: [22623],
    ingressPorts: [80, 443],
    bootFormat: "ignition",
    needsMetadataService: true,
    betweenNodes: [...[1936, "9000-9999", "10250-10259"].map(tcp), ...[4789, 6081, "9000-9999"].map(udp)],
    overhead: 100,
    defaultRanges: { services: "172.30.0.0/16", pods: "10.128.0.0/14" },
  },
  constellation: {
    ...kubeadm,
    publicPorts: [API_PORT, 9000, 9999, 30081, 30090],
    healthCheck: "tcp",
    managementPort: undefined,
    bootFormat: "untouched",
    needsMetadataService: true,
    // Constellation's Cilium encrypts traffic between nodes with WireGuard.
    betweenNodes: [tcp(9000), udp(51871)],
  },
} satisfies Record<DistributionName, Distribution>;

export const distribution = choice(Object.keys(distributions) as DistributionName[]);
