// What a machine has before its server exists, and keeps when its server is replaced: its addresses and its host key.
import type * as pulumi from "@pulumi/pulumi";
import type { FirstBoot } from "../../machines/first-boot";
import { firstNameOf } from "../../machines/inventory/planned-run";
import { addressPairsOf } from "../../model/firewall";
import { type SshHost, STACK_USER } from "../../model/ssh";
import { asOutput, mapInputs } from "../../runtime/arguments";
import type { PluginResource } from "../cloud/plugin";
import type { Firewall } from "../firewall";
import type { MachineGroup } from "../plan/groups";
import { ownLabels } from "../plan/labels";
import type { Site } from "../site";

/** A machine before its server exists. */
export interface FleetMachine {
  number: number;
  /** The prefix of the names of the machine's resources. */
  key: string;
  name: string;
  nic: PluginResource<"NetworkInterface">;
  address: pulumi.Output<string>;
  /** Absent without `floatingIps`. */
  publicAddress?: pulumi.Output<string>;
  generation: Promise<string>;
  /** Absent on machines without SSH. */
  ssh?: { host: pulumi.Output<SshHost>; firstBoot: pulumi.Output<FirstBoot> };
}

export interface JumpHost {
  firewall: Firewall;
  sshHost: pulumi.Output<SshHost>;
}

export interface FleetOptions {
  bastion?: JumpHost;
  /** The shared security groups that Kubernetes nodes also join. Only such machines get the network's address pairs. */
  nodeFirewalls?: Firewall[];
  /** The account to log in to, or `null` for machines without SSH. Default: the stack's own. */
  sshUser?: string | null;
}

export interface FleetParts {
  site: Site;
  group: MachineGroup;
}

/** The labels on a resource of the machine with this number. */
export function labelsOf({ site, group }: FleetParts, number: number, more: object = {}) {
  return {
    ...site.labels,
    ...ownLabels({ group: firstNameOf(group), role: group.role, number: `${number}`, ...more }),
  };
}

export function prepareMachine(
  fleet: FleetParts & { name: string; firewall: Firewall },
  { bastion, nodeFirewalls, sshUser = STACK_USER }: FleetOptions,
  number: number,
  ipv4: string | undefined,
): FleetMachine {
  const { site, group } = fleet;
  const suffix = group.role === "bastion" ? "" : `-${number}`;
  const [key, name] = [fleet.name + suffix, `${site.settings.clusterName}-${firstNameOf(group)}${suffix}`];
  const ids = [fleet.firewall, ...(nodeFirewalls ?? [])].map(({ id }) => id);
  const inputs = {
    ...{ name, ipv4, networkId: site.network.networkId, labels: labelsOf(fleet, number) },
    securityGroupIds: mapInputs({ ids, theirs: group.securityGroups }, ({ ids, theirs }) =>
      [...new Set([...ids, ...theirs])].sort(),
    ),
    // An empty list is sent too, as the provider keeps what an input that is left out has set.
    allowedAddresses: nodeFirewalls ? addressPairsOf(site.settings.network) : [],
  };
  const nic = site.project.make("NetworkInterface", key, inputs, site.opts);
  const publicAddress = group.floatingIps
    ? site.publicAddress(`${firstNameOf(group)}${suffix}`, nic.networkInterfaceId)
    : undefined;
  if (publicAddress) site.nodesPublicAddresses.push(publicAddress);
  const machine = {
    publicAddress,
    number,
    key,
    name,
    nic,
    address: nic.ipv4,
    generation: site.inventory.generationOf(group, number),
  };
  if (sshUser === null) return machine;
  const { hostKey, firstBoot } = site.login.createHostKey(key, name, site.parent);
  const host = asOutput({ name, address: nic.ipv4, user: sshUser, hostKey, via: bastion?.sshHost });
  return { ...machine, ssh: { host, firstBoot } };
}
