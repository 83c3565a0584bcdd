// Who may send what to the nodes of an OpenStack cluster.
import { cnis } from "../spec/cni";
import { type DistributionName, distributions } from "../spec/distributions";
import type { NetworkSettings } from "../spec/network";
import { ANYTHING, ICMP, tcp, type Traffic, udp } from "../spec/traffic";

/** A range, or the members of one of the cluster's two security groups. */
export type Sender = "nodes" | "control-plane" | { cidr: string };

export interface Admission {
  traffic: Traffic;
  from: Sender;
}

const NODE_PORTS = [tcp("30000-32767"), udp("30000-32767")];
const KUBELET = tcp(10250);
const ETCD = tcp("2379-2380");
const CONTROLLER_AND_SCHEDULER = [tcp(10257), tcp(10259)];

const admit = (all: Traffic[], senders: Sender[]): Admission[] =>
  all.flatMap((traffic) => senders.map((from) => ({ traffic, from })));
const ranges = (cidrs: string[]): Sender[] => cidrs.map((cidr) => ({ cidr }));

/**
 * What every node admits. Without a CNI preset nothing tells which ports the pod network needs,
 * so the nodes are open to each other.
 */
export function nodeAdmissions(network: NetworkSettings, distribution: DistributionName): Admission[] {
  const { cni, podCidr, nodePorts, icmp, rules } = network;
  const betweenNodes = cni
    ? [KUBELET, ICMP, ...NODE_PORTS, ...cnis[cni].betweenNodes, ...distributions[distribution].betweenNodes]
    : [ANYTHING];
  return [
    ...admit(betweenNodes, ["nodes"]),
    ...admit([ANYTHING], ranges(podCidr ? [podCidr] : [])),
    ...admit(NODE_PORTS, ranges(nodePorts)),
    ...admit([ICMP], ranges(icmp)),
    ...rules.flatMap(({ from, ...traffic }) => admit([traffic], from ? ranges(from) : ["nodes"])),
  ];
}

/** What the control plane admits beyond that. */
export function controlPlaneAdmissions(
  { cni }: NetworkSettings,
  distribution: DistributionName,
): Admission[] {
  if (!cni) return [];
  const { publicPorts, insidePorts } = distributions[distribution];
  return [
    ...admit([...[...publicPorts, ...insidePorts].map(tcp), ...CONTROLLER_AND_SCHEDULER], ["nodes"]),
    ...admit([ETCD], ["control-plane"]),
  ];
}

/** A rule's ports as Neutron stores them: the whole range is the same rule as no range. */
export function portRange({ ports }: Traffic): { min: number; max: number } | undefined {
  if (ports === undefined || ports === "1-65535") return undefined;
  const [min = 0, max = min] = ports.split("-").map(Number);
  return { min, max };
}

/** Two kinds of traffic have the same name exactly when Neutron takes them for the same. */
export function trafficName(traffic: Traffic): string {
  const protocol = /^\d/.test(traffic.protocol) ? `protocol-${traffic.protocol}` : traffic.protocol;
  return portRange(traffic) ? `${protocol}-${traffic.ports}` : protocol;
}
