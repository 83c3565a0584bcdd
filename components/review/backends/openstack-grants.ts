// Who can reach what on OpenStack: security groups, address pairs and listeners.
import { hasUnknowns } from "../../runtime/unknown";
import { EVERYONE } from "../../validation/addresses";
import { behindPort } from "../access/balanced-ports";
import { type Grant, type GrantSender, HIDDEN } from "../access/grants";
import type { Ranges } from "../access/ranges";
import { type Dialect, mapsIn, ruleGrants } from "../access/security-groups";
import { isHidden, type Resource, type Stack, textOf, titleOf } from "../stack";
import { say } from "../words";

const CLUSTER: GrantSender = { key: "cluster", hidden: true, inside: true, phrase: say`The cluster itself` };

export const OPENSTACK: Dialect = {
  group: "networking.SecGroup",
  rule: "networking.SecGroupRule",
  port: "networking.Port",
  remoteGroups: ["remoteGroupId", "remoteAddressGroupId"],
  idOf: ({ id }) => id,
  pairsOf: ({ inputs }) => mapsIn(inputs.allowedAddressPairs).map(({ ipAddress }) => ipAddress),
  read: ({ direction, ethertype, protocol, portRangeMin, portRangeMax, remoteIpPrefix }) => ({
    ...{ direction, etherType: ethertype, protocol },
    ...{ first: portRangeMin, last: portRangeMax, range: remoteIpPrefix },
  }),
};

export function grantsOf(stack: Stack, ranges: Ranges): Grant[] {
  for (const { outputs } of stack.all("networking.Router")) {
    for (const { ipAddress } of mapsIn(outputs.externalFixedIps))
      ranges.claim(`${ipAddress}/32`, say`The router's address`);
  }
  return [
    ...ruleGrants(stack, ranges, OPENSTACK),
    ...stack.all("loadbalancer.Listener").flatMap((listener) => ofListener(listener, stack, ranges)),
  ];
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
