import type { z } from "zod";
import { hostAddress, overlap, prefixLength, sizeOf, toNumber } from "./cidr";
import { admitsEveryone } from "./everyone";
import { inRange } from "./subnet";
import { address, cidr, cidrs, EVERYONE, resolvers } from "../validation/addresses";
import { cni, cnis } from "./cni";
import { flag, integer, text } from "../validation/fields";
import { ifKnown, input, plain } from "../validation/inputs";
import { type Problem, under } from "../validation/problems";
import { list, section, set } from "../validation/shapes";
import { firewallRule, firewallRuleProblems } from "./traffic";
import { type BackendName, backends } from "./backends";
import { DECIDES_FIREWALL_RULES } from "./reasons";

export const DEFAULT_CIDR = "10.20.0.0/16";
export const DEFAULT_BALANCER_CIDR = "10.21.0.0/26";
export const PUBLIC_RESOLVERS = ["1.1.1.1", "9.9.9.9"];

const subnetCidr = cidr.refine(
  (range) => prefixLength(range) >= 8 && prefixLength(range) <= 28,
  "write a range from /8 to /28, such as 10.20.0.0/22",
);

// Neutron counts an address pair's range as a member of the port's security groups, so /0 would admit everyone.
const pairedCidr = cidr.refine(
  (range) => range !== EVERYONE,
  "this would let everyone pass as a node; write the range that is really used",
);

const id = (kind: string) =>
  input(text(`the ${kind}'s name or id, from \`openstack ${kind} list\``)).optional();

export const networkShape = {
  cidr: plain(
    subnetCidr,
    "it decides which firewall rules exist, and the machines' addresses are planned in it",
  ).default(DEFAULT_CIDR),
  loadBalancerCidr: plain(subnetCidr, DECIDES_FIREWALL_RULES).default(DEFAULT_BALANCER_CIDR),
  podCidr: plain(pairedCidr, DECIDES_FIREWALL_RULES).optional(),
  cni: plain(cni, DECIDES_FIREWALL_RULES).optional(),
  nameservers: input(resolvers).optional(),
  mtu: input(integer(576, 9216)).optional(),
  existing: plain(
    section({
      networkId: id("network"),
      subnetId: id("subnet"),
      loadBalancerSubnetId: id("subnet"),
      routerId: id("router"),
    }),
    "its keys decide which parts of the network are made",
  ).default({}),
  allocationPool: input(
    section({
      start: address,
      end: address,
    }),
  ).optional(),
  addressPairs: plain(set(pairedCidr, 9), DECIDES_FIREWALL_RULES).default([]),
  nodePorts: plain(cidrs, DECIDES_FIREWALL_RULES).default([]),
  icmp: plain(cidrs, DECIDES_FIREWALL_RULES).default([]),
  rules: plain(list(firewallRule, 200), DECIDES_FIREWALL_RULES).default([]),
  directSsh: plain(flag, DECIDES_FIREWALL_RULES).default(false),
};

export const network = section(networkShape);
export type NetworkSettings = z.output<typeof network>;

export function* networkProblems(network: NetworkSettings, backend: BackendName): Iterable<Problem> {
  const { existing, cni, podCidr } = network;
  const { hasCloudSubnets, hasBalancerSubnet } = backends[backend];
  if (!hasBalancerSubnet) yield* overlaps(network, ["cidr", "podCidr"]);
  else if (!existing.subnetId) yield* overlaps(network, ["cidr", "loadBalancerCidr", "podCidr"]);

  if (cni && cnis[cni].overhead === 0 && !podCidr && hasCloudSubnets) {
    yield {
      path: ["podCidr"],
      fix: `${cni} has no tunnel, so the cloud must know the pods' range; write it`,
    };
  }
  if (admitsEveryone([...network.addressPairs, ...(podCidr ? [podCidr] : [])])) {
    const fix = "so many public addresses could then pass as a node; write the ranges that are really used";
    const key = podCidr && admitsEveryone([podCidr]) ? "podCidr" : "addressPairs";
    yield { path: [key], fix, restsOn: [["addressPairs"], ["podCidr"]] };
  }
  if (existing.loadBalancerSubnetId && !existing.subnetId) {
    const fix = "loadBalancerSubnetId needs the nodes' subnet too; write its id";
    yield { path: ["existing", "subnetId"], fix };
  }
  if (network.mtu && (existing.networkId || existing.subnetId) && hasCloudSubnets) {
    yield { path: ["mtu"], fix: "a network that exists keeps its MTU, which the stack reads; remove this" };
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

function* poolProblems({ cidr, allocationPool }: NetworkSettings): Iterable<Problem> {
  const pool = ifKnown(allocationPool);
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
