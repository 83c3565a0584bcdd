// Who may send what to the nodes of a cluster, and where the nodes may send to.
import { cnis } from "./cni";
import { distributions } from "./distributions";
import type { NetworkSettings } from "./network";
import { ANYTHING, type FirewallRule, ICMP, isRange, tcp, udp } from "./traffic";
import type { Traffic } from "./network-args";
import { rangesOutside } from "./cidr";
import type { DistributionName } from "./cluster-args";

/** All nodes, the control planes, the nodes of one group, or a range. */
export type Sender = "nodes" | "control-plane" | { group: string } | { cidr: string };

export interface Admission {
  traffic: Traffic;
  from: Sender;
}

export const NODE_PORTS = [tcp("30000-32767"), udp("30000-32767")];
const KUBELET = tcp(10250);
export const ETCD = tcp("2379-2380");
const CONTROLLER_AND_SCHEDULER = [tcp(10257), tcp(10259)];
export const ALL_BUT_SSH_AND_ETCD = [
  ...["1-21", "23-2378", "2381-65535"].map(tcp),
  { protocol: "udp" },
  { protocol: "sctp" },
  ICMP,
];

const allow = (all: Traffic[], senders: Sender[]): Admission[] =>
  all.flatMap((traffic) => senders.map((from) => ({ traffic, from })));
export const ranges = (cidrs: string[]) => cidrs.map((cidr) => ({ cidr }));

/**
 * The pods' range, unless the CNI's tunnel hides pod addresses from the network. Without `network.cni`, no tunnel is
 * assumed.
 */
export function routedPodRanges({ cni, podCidr }: Pick<NetworkSettings, "cni" | "podCidr">): string[] {
  return podCidr && !(cni && cnis[cni].overhead > 0) ? [podCidr] : [];
}

/** The ranges that a node may send from, beside its own address. */
export function addressPairsOf(network: NetworkSettings): string[] {
  return [...new Set([...routedPodRanges(network), ...network.addressPairs])];
}

/**
 * Whether etcd's rule must name each control plane's address and not their security group. Neutron can count a port's
 * address pairs as members of its groups, and every worker may send from those ranges.
 */
export function admitsEtcdByAddress(network: NetworkSettings): boolean {
  return network.cni !== undefined && addressPairsOf(network).length > 0;
}

/**
 * What every node admits. Without a CNI preset nothing tells which ports the pod network needs,
 * so the nodes are open to each other.
 */
export function nodeAdmissions(network: NetworkSettings, distribution: DistributionName): Admission[] {
  const { cni, nodePorts, icmp, rules } = network;
  const betweenNodes = cni
    ? [KUBELET, ICMP, ...NODE_PORTS, ...cnis[cni].betweenNodes, ...distributions[distribution].betweenNodes]
    : [ANYTHING];
  return [
    ...allow(betweenNodes, ["nodes"]),
    ...allow(NODE_PORTS, ranges(nodePorts)),
    ...allow([ICMP], ranges(icmp)),
    ...ruleAdmissions(rules),
  ];
}

/** What the user's own rules admit. */
export function ruleAdmissions(rules: FirewallRule[]): Admission[] {
  const senderOf = (name: string) => (isRange(name) ? { cidr: name } : { group: name });
  return rules.flatMap(({ from, description, ...traffic }) =>
    allow([traffic], from?.map(senderOf) ?? ["nodes"]),
  );
}

/** What the control plane admits in addition to `nodeAdmissions`. */
export function controlPlaneAdmissions(
  network: NetworkSettings,
  distribution: DistributionName,
): Admission[] {
  const fromPods = allow(ALL_BUT_SSH_AND_ETCD, ranges(routedPodRanges(network)));
  if (!network.cni) return fromPods;
  const { publicPorts, insidePorts } = distributions[distribution];
  return [
    ...fromPods,
    ...allow([...[...publicPorts, ...insidePorts].map(tcp), ...CONTROLLER_AND_SCHEDULER], ["nodes"]),
    ...allow([ETCD], admitsEtcdByAddress(network) ? [] : ["control-plane"]),
  ];
}

/**
 * What workers admit in addition to `nodeAdmissions`: anything from pods, since a pod may listen on any port and a
 * rule can't tell a pod from its node.
 */
export function workerAdmissions(network: NetworkSettings): Admission[] {
  return allow([ANYTHING], ranges(routedPodRanges(network)));
}

export interface Destination {
  ethertype: "IPv4" | "IPv6";
  /** Default: every address. */
  cidr?: string;
}

export const ANYWHERE: Destination[] = [{ ethertype: "IPv4" }, { ethertype: "IPv6" }];

/**
 * Every range but the link-local ones, where the metadata service is (169.254.169.254 and fe80::a9fe:a9fe). Neutron
 * has no rule that denies, so the rest has to be listed.
 */
const ALL_BUT_LINK_LOCAL: Destination[] = [
  ...rangesOutside("169.254.0.0/16").map((cidr) => ({ ethertype: "IPv4" as const, cidr })),
  ...["::/1", "fc00::/7"].map((cidr) => ({ ethertype: "IPv6" as const, cidr })),
];

/**
 * Where nodes may connect to. The metadata service is closed, as it would give a node's user data to any pod on it.
 * The node itself reads its config drive.
 */
export function nodeDestinations(distribution: DistributionName): Destination[] {
  return distributions[distribution].needsMetadataService ? ANYWHERE : ALL_BUT_LINK_LOCAL;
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
