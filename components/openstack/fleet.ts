import * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import { onceDeclared, settle } from "../core/arguments";
import type { KubeadmCluster } from "../core/kubeadm-cluster";
import type { ClusterLogin } from "../core/login";
import type { Turns } from "../core/turns";
import { untraced } from "../core/untraced";
import type { SshHost } from "../handoff/ssh";
import type { FixedValue, Machines, MachineState } from "../plan/changes";
import { addressPairsOf, ANYWHERE } from "../plan/firewall";
import { generationOf } from "../plan/nodes";
import { fixedAddress } from "../plan/subnet";
import { Readiness } from "../remote/readiness";
import { BOOTED } from "../remote/wait";
import type { FirstBoot } from "../render/first-boot";
import type { Later } from "../spec/later";
import { STACK_USER } from "../spec/machines";
import type { NodeGroupSettings } from "../spec/node-group";
import { tcp } from "../spec/traffic";
import type { ClusterNetwork } from "./cluster-network";
import { Firewall } from "./firewall";
import { flavorOf } from "./fleet-checks";
import { guardFleet } from "./fleet-guards";
import { makeServer, makeServerGroup, serverContext, type ServerContext, type ServerInputs } from "./server";

export interface FleetSettings extends Omit<
  NodeGroupSettings,
  "role" | "image" | "userData" | "cpus" | "memoryMiB"
> {
  image: Later<string>;
  /** Keep boot volumes when their servers are deleted. */
  keepBootVolume?: boolean;
  protectServers?: boolean;
  protectDisks?: boolean;
}

/** The settings of machines that have nothing special about them. */
export const PLAIN_FLEET = {
  dataDisks: {},
  generation: 1,
  nodeGenerations: {},
  nodeFlavors: {},
  readyTimeoutSeconds: 900,
  zones: [],
  antiAffinity: "soft",
  tags: [],
  metadata: {},
  securityGroups: [],
} satisfies Partial<FleetSettings>;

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
  single?: boolean;
  /** Where the group stands in the settings, for messages. */
  setting: string;
  group: FleetSettings;
  /** Kubernetes nodes also join these, and may use the network's address pairs. */
  nodeFirewalls?: Firewall[];
  /** The account to log in to, or `null` for machines without SSH. Default: the stack's own. */
  sshUser?: string | null;
}

export interface Machine {
  number: number;
  /** Its resources' name in the state. */
  key: string;
  name: pulumi.Output<string>;
  /** Owns the address, and outlives the server. */
  port: openstack.networking.Port;
  address: pulumi.Output<string>;
  /** Absent on machines without SSH. */
  ssh?: { host: pulumi.Output<SshHost>; firstBoot: pulumi.Output<FirstBoot> };
}

export type BootedMachine = Machine & ReturnType<typeof makeServer> & { ready?: Readiness };

interface BootArgs {
  userData: (machine: Machine) => pulumi.Input<string> | undefined;
  /** As large as the largest machine's user data, but known in a first preview. */
  sampleUserData: pulumi.Input<string | undefined>;
  /** Makes the machines go down one at a time. */
  turns?: Turns;
  /** Succeeds on a machine once it is back. Default: cloud-init has finished. */
  readyCommand?: string;
  /** Makes nodes of the machines, and control planes of those that take turns. */
  kubernetes?: KubeadmCluster;
  /** Firewall rules that a machine needs for as long as its server exists. */
  rulesOf?: (machine: Machine) => pulumi.Resource[];
  /** Further settings that can't change. */
  fixed?: Record<string, FixedValue>;
}

const incarnationOf = ({ id, flavorId }: BootedMachine["server"]) => pulumi.interpolate`${id} ${flavorId}`;

/**
 * Numbered machines that are alike: the part that node groups, the bastion and the ingress tier share.
 * The constructor makes their addresses and keys, so that user data can hold them, and `boot` the servers.
 */
export class Fleet {
  readonly firewall: Firewall;
  readonly machines: Machine[];
  /** Whether the stack can log in to the machines. */
  readonly reachable: boolean;
  /** What must exist before it can. */
  readonly sshRules: pulumi.Resource[];
  private readonly context: ServerContext;

  constructor(
    private readonly name: string,
    private readonly args: FleetArgs,
    private readonly parent: pulumi.Resource,
  ) {
    const { network, group, groupName, bastion, nodeFirewalls, sshUser } = args;
    this.context = serverContext(network, group, parent);
    this.firewall = new Firewall(
      name,
      { name: network.named(groupName), tags: this.context.tags, egress: nodeFirewalls ? [] : ANYWHERE },
      { parent },
    );

    const { directSsh, allowedCidrs } = network.settings;
    const senders =
      sshUser === null ? [] : [...(bastion ? [bastion.firewall] : []), ...(directSsh ? allowedCidrs : [])];
    this.sshRules = senders.map((from) => this.firewall.admit(tcp(22), from));
    this.reachable = sshUser !== null && (directSsh || bastion !== undefined);

    const securityGroupIds = this.securityGroupIds();
    this.machines = untraced(() => group.nodes.map((number) => this.prepare(number, securityGroupIds)));
  }

  boot({
    userData,
    sampleUserData,
    turns,
    readyCommand = BOOTED,
    kubernetes,
    rulesOf = () => [],
    fixed,
  }: BootArgs): BootedMachine[] {
    const { group } = this.args;
    const withServer = this.builder(sampleUserData, fixed);
    turns?.enrol(this.statesInCloud(), this.reachable);

    const booted: BootedMachine[] = [];
    for (const machine of this.machines) {
      const build = (after: pulumi.Resource[]) => {
        const first = [...(kubernetes ? [kubernetes.roster] : []), ...rulesOf(machine)];
        const made = withServer(machine, { userData: userData(machine), after: [...first, ...after] });
        const ready = turns && this.readiness(made, readyCommand);
        booted.push({ ...made, ready });
        const member = kubernetes ? this.admit(kubernetes, made, Boolean(turns)) : [];
        return ready ? [ready, ...member] : [made.server, ...made.attachments];
      };
      // Servers made side by side race in Nova's scheduler, which hard anti-affinity turns into errors.
      if (turns) turns.take(build);
      else build(group.antiAffinity === "hard" ? booted.slice(-1).map(({ server }) => server) : []);
    }
    return booted;
  }

  /** Instead of `boot`, for machines that wait for one another in a way of their own. Gives what builds one. */
  builder(sampleUserData: BootArgs["sampleUserData"], fixed: BootArgs["fixed"]) {
    const { network, groupName, nodeFirewalls = [] } = this.args;
    const made: pulumi.Resource[] = [];
    const built = onceDeclared(() => made);
    const guard = guardFleet(
      this.name,
      { ...this.args, machines: this.statesInCloud(), sampleUserData, fixed, built },
      this.parent,
    );
    const serverGroup = makeServerGroup(this.name, network.named(groupName), this.context);
    const egress = [this.firewall, ...nodeFirewalls].flatMap((firewall) => firewall.egress ?? []);
    return (machine: Machine, { after, ...inputs }: Omit<ServerInputs, "serverGroup">): BootedMachine => {
      const all = { ...inputs, serverGroup, after: [guard, ...egress, ...after] };
      const parts = untraced(() => makeServer(machine, all, this.context));
      made.push(parts.server, ...Object.values(parts.volumes));
      return { ...machine, ...parts };
    };
  }

  private securityGroupIds(): pulumi.Output<string[]> {
    const { network, group, setting, nodeFirewalls = [] } = this.args;
    const ours = [this.firewall, ...nodeFirewalls].map(({ securityGroup }) => securityGroup.id);
    const theirs = group.securityGroups.map((given) =>
      settle(given).apply((name) => network.cloud.securityGroupId(`${setting}.securityGroups`, name)),
    );
    return pulumi.all([...ours, ...theirs]).apply((ids) => [...new Set(ids)].sort());
  }

  private prepare(number: number, securityGroupIds: pulumi.Output<string[]>): Machine {
    const {
      network,
      login,
      bastion,
      group,
      groupName,
      single,
      nodeFirewalls,
      sshUser = STACK_USER,
    } = this.args;
    const { podCidr, addressPairs } = network.settings;
    const suffix = single ? "" : `-${number}`;
    const key = this.name + suffix;
    const name = network.named(groupName + suffix);
    const ipAddress = group.firstAddress && fixedAddress(group.firstAddress, number);
    const ownsPairs = nodeFirewalls && (podCidr || addressPairs.length > 0);
    const pairs = ownsPairs ? addressPairsOf(network.settings) : undefined;

    const port = new openstack.networking.Port(
      key,
      {
        name,
        networkId: network.subnets.networkId,
        fixedIps: [{ subnetId: network.subnets.nodes.id, ipAddress }],
        securityGroupIds,
        allowedAddressPairs: pairs?.map((pair) => ({ ipAddress: pair })),
        tags: this.context.tags,
      },
      {
        parent: this.parent,
        dependsOn: network.verdict,
        // With none declared, the pairs belong to whoever added them, such as a controller in the cluster.
        ignoreChanges: pairs ? [] : ["allowedAddressPairs"],
      },
    );
    const address = port.allFixedIps.apply((all) => `${all.find((each) => each.includes("."))}`);
    if (sshUser === null) return { number, key, name, port, address };

    const { hostKey, firstBoot } = login.admit(key, name, this.parent);
    const host = settle({ name, address, user: sshUser, hostKey, via: bastion?.sshHost });
    return { number, key, name, port, address, ssh: { host, firstBoot } };
  }

  states(): Machines {
    const { group } = this.args;
    const state = (number: number) => ({
      generation: generationOf(group, number),
      size: flavorOf(group, number),
    });
    return Object.fromEntries(this.machines.map(({ key, number }) => [key, state(number)]));
  }

  /** The same, with the id that each flavor has today. */
  statesInCloud(): Record<string, Promise<MachineState>> {
    const withId = async (state: MachineState) => ({
      ...state,
      flavorId: (await this.args.network.cloud.flavor(state.size))?.id,
    });
    return Object.fromEntries(Object.entries(this.states()).map(([key, state]) => [key, withId(state)]));
  }

  private admit(kubernetes: KubeadmCluster, machine: BootedMachine, isControlPlane: boolean) {
    const { number, ssh, server, attachments } = machine;
    if (!ssh) return [];
    const node = {
      key: `${this.args.groupName}-${number}`,
      isControlPlane,
      generation: generationOf(this.args.group, number),
      host: ssh.host,
      machineId: server.id,
      incarnation: incarnationOf(server),
      after: [server, ...attachments, ...this.sshRules],
    };
    return [untraced(() => kubernetes.admit(node))];
  }

  private readiness(
    { key, ssh, server, attachments }: BootedMachine,
    command: string,
  ): Readiness | undefined {
    if (!ssh || !this.reachable) return undefined;
    const inputs = {
      host: ssh.host,
      privateKey: this.args.login.privateKey,
      incarnation: incarnationOf(server),
      command,
      timeoutSeconds: this.args.group.readyTimeoutSeconds,
    };
    return new Readiness(key, inputs, { parent: this.parent, dependsOn: [...attachments, ...this.sshRules] });
  }
}
