import * as pulumi from "@pulumi/pulumi";
import type { Inventory } from "../../machines/inventory/inventory";
import type { KubeadmCluster } from "../../kubeadm/kubeadm-cluster";
import type { ClusterLogin } from "../../machines/cluster-login";
import { distributions } from "../../model/distributions";
import { SSH_PORT, sshCidrsOf, type SshHost } from "../../model/ssh";
import type { FixedValue } from "../../runtime/changes";
import { ANYWHERE } from "../../model/firewall";
import { firstNameOf, type WantedGroup } from "../../machines/inventory/planned-run";
import type { InstallSettings } from "../../kubeadm/settings/install";
import type { Job } from "../../model/nodes";
import type { Readiness } from "../../machines/rollout/readiness";
import { BOOTED } from "../../runtime/wait";
import type { NodeGroupSettings } from "../../model/node-group";
import { Rollout } from "../../machines/rollout/rollout";
import { tcp } from "../../model/traffic";
import type { ClusterNetwork } from "../cluster-network";
import { Firewall } from "../network/firewall";
import { withoutDrift } from "./fleet-drift";
import { guardFleet } from "./fleet-guards";
import { keepFleetKeys, type KeyedServer } from "../../machines/keys/fleet-keys";
import { makeServer, makeServerGroup, serverContext, type ServerContext, type ServerInputs } from "./server";
import { afterCurrentCode } from "../../runtime/declarations";
import { type FleetMachine, prepareMachines } from "./fleet-addresses";
import { FleetStates } from "./fleet-states";
import { awaitReturn, equip, inRollout, joinCluster } from "./fleet-steps";
import type { CheckedInput } from "../../validation/inputs";
import { safeToAdopt } from "./adoption";

export interface FleetSettings extends Omit<
  NodeGroupSettings,
  "role" | "image" | "userData" | "cpus" | "memoryMiB" | "nodeSizes"
> {
  image: pulumi.Input<string>;
  /** Keep boot volumes when their servers are deleted. */
  keepBootVolume?: CheckedInput<boolean>;
  /** A Nova key pair. */
  keyPair?: CheckedInput<string>;
  /** Covers the data disks, and the servers of control planes. */
  protect?: boolean;
  /** Whether `install` looks after the nodes. */
  installed?: boolean;
  /** For control planes that `install` looks after, whose flavors have to be large enough for kubeadm. */
  controlPlanesOf?: InstallSettings;
}

/** A machine that others are reached through. */
export interface JumpHost {
  firewall: Firewall;
  sshHost: pulumi.Output<SshHost>;
}

export interface FleetArgs {
  network: ClusterNetwork;
  login: ClusterLogin;
  bastion?: JumpHost;
  /** The machines are `<clusterName>-<groupName>-<number>`, or just `<clusterName>-<groupName>` if `single`. */
  groupName: string;
  role: Job;
  single?: boolean;
  /** The path of the group's settings, for messages. */
  setting: string;
  group: FleetSettings;
  /** The shared security groups that Kubernetes nodes also join. Only such machines get the network's address pairs. */
  nodeFirewalls?: Firewall[];
  /** The account to log in to, or `null` for machines without SSH. Default: the stack's own. */
  sshUser?: string | null;
  /** Further addresses that each of the machines may hold. */
  sharedAddresses?: pulumi.Input<string>[];
}

export type BootedMachine = FleetMachine & ReturnType<typeof makeServer> & { ready?: Readiness };

interface BootArgs {
  userData: (machine: FleetMachine) => pulumi.Input<string> | undefined;
  /** As large as the largest machine's user data, but known in a first preview. */
  sampleUserData: pulumi.Input<string | undefined>;
  /** Succeeds on a machine once it is back. Default: cloud-init has finished. */
  readyCommand?: string;
  /** Makes Kubernetes nodes of the machines. */
  kubernetes?: KubeadmCluster;
  /** Firewall rules that a machine needs for as long as its server exists. */
  rulesOf?: (machine: FleetMachine) => pulumi.Resource[];
  /** Further settings that can't change. */
  fixed?: Record<string, FixedValue>;
}

/**
 * Numbered machines that are alike: the part that node groups, the bastion and the ingress tier share.
 * The constructor makes their addresses and keys, so that user data can hold them, and `boot` the servers.
 */
export class Fleet {
  readonly firewall: Firewall;
  readonly machines: FleetMachine[];
  /** Whether the stack can log in to the machines. */
  readonly reachable: boolean;
  /** The firewall rules that must exist before the stack can log in. */
  readonly sshRules: pulumi.Resource[];
  readonly balancedPorts: Promise<number[]>;
  private readonly context: ServerContext;
  readonly wanted: WantedGroup & FleetSettings;
  readonly states: FleetStates;
  private readonly inventory: Inventory;
  /** The group's name in the names of its machines. */
  private readonly firstName: string;
  private readonly keyed: KeyedServer[] = [];

  constructor(
    private readonly name: string,
    readonly args: FleetArgs,
    readonly parent: pulumi.Resource,
  ) {
    const { network, group, groupName, role, setting, bastion, nodeFirewalls, sshUser } = args;
    this.wanted = { ...group, name: groupName, role, setting };
    this.firstName = firstNameOf(this.wanted);
    this.inventory = network.context.inventory;
    network.context.addFleet(name, this.wanted);
    this.context = serverContext(network, this.wanted, parent);
    this.firewall = new Firewall(
      name,
      {
        name: network.context.named(this.firstName),
        tags: this.context.tags,
        egress: nodeFirewalls ? [] : ANYWHERE,
      },
      { parent, dependsOn: [network.guard] },
    );

    const { settings, declarations, declared } = network.context;
    this.balancedPorts = declarations.whenComplete(() => declared.balancedPortsOf(groupName));
    const { directSsh } = settings;
    const port = nodeFirewalls ? distributions[settings.distribution].managementPort : SSH_PORT;
    const senders = [...(bastion ? [bastion.firewall] : []), ...(directSsh ? sshCidrsOf(settings) : [])];
    this.sshRules = port ? senders.map((from) => this.firewall.allowFrom(tcp(port), from)) : [];
    this.reachable = sshUser !== null && (directSsh || bastion !== undefined);

    const { wanted, firewall, context } = this;
    this.machines = prepareMachines({ name, args, wanted, firewall, context });
    this.states = new FleetStates(network.context, wanted, this.machines);
  }

  boot({
    userData,
    sampleUserData,
    readyCommand = BOOTED,
    kubernetes,
    rulesOf = () => [],
    fixed,
  }: BootArgs): BootedMachine[] {
    const { network, group, role } = this.args;
    const withServer = this.builder(sampleUserData, fixed);
    const { context } = network;
    const isControlPlane = role === "control-plane";
    const rollout = isControlPlane ? context.controlPlaneRollout : new Rollout(group.maxUnavailable);
    const isAwaited = this.reachable && this.machines.every(({ ssh }) => ssh);
    const guards = isControlPlane
      ? [context.waitFor(context.controlPlaneGuard.add(this.states.inCloud(), isAwaited))]
      : [];

    const booted: BootedMachine[] = [];
    for (const machine of this.machines) {
      rollout.add((turn) => {
        const first = [...(kubernetes?.preparations ?? []), ...rulesOf(machine), ...guards];
        // Servers made side by side race in Nova's scheduler, which hard anti-affinity turns into errors.
        const rival = group.antiAffinity === "hard" ? booted.at(-1)?.server : undefined;
        const after = [...first, ...turn, ...(rival ? [rollout.unlessRolling(rival)] : [])];
        const made = withServer(machine, { userData: userData(machine), after });
        const equipped = equip(this, made);
        const ready = isControlPlane ? awaitReturn(this, made, equipped, readyCommand) : undefined;
        booted.push({ ...made, ready });
        const rolled = inRollout(this, made, ready ? [ready] : [made.server, ...equipped]);
        return kubernetes ? joinCluster(kubernetes, this, { ...made, equipped }, rolled) : rolled;
      });
    }
    return booted;
  }

  /**
   * Returns a function that builds one server. Use it in place of `boot` for machines that need an order of their
   * own.
   */
  builder(sampleUserData: BootArgs["sampleUserData"], fixed: BootArgs["fixed"]) {
    const { network, nodeFirewalls = [] } = this.args;
    const made: pulumi.Resource[] = [];
    const built = afterCurrentCode(() => made);
    const stored = this.inventory.machinesOf(this.wanted);
    const inState = stored.then(({ size }) => size > 0);
    const { context } = network;
    const drift = withoutDrift({
      ...this.args,
      cloud: context.cloud,
      machines: this.machines,
      built: stored,
    });
    const adoption = safeToAdopt({ ...this.args, machines: this.machines, built: stored });
    const passed = pulumi.all([context.passed(), drift, adoption]).apply(() => true as const);
    const guard = guardFleet(
      this.name,
      {
        ...this.args,
        machines: this.states.inCloud(),
        sampleUserData,
        fixed,
        built,
        inState,
        passed,
        imageId: this.context.imageId,
      },
      this.parent,
    );
    const serverGroup = makeServerGroup(this.name, network.context.named(this.firstName), this.context);
    const egress = [this.firewall, ...nodeFirewalls].flatMap((firewall) => firewall.egress ?? []);
    return (
      machine: FleetMachine,
      { after, ...inputs }: Omit<ServerInputs, "serverGroup">,
    ): BootedMachine => {
      const all = { ...inputs, serverGroup, after: [guard, ...egress, ...after] };
      const parts = makeServer(machine, all, this.context);
      this.inventory.keep(parts.server, ...parts.attachments);
      made.push(parts.server, ...Object.values(machine.volumes));
      if (machine.ssh) this.keyed.push({ host: machine.ssh.host, server: parts.server });
      return { ...machine, ...parts };
    };
  }

  /**
   * Makes changes of SSH keys reach the running machines. Call it after they are built. A bastion passes its public
   * `host`.
   */
  keepKeys(host?: pulumi.Output<SshHost>): void {
    const holders = {
      keyring: this.args.login.keyring,
      servers: this.keyed.map((each) => ({ ...each, host: host ?? each.host })),
      removed: pulumi.output(this.removedNames()),
      reachable: this.reachable || host !== undefined,
      rules: this.sshRules,
      timeoutSeconds: this.args.group.readyTimeoutSeconds,
    };
    keepFleetKeys(this.name, holders, this.parent);
  }

  private async removedNames() {
    const own = (await this.inventory.removed()).filter(({ group }) => group === this.firstName);
    return pulumi.all(own.map(({ group, number }) => this.args.network.context.named(`${group}-${number}`)));
  }
}
