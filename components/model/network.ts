import type { z } from "zod";
import { hostAddress, overlap, prefixLength, sizeOf, toNumber } from "./cidr";
import { inRange } from "./subnet";
import { address, cidr, cidrs, EVERYONE } from "../validation/addresses";
import { cni, cnis } from "./cni";
import { flag, text } from "../validation/fields";
import { input } from "../validation/inputs";
import { type Problem, under } from "../validation/problems";
import { list, section, set } from "../validation/shapes";
import { firewallRule, firewallRuleProblems } from "./traffic";
import { type BackendName, backends } from "./backends";

export const DEFAULT_CIDR = "10.20.0.0/16";
const DEFAULT_BALANCER_CIDR = "10.21.0.0/26";

const subnetCidr = cidr.refine(
  (range) => prefixLength(range) >= 8 && prefixLength(range) <= 28,
  "write a range from /8 to /28, such as 10.20.0.0/22",
);

// A paired range counts as a member of the port's security groups, so /0 would admit everyone.
const pairedCidr = cidr.refine(
  (range) => range !== EVERYONE,
  "this would let everyone pass as a node; write the range that is really used",
);

const id = (kind: string) => input(text(`the ${kind}'s id, from \`openstack ${kind} list\``)).optional();

export const networkShape = {
  /** The nodes' range, from /8 to /28. It can't change. Default: `10.20.0.0/16`. */
  cidr: subnetCidr.default(DEFAULT_CIDR),
  /** OpenStack: the balancers' own subnet, which members admit. It can't change. Default: `10.21.0.0/26`. */
  loadBalancerCidr: subnetCidr.default(DEFAULT_BALANCER_CIDR),
  /** The pods' range. Unless `cni` has a tunnel, nodes may send from it and admit it. Changed in place. Default: none. */
  podCidr: pairedCidr.optional(),
  /** Gives the pod MTU, and narrows traffic between nodes in place, but not behind libvirt's NAT. Default: they are open to each other. */
  cni: cni.optional(),
  /** Up to five. Changed in place. Default: 1.1.1.1 and 9.9.9.9 on OpenStack, the host's on libvirt. */
  nameservers: list(address, 5)
    .transform((all) => [...new Set(all)].sort())
    .optional(),
  /** OpenStack: what to use instead of making it. It can't change. Default: nothing. */
  existing: section({
    /** New subnets go on this network. */
    networkId: id("network"),
    /** The nodes' subnet, which must be routed already. */
    subnetId: id("subnet"),
    /** With `subnetId`: the balancers' subnet. Default: the nodes'. */
    loadBalancerSubnetId: id("subnet"),
    /** New subnets join this router. Its outside addresses may call the API. Beside `subnetId` it can change. */
    routerId: id("router"),
  }).default({}),
  /** OpenStack: what Neutron assigns, apart from fixed addresses. Changed in place. Default: the upper three quarters. */
  allocationPool: section({
    /** The first. */
    start: address,
    /** The last. */
    end: address,
  }).optional(),
  /** OpenStack: up to 9 more ranges that nodes may use, such as MetalLB's. Changed in place. Default: none. */
  addressPairs: set(pairedCidr, 9).default([]),
  /** Who may reach the NodePorts, over TCP and UDP. Changed in place. Default: only the nodes. */
  nodePorts: cidrs.default([]),
  /** Who may ping the nodes, and libvirt's balancers. Changed in place. Default: only the nodes. */
  icmp: cidrs.default([]),
  /** Up to 200 further kinds of traffic that the nodes admit, and libvirt's balancers. Changed in place. Default: none. */
  rules: list(firewallRule, 200).default([]),
  /** OpenStack: `allowedCidrs` have a route to the nodes, so SSH needs no bastion. Changed in place. Default: false. */
  directSsh: flag.default(false),
};

export const network = section(networkShape);
export type NetworkSettings = z.output<typeof network>;

export function* networkProblems(network: NetworkSettings, backend: BackendName): Iterable<Problem> {
  const { existing, cni, podCidr } = network;
  const { hasCloudSubnets } = backends[backend];
  if (!hasCloudSubnets) yield* overlaps(network, ["cidr", "podCidr"]);
  else if (!existing.subnetId) yield* overlaps(network, ["cidr", "loadBalancerCidr", "podCidr"]);

  if (cni && cnis[cni].overhead === 0 && !podCidr && hasCloudSubnets) {
    yield { path: ["podCidr"], fix: `${cni} has no tunnel, so Neutron must know the pods' range; write it` };
  }
  if (existing.loadBalancerSubnetId && !existing.subnetId) {
    const fix = "loadBalancerSubnetId needs the nodes' subnet too; write its id";
    yield { path: ["existing", "subnetId"], fix };
  }
  if (existing.subnetId && hasCloudSubnets) yield* unusedWithExistingSubnet(network);
  else yield* poolProblems(network);
  for (const [index, rule] of network.rules.entries())
    yield* under(["rules", index], firewallRuleProblems(rule));
}

type RangeKey = "cidr" | "loadBalancerCidr" | "podCidr";

function* overlaps(network: NetworkSettings, keys: RangeKey[]): Iterable<Problem> {
  const taken = keys.flatMap((key) => network[key] ?? []);
  for (const [index, key] of keys.entries()) {
    const range = network[key];
    const other = keys.slice(0, index).find((earlier) => range && overlap(range, `${network[earlier]}`));
    if (!other) continue;
    const examples =
      key === "podCidr" ? ["10.244.0.0/16", "100.64.0.0/16"] : ["172.31.255.0/26", "192.168.255.0/26"];
    const free = examples.find((example) => !taken.some((used) => overlap(used, example))) ?? examples[0];
    const fix = `it overlaps ${other} ${network[other]}; choose a range outside it, such as ${free}`;
    yield { path: [key], fix, restsOn: [[other]] };
  }
}

function* unusedWithExistingSubnet(network: NetworkSettings): Iterable<Problem> {
  const given = {
    loadBalancerCidr: network.loadBalancerCidr !== DEFAULT_BALANCER_CIDR,
    allocationPool: network.allocationPool,
    nameservers: network.nameservers,
  };
  for (const [key] of Object.entries(given).filter(([, value]) => value)) {
    yield { path: [key], fix: "with existing.subnetId no subnet is made or changed; remove this" };
  }
}

function* poolProblems({ cidr, allocationPool: pool }: NetworkSettings): Iterable<Problem> {
  if (!pool) return;
  const hosts = { start: hostAddress(cidr, 2), end: hostAddress(cidr, sizeOf(cidr) - 2) };
  const fits = [pool.start, pool.end].every((each) => inRange(hosts, each));
  if (!fits || toNumber(pool.start) > toNumber(pool.end)) {
    yield {
      path: ["allocationPool"],
      shownAs: `${pool.start} to ${pool.end}`,
      fix: `write a start and a later end between ${hosts.start} and ${hosts.end}`,
      restsOn: [["cidr"]],
    };
  }
}
