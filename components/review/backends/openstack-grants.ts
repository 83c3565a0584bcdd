// Who can reach what on OpenStack: security groups, listeners and floating IPs.
import { groupBy } from "../../model/group-by";
import { hasUnknowns } from "../../runtime/unknown";
import { EVERYONE } from "../../validation/addresses";
import { type Grant, type GrantSender, type GrantTraffic, HIDDEN, type Party, range } from "../grants";
import type { Preview } from "../preview";
import { isHidden, type Resource, type Stack, textOf, titleOf } from "../stack";
import { named, type Phrase, say } from "../words";

const CLUSTER: GrantSender = { key: "cluster", hidden: true, inside: true, phrase: say`The cluster itself` };

const tcp = (port: number): GrantTraffic => ({ protocol: "tcp", ports: { first: port, last: port } });

export function grantsOf(stack: Stack): Grant[] {
  return [
    ...stack.all("networking.SecGroupRule").flatMap((rule) => ofRule(rule, stack)),
    ...stack.all("loadbalancer.Listener").flatMap((listener) => ofListener(listener, stack)),
  ];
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

  const allow = (ranges: unknown[] = []) => ranges.map((cidr) => range(cidr, stack));
  let senders = allow([EVERYONE]);
  if (Array.isArray(allowedCidrs) && allowedCidrs.length > 0) senders = allow(allowedCidrs);
  // The list includes the router's address, so a first preview knows none of it. The component's summary has the
  // rest.
  else if (summarized && hasUnknowns(allowedCidrs)) senders = [...allow(summarized.allowedCidrs), CLUSTER];
  else if (isHidden(allowedCidrs)) senders = [HIDDEN];
  // OVN has no allow-list, and passes clients on to the members' own rules.
  else if (summarized && balancer?.inputs.loadbalancerProvider === "ovn")
    senders = allow(summarized.allowedCidrs);
  return senders.map((from) => ({ from, to, traffic, source: listener.urn }));
}

export function publicAddresses({ after, changes }: Preview): Phrase[] {
  const targets = changes
    .filter(({ resource }) => resource.kind.startsWith("networking.FloatingIp") && resource.inputs.portId)
    .filter(({ action, keys }) => action === "create" || keys.includes("portId"))
    .map(({ resource }) => {
      const target = after.referent(resource, "portId", "loadbalancer.LoadBalancer", "networking.Port");
      return titleOf(target ?? resource);
    });
  return targets.length > 0 ? [say`A public address leads to ${named(targets)}.`] : [];
}

/** A machine that joins a security group is open to whomever the group admits, although no rule changes. */
export function memberships({ after, changes }: Preview): Phrase[] {
  const titles = new Map(after.all("networking.SecGroup").map((group) => [group.id, titleOf(group)]));
  const joins = changes
    .filter(({ resource, action }) => resource.kind === "networking.Port" && action !== "delete")
    .flatMap(({ resource, old }) => {
      const [had, has] = [old, resource].map((port) => [port?.inputs.securityGroupIds ?? []].flat());
      // A new machine is expected to be in the stack's own groups, so only its other groups are reported.
      return (has ?? [])
        .filter((id) => (old ? !had?.includes(id) : !isHidden(id) && !titles.has(`${id}`)))
        .map((id) => ({ group: titles.get(`${id}`) ?? textOf(id) ?? "", name: titleOf(resource) }));
    });
  return [...groupBy(joins, ({ group }) => group)].map(([group, some]) => {
    const which = group ? say`the security group ${group}` : say`a security group that is not known yet`;
    return say`Whoever ${which} admits can reach ${named(some.map(({ name }) => name))}.`;
  });
}
