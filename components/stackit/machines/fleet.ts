import * as pulumi from "@pulumi/pulumi";
import { balancedPortsOf } from "../../haproxy/balanced-ports";
import { devicesOf } from "../../machines/devices/devices";
import type { Devices } from "../../machines/devices/script";
import { distributions } from "../../model/distributions";
import type { FirstBoot } from "../../machines/first-boot";
import { firstNameOf } from "../../machines/inventory/planned-run";
import { keepFleetKeys } from "../../machines/keys/fleet-keys";
import type { Dependency } from "../../machines/rollout/rollout";
import { addressPairsOf } from "../../model/firewall";
import { flavorOf } from "../../runtime/flavors";
import { zoneOf } from "../../model/nodes";
import { SSH_PORT, sshCidrsOf, type SshHost, STACK_USER } from "../../model/ssh";
import { plannedAddresses } from "../../model/subnet";
import { tcp } from "../../model/traffic";
import { asOutput, mapInputs } from "../../runtime/arguments";
import { afterCurrentCode } from "../../runtime/declarations";
import { fieldOf, mapInput } from "../../validation/inputs";
import type { PluginResource } from "../cloud/plugin";
import type { Firewall } from "../firewall";
import { guardGroup } from "../guards";
import type { MachineGroup } from "../plan/groups";
import { ownLabels } from "../plan/labels";
import type { Site } from "../site";

/** A change to one of these would replace a server, so it waits for the next generation. */
const FIRST_BOOT_INPUTS = [
  "userData",
  "bootVolume",
  "availabilityZone",
  "affinityGroup",
  "networkInterfaces",
  "agent",
];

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

export interface BootedMachine extends FleetMachine {
  server: PluginResource<"Server">;
  attachments: pulumi.Resource[];
  /** The data disks, by name. */
  volumes: Record<string, PluginResource<"Volume">>;
  /** Absent if the guest has nothing to mount. */
  devices?: pulumi.Output<Devices>;
  /** Changes whenever the server may have been rebuilt or restarted. */
  incarnation: pulumi.Output<string>;
  /** Whether this run makes the machine for the first time. */
  isNew: Promise<boolean>;
}

export interface JumpHost {
  firewall: Firewall;
  sshHost: pulumi.Output<SshHost>;
}

interface FleetOptions {
  bastion?: JumpHost;
  /** The shared security groups that Kubernetes nodes also join. Only such machines get the network's address pairs. */
  nodeFirewalls?: Firewall[];
  /** The account to log in to, or `null` for machines without SSH. Default: the stack's own. */
  sshUser?: string | null;
}

interface BootArgs {
  userData: (devices?: pulumi.Output<Devices>) => pulumi.Input<string> | undefined;
  /** What a machine that exists waits for before it is changed. */
  after?: Dependency[];
  /** What the server needs for as long as it exists. */
  needs?: pulumi.Resource[];
}

/** The machines of one group. The constructor makes their addresses and keys, and `boot` makes each one's server. */
export class Fleet {
  readonly firewall: Firewall;
  readonly machines: FleetMachine[];
  readonly booted: BootedMachine[] = [];
  /** Whether the stack can log in to the machines, once `sshRules` exist. */
  readonly isReachable: boolean;
  readonly sshRules: pulumi.Resource[];
  readonly balancedPorts: Promise<number[]>;
  /** What the guards remember of each machine, by its key. */
  readonly states: pulumi.Inputs;
  readonly name: string;
  readonly guard: pulumi.Resource;
  private readonly made: pulumi.Resource[] = [];
  private readonly affinityGroup?: pulumi.Output<string>;

  constructor(
    readonly site: Site,
    readonly group: MachineGroup,
    private readonly options: FleetOptions = {},
  ) {
    const { bastion, sshUser, nodeFirewalls } = options;
    const { clusterName, network, distribution } = site.settings;
    this.name = `${site.name}-${firstNameOf(group)}`;
    this.firewall = site.firewallOf(group);
    this.isReachable = sshUser !== null && (network.directSsh || bastion !== undefined);
    const port = nodeFirewalls ? distributions[distribution].managementPort : SSH_PORT;
    const senders = [
      ...(bastion ? [bastion.firewall] : []),
      ...(network.directSsh ? sshCidrsOf(site.settings) : []),
    ];
    this.sshRules = port ? senders.map((from) => this.firewall.allowFrom(tcp(port), from)) : [];

    this.balancedPorts = Promise.resolve(balancedPortsOf(group.name, site.settings));

    const addresses = plannedAddresses(group);
    this.machines = group.nodes.map((number) => this.prepare(number, addresses.get(number)));
    const stateOf = ({ number, generation }: FleetMachine) =>
      mapInput(flavorOf(group, number), async (size) => ({ generation: await generation, size }));
    this.states = Object.fromEntries(this.machines.map((machine) => [machine.key, stateOf(machine)]));
    this.guard = guardGroup(
      site,
      group,
      this.states,
      afterCurrentCode(() => this.made),
    );
    if (group.antiAffinity === "none" || group.nodes.length === 0) return;
    // Another policy is another resource, as replacing an affinity group would replace its servers.
    const inputs = {
      name: `${clusterName}-${firstNameOf(group)}`,
      policy: `${group.antiAffinity}-anti-affinity`,
    };
    this.affinityGroup = site.project.make(
      "AffinityGroup",
      `${this.name}-${group.antiAffinity}`,
      inputs,
      site.opts,
    ).affinityGroupId;
  }

  private labels(number: number, more: object = {}) {
    const { group, site } = this;
    return {
      ...site.labels,
      ...ownLabels({ group: firstNameOf(group), role: group.role, number: `${number}`, ...more }),
    };
  }

  private prepare(number: number, ipv4: string | undefined): FleetMachine {
    const { site, group } = this;
    const { bastion, nodeFirewalls, sshUser = STACK_USER } = this.options;
    const suffix = group.role === "bastion" ? "" : `-${number}`;
    const [key, name] = [this.name + suffix, `${site.settings.clusterName}-${firstNameOf(group)}${suffix}`];
    const ids = [this.firewall, ...(nodeFirewalls ?? [])].map(({ id }) => id);
    const inputs = {
      ...{ name, ipv4, networkId: site.network.networkId, labels: this.labels(number) },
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

  /**
   * A balancer has to wait for the servers of its new targets, and joining a cluster has to wait for the balancer. So a
   * new machine does not wait for the steps of the one before it, which would be a circle.
   */
  boot(machine: FleetMachine, { userData: userDataWith, after = [], needs = [] }: BootArgs): BootedMachine {
    const { site, group } = this;
    const { number, key, name, nic, generation } = machine;
    const protection = site.inventory.protectionOf(group, number);
    const isNew = site.inventory.machinesOf(group).then((built) => !built.get(number)?.boot);
    const zone = mapInput(group.zones, (zones) => zoneOf(zones, number));
    const volumes = Object.entries(group.dataDisks).map(([disk, given]) => {
      const inputs = {
        ...{
          name: `${name}-${disk}`.slice(0, 63),
          availabilityZone: zone,
          labels: this.labels(number, { disk }),
        },
        ...{ size: fieldOf(given, "sizeGiB"), performanceClass: fieldOf(given, "type") },
      };
      const opts = {
        ...site.opts,
        ignoreChanges: ["availabilityZone", "performanceClass"],
        protect: protection.disk(disk) || undefined,
      };
      return [disk, site.project.make("Volume", `${key}.${disk}`, inputs, opts)] as const;
    });
    const byName = Object.fromEntries(volumes);
    const devices = devicesOf(group.dataDisks, (disk) => byName[disk]?.volumeId ?? "");
    const userData = userDataWith(devices);

    // Servers that are made side by side race in the scheduler, which hard anti-affinity turns into errors.
    const takesTurns = group.antiAffinity === "hard" || group.role === "control-plane";
    const previous = newServersOf(takesTurns ? this.booted.slice(-1) : []);
    const earlier = isNew.then<Dependency[]>((isNew) => (isNew ? previous : after));
    const inputs = {
      name,
      machineType: flavorOf(group, number),
      // A rebuilt server stays in the zone of its data disks.
      availabilityZone: volumes[0]?.[1].availabilityZone ?? zone,
      networkInterfaces: [nic.networkInterfaceId],
      bootVolume: {
        ...{
          sourceType: "image",
          sourceId: group.image,
          size: group.diskGiB,
          performanceClass: group.diskType,
        },
        deleteOnTermination: mapInput(group.keepBootVolume ?? false, (keep) => !keep),
      },
      affinityGroup: this.affinityGroup,
      // Without this, the provider replaces a server for any change at all.
      agent: { provisioningPolicy: "NEVER" },
      userData: userData === undefined ? undefined : pulumi.secret(userData),
      labels: mapInput(group.metadata, (own) => ({ ...own, ...this.labels(number, { generation }) })),
    };
    const server = site.project.make("Server", key, inputs, {
      parent: site.parent,
      dependsOn: earlier.then<Dependency[], never>((steps) => [
        ...site.opts.dependsOn,
        this.guard,
        ...needs,
        ...steps,
      ]),
      ignoreChanges: FIRST_BOOT_INPUTS,
      replacementTrigger: generation,
      protect: protection.machine || undefined,
    });

    // The disks are attached one after the other, so that the guest always finds them in the order of their names.
    const attachments: pulumi.Resource[] = [];
    for (const [disk, { volumeId }] of volumes) {
      const opts = { parent: site.parent, dependsOn: attachments.slice(-1), deletedWith: server };
      attachments.push(
        site.project.make(
          "ServerVolumeAttach",
          `${key}.${disk}`,
          { serverId: server.serverId, volumeId },
          opts,
        ),
      );
    }
    site.inventory.keep(server, ...attachments);
    this.made.push(server, ...volumes.map(([, volume]) => volume));
    const booted = {
      ...machine,
      server,
      attachments,
      volumes: byName,
      devices,
      isNew,
      incarnation: pulumi.interpolate`${server.id} ${server.machineType}`,
    };
    this.booted.push(booted);
    return booted;
  }

  /** Makes changes of SSH keys reach the running machines. A bastion passes its public `host`. */
  keepKeys(host?: pulumi.Output<SshHost>): void {
    const { site, group } = this;
    const removed = site.inventory
      .removed()
      .then((all) => all.filter((each) => each.group === firstNameOf(group)))
      .then((own) => own.map(({ group, number }) => `${site.settings.clusterName}-${group}-${number}`));
    const holders = {
      keyring: site.login.keyring,
      servers: this.booted.flatMap(({ ssh, server }) => (ssh ? [{ host: host ?? ssh.host, server }] : [])),
      removed,
      reachable: this.isReachable || host !== undefined,
      rules: this.sshRules,
      timeoutSeconds: group.readyTimeoutSeconds,
    };
    keepFleetKeys(this.name, holders, site.parent);
  }
}

/** The servers that this run makes for the first time. */
export async function newServersOf(machines: BootedMachine[]): Promise<pulumi.Resource[]> {
  const areNew = await Promise.all(machines.map(({ isNew }) => isNew));
  return machines.filter((_, index) => areNew[index]).map(({ server }) => server);
}
