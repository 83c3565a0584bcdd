// What HAProxy machines need in order to serve an ingress, be they a tier of their own or the API's pair.
import type * as pulumi from "@pulumi/pulumi";
import type { IngressSite } from "../../haproxy/ingress-plan";
import { IngressSetup } from "../../haproxy/ingress-setup";
import { PEER_PORT, STATISTICS_PORT } from "../../haproxy/ports";
import type { IngressTraffic } from "../../haproxy/settings/ingress";
import { routedPodRanges } from "../../model/firewall";
import { tcp } from "../../model/traffic";
import { asOutput } from "../../runtime/arguments";
import { cidrOf } from "../network/firewall";
import type { NodeGroup } from "../node-group";
import type { Fleet } from "./fleet";
import type { OpenStackMachine } from "./machine";

export const asMembers = (machines: Pick<OpenStackMachine, "name" | "address">[]) =>
  machines.map(({ name, address }) => ({ name, address }));

interface IngressPlace extends Pick<IngressSite, "front"> {
  fleet: Fleet;
  /** The node groups that routes may name. */
  groups: NodeGroup[];
}

/** Opens the firewalls for all of the ingress's traffic but its clients', and gives its plan and outputs. */
export function setUpIngress(
  name: string,
  ingress: IngressTraffic,
  place: IngressPlace,
  parent: pulumi.Resource,
) {
  const { fleet, groups, front } = place;
  const { firewall } = fleet;
  const { subnets, context } = fleet.args.network;
  const inside = [subnets.nodes.range, ...routedPodRanges(context.settings)];
  firewall.allowFrom(tcp(PEER_PORT), firewall);
  for (const range of [...inside, ...ingress.metricsAllowedCidrs])
    firewall.allowFrom(tcp(STATISTICS_PORT), range);

  const routed = new Set<NodeGroup>();
  for (const { group, port } of ingress.routes) {
    const servers = groups.find(({ groupName }) => groupName === group);
    servers?.firewall.allowFrom(tcp(port), firewall);
    if (servers) routed.add(servers);
  }

  const setup = new IngressSetup(name, ingress, asOutput(asMembers(fleet.machines)), parent);
  const members = Object.fromEntries(
    [...routed].map(({ groupName, nodes }) => [groupName, asMembers(nodes)]),
  );
  const plan = setup.plan(asOutput({ groups: members, insideCidrs: inside.map(cidrOf), front }));
  return { plan, outputs: setup.outputs };
}
