// What a machine has before its server exists, and keeps when its server is replaced: its ports, disks and host key.
import * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import type { FirstBoot } from "../../machines/first-boot";
import { firstNameOf, type WantedGroup } from "../../machines/inventory/planned-run";
import type { Protection } from "../../machines/inventory/protection";
import { STACK_USER } from "../../model/ssh";
import { addressPairsOf } from "../../model/firewall";
import type { SshHost } from "../../model/ssh";
import { plannedAddresses } from "../../model/subnet";
import { asOutput, mapInputs } from "../../runtime/arguments";
import type { Firewall } from "../network/firewall";
import type { FleetArgs, FleetSettings } from "./fleet";
import { devicesOf } from "../../machines/devices/devices";
import type { Devices } from "../../machines/devices/script";
import { makeDataDisks } from "./data-disks";
import { type FurtherPort, furtherPorts } from "./further-ports";
import type { ServerContext } from "./server";

export interface FleetMachine {
  number: number;
  /** The name of the machine's resources in the state. */
  key: string;
  name: pulumi.Output<string>;
  /** The Neutron port, which holds the address and outlives the server. */
  port: openstack.networking.Port;
  address: pulumi.Output<string>;
  /** The machine's generation. A change of it replaces the server. */
  generation: Promise<string>;
  protection: Protection;
  /** The data disks, by name. */
  volumes: Record<string, openstack.blockstorage.Volume>;
  /** The ports in the group's `networks`, by name. */
  furtherPorts: Record<string, FurtherPort>;
  /** Absent if the guest has neither a mount nor a further interface to set up. */
  devices?: pulumi.Output<Devices>;
  /** Present if the server was made elsewhere. The stack has no SSH to such a server. */
  adoption?: FleetSettings["adopt"][string];
  /** Absent on machines without SSH. */
  ssh?: { host: pulumi.Output<SshHost>; firstBoot: pulumi.Output<FirstBoot> };
}

/** What an adopted port keeps as it is. */
const AS_ADOPTED = ["name", "fixedIps", "tags", "description", "extraDhcpOptions", "macAddress"];

interface FleetParts {
  name: string;
  args: FleetArgs;
  wanted: WantedGroup;
  firewall: Firewall;
  context: ServerContext;
}

export function prepareMachines(fleet: FleetParts): FleetMachine[] {
  const securityGroupIds = securityGroupIdsOf(fleet);
  const makeFurtherPorts = furtherPorts(fleet.name, fleet.context);
  return fleet.wanted.nodes.map((number) => {
    const machine = prepareMachine(fleet, number, securityGroupIds);
    const [volumes, ports] = [makeDataDisks(machine, fleet.context), makeFurtherPorts(machine)];
    const interfaces = Object.values(ports).map(({ inGuest }) => inGuest);
    const devices = devicesOf(fleet.args.group.dataDisks, (disk) => volumes[disk]?.id ?? "", interfaces);
    return { ...machine, volumes, furtherPorts: ports, devices };
  });
}

function securityGroupIdsOf({ args, firewall }: FleetParts): pulumi.Output<string[]> {
  const { network, group, setting, nodeFirewalls = [] } = args;
  const ours = [firewall, ...nodeFirewalls].map(({ securityGroup }) => securityGroup.id);
  const idOf = (name: string) => network.context.cloud.securityGroupId(`${setting}.securityGroups`, name);
  const theirs = mapInputs(group.securityGroups, (names) => names.map(idOf));
  return asOutput({ ours, theirs }).apply(({ ours, theirs }) => [...new Set([...ours, ...theirs])].sort());
}

function prepareMachine(
  fleet: FleetParts,
  number: number,
  securityGroupIds: pulumi.Output<string[]>,
): Omit<FleetMachine, "volumes" | "furtherPorts"> {
  const { args, wanted, context } = fleet;
  const { network, login, bastion, group, single, nodeFirewalls, sshUser = STACK_USER } = args;
  const { podCidr, addressPairs } = network.context.settings;
  const suffix = single ? "" : `-${number}`;
  const key = fleet.name + suffix;
  const adoption = group.adopt[number];
  const name = adoption ? pulumi.output(adoption.name) : network.context.named(firstNameOf(wanted) + suffix);
  const ipAddress = plannedAddresses({ ...group, nodes: [number] }).get(number);
  const ownsPairs = nodeFirewalls && (podCidr || addressPairs.length > 0);
  const pairs = ownsPairs ? addressPairsOf(network.context.settings) : args.sharedAddresses;

  const port = new openstack.networking.Port(
    key,
    {
      name,
      networkId: network.subnets.networkId,
      fixedIps: [{ subnetId: network.subnets.nodes.id, ipAddress }],
      securityGroupIds,
      allowedAddressPairs: pairs?.map((pair) => ({ ipAddress: pair })),
      tags: context.tags,
    },
    {
      parent: context.parent,
      dependsOn: network.context.guardsPassed,
      // If the settings declare no address pairs, the port keeps those that others add, such as a controller in the
      // cluster.
      ignoreChanges: [...(pairs ? [] : ["allowedAddressPairs"]), ...(adoption ? AS_ADOPTED : [])],
      import: adoption?.portId,
    },
  );
  const address = port.allFixedIps.apply((all) => `${all.find((each) => each.includes("."))}`);
  const generation = network.context.inventory.generationOf(wanted, number);
  const protection = network.context.inventory.protectionOf(wanted, number);
  const machine = { number, key, name, port, address, generation, protection, adoption };
  if (sshUser === null || adoption) return machine;
  network.context.declared.logins.set(args.setting, login);

  const { hostKey, firstBoot } = login.createHostKey(key, name, context.parent);
  const host = asOutput({ name, address, user: sshUser, hostKey, via: bastion?.sshHost });
  return { ...machine, ssh: { host, firstBoot } };
}
