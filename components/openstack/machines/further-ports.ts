// A node's ports in its group's `networks`. They are attached once the server runs, so the config drive does not tell
// the guest of their gateways, and a running node can get one.
import * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import type { FurtherInterface } from "../../machines/devices/interfaces";
import { firstNameOf } from "../../machines/inventory/planned-run";
import { overlap, prefixLength } from "../../model/cidr";
import { nodeDestinations, ruleAdmissions } from "../../model/firewall";
import type { FurtherNetwork } from "../../model/further-networks";
import { misplacedAddresses, plannedAddresses } from "../../model/subnet";
import { asOutput, refuse } from "../../runtime/arguments";
import type { FixedValue } from "../../runtime/changes";
import { Firewall } from "../network/firewall";
import { findNetwork, findOnlySubnet, findSubnet } from "../network/look-ups";
import type { FleetSettings } from "./fleet";
import type { FleetMachine } from "./fleet-addresses";
import type { ServerContext } from "./server";

export interface FurtherPort {
  port: openstack.networking.Port;
  inGuest: pulumi.Output<FurtherInterface>;
}

function findPlace(name: string, given: FurtherNetwork, { network, group, parent }: ServerContext) {
  const setting = `${group.setting}.networks.${name}`;
  const found = findNetwork(`${setting}.network`, given.network ?? name, parent);
  const subnet = given.subnet
    ? findSubnet(`${setting}.subnet`, given.subnet, found.id, parent)
    : findOnlySubnet(`${setting}.subnet`, found.id, parent);
  return asOutput({ found, subnet, own: network.subnets.nodeLayout.cidr }).apply(({ found, subnet, own }) => {
    const { id: subnetId, cidr, gatewayIp: gateway, allocationPools: pools } = subnet;
    if (subnet.networkId !== found.id)
      refuse(`${setting}.subnet is in another network: write one of ${name}`);
    if (overlap(cidr, own))
      refuse(`${setting} has the range ${cidr}, which overlaps the nodes' own ${own}: choose another`);
    const misplaced = misplacedAddresses({ cidr, gateway, pools }, { ...given, nodes: group.nodes });
    if (misplaced) refuse(`${setting}.firstAddress is "${given.firstAddress}": ${misplaced.fix}`);
    return { networkId: found.id, mtu: found.mtu, subnetId, cidr };
  });
}

function makeFirewall(
  key: string,
  name: string,
  { rules }: FurtherNetwork,
  context: ServerContext,
): Firewall {
  const { network, group, tags, parent } = context;
  const inputs = {
    name: network.context.named(`${firstNameOf(group)}-${name}`),
    tags,
    egress: nodeDestinations(network.distribution),
  };
  const firewall = new Firewall(key, inputs, { parent, dependsOn: [network.guard] });
  for (const { traffic, from } of ruleAdmissions(rules))
    firewall.allowFrom(traffic, typeof from === "object" && "cidr" in from ? from.cidr : firewall);
  return firewall;
}

/** Returns a function that makes one machine's ports, by the networks' names. */
export function furtherPorts(fleet: string, context: ServerContext) {
  const { network, group, tags, parent } = context;
  const networks = Object.entries(group.networks).map(([name, given]) => {
    const place = findPlace(name, given, context);
    network.context.guard(`${fleet}.${name}-guard`, { passed: place.apply(() => true as const) }, parent);
    const firewall = given.portSecurity ? makeFirewall(`${fleet}.${name}`, name, given, context) : undefined;
    return { name, place, firewall, addresses: plannedAddresses({ ...given, nodes: group.nodes }) };
  });

  return (machine: Pick<FleetMachine, "key" | "name" | "number">): Record<string, FurtherPort> => {
    const ports = networks.map(({ name, place, firewall, addresses }) => {
      const inputs = {
        name: pulumi.interpolate`${machine.name}-${name}`,
        networkId: place.networkId,
        fixedIps: [{ subnetId: place.subnetId, ipAddress: addresses.get(machine.number) }],
        ...(firewall ? { securityGroupIds: [firewall.securityGroup.id] } : { portSecurityEnabled: false }),
        tags,
      };
      const dependsOn = [network.context.guardsPassed, ...(firewall?.egress ? [firewall.egress] : [])];
      const port = new openstack.networking.Port(`${machine.key}.${name}`, inputs, { parent, dependsOn });
      const inGuest = asOutput({ place, mac: port.macAddress, all: port.allFixedIps }).apply(
        ({ place, mac, all }) => {
          const address = `${all.find((each) => each.includes("."))}/${prefixLength(place.cidr)}`;
          return { network: name, mac, address, mtu: place.mtu };
        },
      );
      return [name, { port, inGuest }] as const;
    });
    return Object.fromEntries(ports);
  };
}

/** Nova makes one change to a server at a time, so these come after the disks and after one another. */
export function attachFurtherPorts(
  { key, furtherPorts }: FleetMachine,
  server: openstack.compute.Instance,
  disks: pulumi.Resource[],
  parent: pulumi.Resource,
) {
  const attachments: openstack.compute.InterfaceAttach[] = [];
  for (const [name, { port }] of Object.entries(furtherPorts)) {
    const dependsOn = [...disks, ...attachments].slice(-1);
    const opts = { parent, dependsOn, deleteBeforeReplace: true, deletedWith: server };
    attachments.push(
      new openstack.compute.InterfaceAttach(
        `${key}.${name}`,
        { instanceId: server.id, portId: port.id },
        opts,
      ),
    );
  }
  return attachments;
}

/** The settings of a group's networks that can't change, by their paths inside the group. */
export function fixedOfNetworks({ networks }: Pick<FleetSettings, "networks">): Record<string, FixedValue> {
  const wayOut =
    "the interfaces would be replaced. Set it back, or remove this network in one run and add it in the next";
  const entries = Object.entries(networks).flatMap(([name, given]) => {
    const { network = name, subnet = "none", firstAddress = "none", portSecurity } = given;
    return Object.entries({ network, subnet, firstAddress, portSecurity: `${portSecurity}` }).map(
      ([key, value]) => [`networks.${name}.${key}`, { value, wayOut }],
    );
  });
  return Object.fromEntries(entries);
}
