import * as pulumi from "@pulumi/pulumi";
import type { ClusterLogin } from "../machines/cluster-login";
import { Inventory } from "../machines/inventory/inventory";
import { firstNameOf } from "../machines/inventory/planned-run";
import { type Admission, controlPlaneAdmissions, nodeAdmissions, type Sender } from "../model/firewall";
import { PUBLIC_RESOLVERS } from "../model/network";
import { asOutput, refuse } from "../runtime/arguments";
import type { Settings } from "../settings/settings";
import { Project } from "./cloud/plugin";
import { Firewall } from "./firewall";
import { guardCluster } from "./guards";
import { builtMachines } from "./machines/built";
import { type MachineGroup, planGroups } from "./plan/groups";
import { ownLabels } from "./plan/labels";

export type StackitSettings = Settings & { stackit: NonNullable<Settings["stackit"]> };

interface Network {
  networkId: pulumi.Output<string>;
  cidr: pulumi.Input<string>;
  /** The address that the machines' calls to the outside come from. */
  publicIp: pulumi.Output<string | undefined>;
}

/** What all parts of a cluster on STACKIT share: the project, the guards, the network and its security groups. */
export class Site {
  readonly project: Project;
  readonly groups: MachineGroup[];
  readonly inventory: Inventory;
  /** The options for every resource in the cloud, which make the guard pass before anything changes. */
  readonly opts: { parent: pulumi.Resource; dependsOn: pulumi.Resource[] };
  readonly network: Network;
  private readonly ofGroups = new Map<string, Firewall>();
  /** The nodes' public addresses. A node that has one calls the balancers from it. */
  readonly nodesPublicAddresses: pulumi.Output<string>[] = [];
  private shared?: Record<"nodes" | "control-plane", Firewall>;

  constructor(
    readonly name: string,
    readonly settings: StackitSettings,
    readonly login: ClusterLogin,
    readonly parent: pulumi.Resource,
  ) {
    const { clusterName: cluster, distribution, discardDisks, stackit } = settings;
    this.project = new Project(stackit.projectId, stackit.region);
    this.groups = planGroups(settings);
    this.inventory = new Inventory(
      `${name}-inventory`,
      {
        ...{ cluster, distribution, discardDisks, rebuildsAtOnce: true },
        builtIn: (stored) => builtMachines(stored, cluster),
        // The provider does not tell whether a server runs.
        isRunning: async ({ boot }) => boot !== undefined,
      },
      parent,
    );
    for (const group of this.groups) this.inventory.add(group);
    this.inventory.declarations.finish();
    this.opts = { parent, dependsOn: [guardCluster(this)] };
    const { networkId } = settings.network.existing;
    this.network = networkId ? this.findNetwork(networkId) : this.makeNetwork();
  }

  /** The labels of a resource that belongs to the whole cluster. */
  get labels() {
    return ownLabels({ cluster: this.settings.clusterName });
  }

  /** A group's own security group. A rule may ask for it before the group's machines are declared. */
  firewallOf(group: MachineGroup): Firewall {
    const name = firstNameOf(group);
    const firewall = this.ofGroups.get(name) ?? this.firewall(`${this.name}-${name}`, name);
    this.ofGroups.set(name, firewall);
    return firewall;
  }

  private firewall(key: string, suffix: string): Firewall {
    return new Firewall(
      key,
      this.project,
      { name: `${this.settings.clusterName}-${suffix}`, labels: this.labels },
      this.opts,
    );
  }

  /** The security groups of all nodes, and of the control planes. An ingress tier that stands alone never asks for them. */
  get nodeFirewalls() {
    if (this.shared) return this.shared;
    const { network, distribution } = this.settings;
    const make = (members: string) => this.firewall(`${this.name}.${members}`, `all-${members}`);
    this.shared = { nodes: make("nodes"), "control-plane": make("control-plane") };
    this.open(this.shared.nodes, nodeAdmissions(network, distribution));
    this.open(this.shared["control-plane"], controlPlaneAdmissions(network, distribution));
    return this.shared;
  }

  open(firewall: Firewall, admissions: Admission[]): void {
    for (const { traffic, from } of admissions) firewall.allowFrom(traffic, this.senderOf(from));
  }

  private senderOf(from: Sender): Firewall | string {
    if (typeof from === "string") return this.nodeFirewalls[from];
    return "cidr" in from
      ? from.cidr
      : this.firewallOf(this.groups.find(({ name }) => name === from.group) as MachineGroup);
  }

  /** An address of the stack's own. Any update would take it off its balancer, so Pulumi is left nothing to update. */
  publicAddress(purpose: string, networkInterfaceId?: pulumi.Input<string>): pulumi.Output<string> {
    const inputs = { labels: { ...this.labels, ...ownLabels({ group: purpose }) }, networkInterfaceId };
    const ignoreChanges = networkInterfaceId ? [] : ["networkInterfaceId", "labels"];
    const opts = { ...this.opts, ignoreChanges, protect: this.settings.protect || undefined };
    return this.project.make("PublicIp", `${this.name}-${purpose}`, inputs, opts).ip;
  }

  private makeNetwork(): Network {
    const { cidr, nameservers = PUBLIC_RESOLVERS } = this.settings.network;
    const inputs = {
      name: this.settings.clusterName,
      ipv4Prefix: cidr,
      ipv4Nameservers: nameservers,
      routed: true,
      labels: this.labels,
    };
    const { networkId, publicIp } = this.project.make("Network", this.name, inputs, this.opts);
    return { networkId, cidr, publicIp };
  }

  private findNetwork(networkId: pulumi.Input<string>): Network {
    const found = this.project
      .lookUp<{ ipv4Prefixes: string[]; publicIp: string }>("getNetwork", { networkId }, this.parent)
      .apply(({ ipv4Prefixes: [cidr] = [], publicIp, error = "it has no IPv4 range" }) =>
        cidr
          ? { cidr, publicIp }
          : refuse(`network.existing.networkId names no usable network of the project: ${error}`),
      );
    return {
      networkId: found.apply(() => asOutput(networkId)) as pulumi.Output<string>,
      cidr: found.cidr,
      publicIp: found.publicIp,
    };
  }
}
