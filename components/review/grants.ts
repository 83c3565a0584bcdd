// Who can reach what in a stack: its firewall rules, listeners and routes, in one form.
import { hasUnknowns } from "../runtime/unknown";
import { EVERYONE } from "../validation/addresses";
import { type Component, isHidden, type Resource, type Stack, textOf, titleOf } from "./stack";
import { type Phrase, say } from "./words";

/** `key` tells whether two are the same. */
export interface Party {
  key: string;
  phrase: Phrase;
  /** The keys of the targets that it is a part of. */
  within?: string[];
}

export interface GrantSender extends Party {
  cidr?: string;
  /** A part of the cluster. */
  inside?: boolean;
  /** It is a secret, or not known yet. */
  hidden?: boolean;
}

export interface GrantTraffic {
  /** Absent for any. */
  protocol?: string;
  ports?: { first: number; last: number };
}

export interface Grant {
  from: GrantSender;
  to: Party;
  /** Absent for a route. */
  traffic?: GrantTraffic;
  /** The URN of the rule or listener. */
  source?: string;
}

const HIDDEN: GrantSender = {
  key: "hidden",
  hidden: true,
  phrase: say`An address that is secret or not known yet`,
};
const CLUSTER: GrantSender = { key: "cluster", hidden: true, inside: true, phrase: say`The cluster itself` };

const tcp = (port: number): GrantTraffic => ({ protocol: "tcp", ports: { first: port, last: port } });

export function grantsOf(stack: Stack): Grant[] {
  return [
    ...stack.all("networking.SecGroupRule").flatMap((rule) => ofRule(rule, stack)),
    ...stack.all("loadbalancer.Listener").flatMap((listener) => ofListener(listener, stack)),
    ...stack.components().flatMap((component) => ofRoutes(component, stack)),
  ];
}

export function range(value: unknown, stack: Stack): GrantSender {
  const cidr = textOf(value);
  if (!cidr) return HIDDEN;
  if (cidr.endsWith("/0")) return { key: cidr, cidr, phrase: say`**Everyone** (${cidr})` };
  const own = stack.all("networking.Subnet", "LibvirtNetwork").find(({ inputs }) => inputs.cidr === cidr);
  const phrase = own ? say`The subnet ${titleOf(own)}` : say`${cidr}`;
  return { key: cidr, cidr, phrase, inside: own !== undefined };
}

/** What an input refers to: a resource of the stack, or else a bare id. */
function party(resource: Resource, input: string, kind: string, stack: Stack): Party {
  const found = stack.referent(resource, input, kind);
  const id = textOf(resource.inputs[input]) ?? resource.name;
  return { key: found?.urn ?? id, phrase: say`${found ? titleOf(found) : id}` };
}

function ofRule(rule: Resource, stack: Stack): Grant[] {
  const { direction, ethertype, protocol, portRangeMin, portRangeMax, remoteIpPrefix } = rule.inputs;
  if (direction === "egress") return [];
  const group = ["remoteGroupId", "remoteAddressGroupId"].find((input) => rule.inputs[input]);
  const members = group && party(rule, group, "networking.SecGroup", stack);
  const from = members
    ? {
        key: members.key,
        phrase: say`The members of ${members.phrase}`,
        inside: members.key.startsWith("urn:"),
      }
    : range(remoteIpPrefix || (ethertype === "IPv6" ? "::/0" : EVERYONE), stack);
  const [first, last] = [Number(portRangeMin), Number(portRangeMax)];
  const traffic = {
    protocol: textOf(protocol)?.toLowerCase(),
    ports: first && last ? { first, last } : undefined,
  };
  return [
    { from, to: party(rule, "securityGroupId", "networking.SecGroup", stack), traffic, source: rule.urn },
  ];
}

function ofListener(listener: Resource, stack: Stack): Grant[] {
  const { allowedCidrs, protocol, protocolPort } = listener.inputs;
  const balancer = stack.referent(listener, "loadbalancerId", "loadbalancer.LoadBalancer");
  const { key, phrase } = party(listener, "loadbalancerId", "loadbalancer.LoadBalancer", stack);
  const to = { key, phrase: say`the balancer ${phrase}` };
  const traffic = { ...tcp(Number(protocolPort)), ...(protocol === "UDP" && { protocol: "udp" }) };
  const summarized = stack.ownerOf(listener)?.summary.ports?.find(({ port }) => port === protocolPort);

  const admit = (ranges: unknown[] = []) => ranges.map((cidr) => range(cidr, stack));
  let senders = admit([EVERYONE]);
  if (Array.isArray(allowedCidrs) && allowedCidrs.length > 0) senders = admit(allowedCidrs);
  // Our list holds the router's address, so a first preview knows none of it.
  else if (summarized && hasUnknowns(allowedCidrs)) senders = [...admit(summarized.allowedCidrs), CLUSTER];
  else if (isHidden(allowedCidrs)) senders = [HIDDEN];
  // OVN has no allow-list, and passes clients on to the members' own rules.
  else if (summarized && balancer?.inputs.loadbalancerProvider === "ovn")
    senders = admit(summarized.allowedCidrs);
  return senders.map((from) => ({ from, to, traffic, source: listener.urn }));
}

function ofRoutes({ urn, summary }: Component, stack: Stack): Grant[] {
  const anyClient = { key: "ingress", cidr: EVERYONE, phrase: say`Whoever reaches the ingress` };
  return Object.entries(summary.routes ?? {}).flatMap(([match, { allowedCidrs }]) => {
    const to = { key: `${urn} ${match}`, phrase: say`the route ${match}` };
    return (allowedCidrs?.map((cidr) => range(cidr, stack)) ?? [anyClient]).map((from) => ({ from, to }));
  });
}
