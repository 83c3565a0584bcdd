// Who can reach what on OpenStack: security groups, address pairs and listeners.
import { groupBy } from "../../model/group-by";
import { hasUnknowns } from "../../runtime/unknown";
import { EVERYONE } from "../../validation/addresses";
import { isMap } from "../../validation/shapes";
import { behindPort } from "../access/balanced-ports";
import {
  type Grant,
  type GrantSender,
  type GrantTarget,
  type GrantTraffic,
  HIDDEN,
  type Party,
} from "../access/grants";
import type { Ranges } from "../access/ranges";
import { isHidden, type Resource, type Stack, textOf, titleOf } from "../stack";
import { say } from "../words";

const CLUSTER: GrantSender = { key: "cluster", hidden: true, inside: true, phrase: say`The cluster itself` };

export function grantsOf(stack: Stack, ranges: Ranges): Grant[] {
  const rules = stack.all("networking.SecGroupRule");
  for (const rule of rules) {
    const name = ownRangeOf(rule);
    if (name) ranges.claim(rule.inputs.remoteIpPrefix, say`The cluster's own ${name}`);
  }
  for (const { outputs } of stack.all("networking.Router")) {
    for (const { ipAddress } of mapsIn(outputs.externalFixedIps))
      ranges.claim(`${ipAddress}/32`, say`The router's address`);
  }
  const groups = new SecurityGroups(stack);
  return [
    ...rules.flatMap((rule) => ofRule(rule, groups, ranges)),
    ...stack.all("loadbalancer.Listener").flatMap((listener) => ofListener(listener, stack, ranges)),
  ];
}

export const mapsIn = (list: unknown) => [list].flat().filter(isMap);

/** A rule for a range that only the cloud knows is named after that range, as in `tcp-6443-from-balancer-subnet`. */
const ownRangeOf = ({ name, parent = "" }: Resource) =>
  parent.includes("kube-foundation:index:")
    ? /:[\w-]+?-from-(?!group-)([a-z][\w-]*)$/.exec(name)?.[1]
    : undefined;

/** The machines of a port's component, which all have the same security groups. */
export function machinesAt(port: Resource, stack: Stack): Party {
  const owner = stack.ownerOf(port);
  const [group] = Object.keys(owner?.summary.groups ?? {});
  return owner && group
    ? { key: owner.urn, phrase: say`the group ${group}` }
    : { key: port.urn, phrase: say`${titleOf(port)}` };
}

interface SecurityGroup extends GrantTarget {
  isOwn: boolean;
  /** The ranges of its members' address pairs. */
  pairs: string[];
}

class SecurityGroups {
  private readonly ports: Map<string, { port: Resource }[]>;
  private readonly known = new Map<string, SecurityGroup>();

  constructor(readonly stack: Stack) {
    const memberships = stack
      .all("networking.Port")
      .flatMap((port) =>
        stack.referents(port, "securityGroupIds", "networking.SecGroup").map(({ urn }) => ({ urn, port })),
      );
    this.ports = groupBy(memberships, ({ urn }) => urn);
  }

  /** What an input of a rule refers to: a group of the stack, or else a bare id. */
  of(rule: Resource, input: string): SecurityGroup {
    const found = this.stack.referent(rule, input, "networking.SecGroup");
    const key = found?.urn ?? textOf(rule.inputs[input]) ?? rule.name;
    const group = this.known.get(key) ?? this.describe(key, found);
    this.known.set(key, group);
    return group;
  }

  private describe(key: string, found: Resource | undefined): SecurityGroup {
    const ports = (this.ports.get(key) ?? []).map(({ port }) => port);
    const parts = new Map(ports.map((port) => machinesAt(port, this.stack)).map((part) => [part.key, part]));
    const pairs = ports
      .flatMap(({ inputs }) => mapsIn(inputs.allowedAddressPairs))
      .flatMap(({ ipAddress }) => textOf(ipAddress) ?? []);
    return {
      key,
      phrase: say`${found ? titleOf(found) : key}`,
      parts: [...parts.values()],
      isOwn: found !== undefined,
      pairs: [...new Set(pairs)].map((pair) => (pair.includes("/") ? pair : `${pair}/32`)),
    };
  }
}

/** Neutron takes a protocol's number for its name. */
const PROTOCOLS: Record<string, string | undefined> = {
  0: undefined,
  any: undefined,
  1: "icmp",
  6: "tcp",
  17: "udp",
};

export function trafficOf(protocol: unknown, first: number, last: number): GrantTraffic {
  const given = textOf(protocol)?.toLowerCase() ?? "any";
  const name = given in PROTOCOLS ? PROTOCOLS[given] : given;
  return { protocol: name, ports: first && last && name !== "icmp" ? { first, last } : undefined };
}

function ofRule(rule: Resource, groups: SecurityGroups, ranges: Ranges): Grant[] {
  const { direction, protocol, portRangeMin, portRangeMax } = rule.inputs;
  if (direction === "egress") return [];
  const traffic = trafficOf(protocol, Number(portRangeMin), Number(portRangeMax));
  const to = groups.of(rule, "securityGroupId");
  return sendersOf(rule, groups, ranges).map((from) => ({ from, to, traffic, source: rule.urn }));
}

function sendersOf(rule: Resource, groups: SecurityGroups, ranges: Ranges): GrantSender[] {
  const { ethertype, remoteIpPrefix } = rule.inputs;
  const input = ["remoteGroupId", "remoteAddressGroupId"].find((each) => rule.inputs[each]);
  if (!input) {
    const own = hasUnknowns(remoteIpPrefix) && ownRangeOf(rule);
    if (own) return [{ key: own, inside: true, phrase: say`The cluster's own ${own}` }];
    return [ranges.sender(remoteIpPrefix || (ethertype === "IPv6" ? "::/0" : EVERYONE))];
  }
  const { key, phrase, isOwn, pairs } = groups.of(rule, input);
  const cidr = isOwn ? groups.stack.setting("network.cidr") : undefined;
  // Neutron counts the members' address pairs as members.
  const paired = pairs
    .map((pair) => ranges.sender(pair))
    .map((sender) =>
      sender.inside ? sender : { ...sender, phrase: say`${sender.phrase}, which is an address pair,` },
    );
  return [{ key, cidr, isMachines: true, inside: isOwn, phrase: say`The members of ${phrase}` }, ...paired];
}

function ofListener(listener: Resource, stack: Stack, ranges: Ranges): Grant[] {
  const { allowedCidrs, protocol, protocolPort, loadbalancerId } = listener.inputs;
  const balancer = stack.referent(listener, "loadbalancerId", "loadbalancer.LoadBalancer");
  const id = textOf(loadbalancerId) ?? listener.name;
  const front = { key: balancer?.urn ?? id, phrase: say`the balancer ${balancer ? titleOf(balancer) : id}` };
  const owner = stack.ownerOf(listener);
  const summarized = owner?.summary.ports?.find(({ port }) => port === protocolPort);
  const [member] = mapsIn(stack.sibling(listener, listener.name, "loadbalancer.Members")?.inputs.members);
  const targetPort = summarized?.targetPort ?? (Number(member?.protocolPort) || undefined);
  const { to, traffic } = behindPort(
    front,
    { port: Number(protocolPort), groups: [], ...summarized, targetPort },
    owner,
  );

  const allow = (cidrs: unknown[] = []) => cidrs.map((cidr) => ranges.sender(cidr));
  let senders = allow([EVERYONE]);
  if (Array.isArray(allowedCidrs) && allowedCidrs.length > 0) senders = allow(allowedCidrs);
  // The list includes the router's address, so a first preview knows none of it. The component's summary has the
  // rest.
  else if (summarized && hasUnknowns(allowedCidrs)) senders = [...allow(summarized.allowedCidrs), CLUSTER];
  else if (isHidden(allowedCidrs)) senders = [HIDDEN];
  // OVN has no allow-list, and passes clients on to the members' own rules.
  else if (summarized && balancer?.inputs.loadbalancerProvider === "ovn")
    senders = allow(summarized.allowedCidrs);
  const carried = protocol === "UDP" ? { ...traffic, protocol: "udp" } : traffic;
  return senders.map((from) => ({ from, to, traffic: carried, source: listener.urn }));
}
