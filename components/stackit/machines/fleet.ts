import type * as pulumi from "@pulumi/pulumi";
import { balancedPortsOf } from "../../haproxy/balanced-ports";
import { firstNameOf } from "../../machines/inventory/planned-run";
import { keepFleetKeys } from "../../machines/keys/fleet-keys";
import type { Dependency } from "../../machines/rollout/rollout";
import { distributions } from "../../model/distributions";
import { SSH_PORT, sshCidrsOf, type SshHost } from "../../model/ssh";
import { plannedAddresses } from "../../model/subnet";
import { tcp } from "../../model/traffic";
import { afterCurrentCode } from "../../runtime/declarations";
import { flavorOf } from "../../runtime/flavors";
import { mapInput } from "../../validation/inputs";
import type { Firewall } from "../firewall";
import { guardGroup } from "../guards";
import type { MachineGroup } from "../plan/groups";
import type { Site } from "../site";
import { type FleetMachine, type FleetOptions, prepareMachine } from "./fleet-addresses";
import { makeServer, type ServerArgs, type ServerParts } from "./server";

export interface BootedMachine extends FleetMachine, ServerParts {
  /** Whether this run makes the machine for the first time. */
  isNew: Promise<boolean>;
}

interface BootArgs extends Pick<ServerArgs, "userData"> {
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
    options: FleetOptions = {},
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
    this.machines = group.nodes.map((number) => prepareMachine(this, options, number, addresses.get(number)));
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

  /**
   * A balancer has to wait for the servers of its new targets, and joining a cluster has to wait for the balancer. So a
   * new machine does not wait for the steps of the one before it, which would be a circle.
   */
  boot(machine: FleetMachine, { userData, after = [], needs = [] }: BootArgs): BootedMachine {
    const { site, group } = this;
    const isNew = site.inventory.machinesOf(group).then((built) => !built.get(machine.number)?.boot);
    // Servers that are made side by side race in the scheduler, which hard anti-affinity turns into errors.
    const takesTurns = group.antiAffinity === "hard" || group.role === "control-plane";
    const previous = newServersOf(takesTurns ? this.booted.slice(-1) : []);
    const dependsOn = isNew
      .then<Dependency[]>((isNew) => (isNew ? previous : after))
      .then((steps) => [...site.opts.dependsOn, this.guard, ...needs, ...steps]);

    const parts = makeServer(this, machine, { userData, dependsOn, affinityGroup: this.affinityGroup });
    site.inventory.keep(parts.server, ...parts.attachments);
    this.made.push(parts.server, ...Object.values(parts.volumes));
    const booted = { ...machine, ...parts, isNew };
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
