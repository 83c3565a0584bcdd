import { choice } from "../validation/fields";
import { tcp, udp } from "./traffic";
import type { Traffic } from "./network-args";
import type { HealthCheck } from "./api-args";
import type { DistributionName } from "./cluster-args";

export const API_PORT = 6443;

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
  /** Whether the distribution's programs need OpenStack's metadata service, which is otherwise closed to nodes. */
  needsMetadataService: boolean;
  /** What the distribution's nodes send each other, beyond Kubernetes' own traffic and the CNI's. */
  betweenNodes: Traffic[];
  /** The bytes that the distribution's default pod network takes from each packet. */
  overhead: number;
}

const kubeadm: Distribution = {
  publicPorts: [API_PORT],
  insidePorts: [],
  ingressPorts: [],
  healthCheck: "readyz",
  bootFormat: "cloud-init",
  needsMetadataService: false,
  betweenNodes: [],
  overhead: 50,
};

export const distributions = {
  kubeadm,
  kubeone: kubeadm,
  kubespray: kubeadm,
  k0s: { ...kubeadm, insidePorts: [8132, 9443], healthCheck: "tcp" },
  k3s: { ...kubeadm, healthCheck: "tcp" },
  rke2: { ...kubeadm, insidePorts: [9345], healthCheck: "tcp" },
  talos: {
    ...kubeadm,
    publicPorts: [API_PORT, 50000],
    healthCheck: "tcp",
    bootFormat: "untouched",
    betweenNodes: [tcp("50000-50001")],
  },
  openshift: {
    ...kubeadm,
    insidePorts: [22623],
    ingressPorts: [80, 443],
    bootFormat: "ignition",
    needsMetadataService: true,
    betweenNodes: [...[1936, "9000-9999", "10250-10259"].map(tcp), ...[4789, 6081, "9000-9999"].map(udp)],
    overhead: 100,
  },
  constellation: {
    ...kubeadm,
    publicPorts: [API_PORT, 8132, 9000, 9999, 30081],
    healthCheck: "tcp",
    bootFormat: "untouched",
    needsMetadataService: true,
    // Constellation's Cilium encrypts traffic between nodes with WireGuard.
    betweenNodes: [tcp(9000), udp(51871)],
  },
} satisfies Record<DistributionName, Distribution>;

export const distribution = choice(Object.keys(distributions) as DistributionName[]);
