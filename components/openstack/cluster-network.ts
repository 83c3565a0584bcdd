import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { asOutput, checked, onceDeclared } from "../runtime/arguments";
import { Guard } from "../runtime/guard";
import { Inventory } from "../machines/inventory/inventory";
import { storedResources } from "../runtime/stack-state";
import { Turns } from "../machines/rollout";
import {
  type Admission,
  controlPlaneAdmissions,
  type Destination,
  nodeAdmissions,
  nodeDestinations,
} from "../model/firewall";
import { firstNameOf, type WantedGroup } from "../machines/inventory/planned-run";
import { podMtu } from "../model/mtu";
import type { DistributionName } from "../model/distributions";
import { prefixOf } from "../model/group-rules";
import { networkProblems, networkShape } from "../model/network";
import { openStackShape, providerProblems } from "../settings/openstack";
import type { Problem } from "../validation/problems";
import { settingsShape } from "../settings/settings";
import { instance, section } from "../validation/shapes";
import { builtMachines } from "./machines/built";
import { Cloud } from "./cloud/cloud";
import { Constellation } from "./constellation";
import { Firewall } from "./network/firewall";
import { outdatedSdkWarning } from "./cloud/sdk";
import { type Subnets, subnetsFor } from "./network/subnets";

const schema = section({
  ...networkShape,
  ...openStackShape,
  /** The prefix of every name in the cloud. It can't change. */
  clusterName: settingsShape.clusterName,
  /** Picks firewall rules, balancer ports and the boot format. It can't change. Default: `kubeadm`. */
  distribution: settingsShape.distribution,
  /** Who may reach the API and SSH from outside. Changed in place. Default: nobody. */
  allowedCidrs: settingsShape.allowedCidrs,
  /** The disks that an `up` may delete, as `<group>.<disk>` or `<group>-<number>.<disk>`. Default: none. */
  discardDisks: settingsShape.discardDisks,
  /** Required for that distribution, and only for it. */
  constellation: instance(Constellation).optional(),
});

export type ClusterNetworkArgs = z.input<typeof schema>;
type Arguments = z.output<typeof schema>;

function* problems(args: Arguments): Iterable<Problem> {
  yield* networkProblems(args, "openstack");
  yield* providerProblems(args);
  if ((args.distribution === "constellation") !== Boolean(args.constellation)) {
    const fix = "pass a Constellation exactly when distribution is constellation";
    yield { path: ["constellation"], fix, restsOn: [["distribution"]] };
  }
}

/**
 * A network with a subnet for the nodes and one for the balancers, a router, and the security groups that all
 * nodes share. The other components take from it what holds for the whole cluster.
 */
export class ClusterNetwork extends pulumi.ComponentResource {
  readonly settings: Arguments;
  /** The prefix of every name in the cloud: `clusterName`, with Constellation's id if there is one. */
  readonly clusterName: pulumi.Output<string>;
  readonly distribution: DistributionName;
  readonly tags: pulumi.Output<string[]>;
  readonly subnets: Subnets;
  readonly podMtu: pulumi.Output<number>;
  /** On every node. */
  readonly nodeFirewall: Firewall;
  /** On the control plane and the bootstrap node. */
  readonly controlPlaneFirewall: Firewall;
  /** Exists once every guard of the cluster has passed, those of components that are made later included. */
  readonly verdict: pulumi.Resource;
  readonly cloud = new Cloud(this);
  private readonly inventory: Inventory;
  /** The first name of each component's group of machines. */
  private readonly fleets = new Map<string, string>();
  private readonly guards: Guard[] = [];
  private turns?: Turns;

  constructor(
    private readonly name: string,
    args: ClusterNetworkArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const settings = checked(`ClusterNetwork "${name}"`, schema, args, problems);
    super("kube-foundation:index:ClusterNetwork", name, {}, opts);
    const { clusterName, constellation, distribution, discardDisks, tags } = settings;

    if (outdatedSdkWarning) void pulumi.log.warn(outdatedSdkWarning, this);
    this.settings = settings;
    this.distribution = distribution;
    this.clusterName = constellation
      ? pulumi.interpolate`${clusterName}-${constellation.uid}`
      : asOutput(clusterName);
    this.tags = constellation?.uid.apply((uid) => [...tags, `constellation-uid-${uid}`]) ?? asOutput(tags);

    this.inventory = new Inventory(
      `${name}-inventory`,
      {
        cluster: clusterName,
        distribution,
        discardDisks,
        projectId: () => this.cloud.projectId(),
        builtIn: (stored) => builtMachines(stored, clusterName, this.fleets),
        isRunning: async ({ boot }) => boot !== undefined && this.cloud.isRunning(boot.id),
        rebuildsAtOnce: true,
      },
      this,
    );

    const guards = onceDeclared(() => [...this.guards, ...(this.turns ? [this.turns.guard] : [])]);
    this.verdict = new Guard(`${name}-verdict`, {}, { parent: this, dependsOn: guards });

    const ownGuard = { fixed: this.fixedValues(), ifNew: this.takenNames(), passed: this.inventory.passed() };
    const children = { parent: this, dependsOn: [this.guard(`${name}-guard`, ownGuard, this)] };
    this.subnets = subnetsFor(settings, {
      name,
      clusterName: this.clusterName,
      tags: this.tags,
      externalNetworkId: () => this.externalNetwork().id,
      opts: children,
    });
    this.podMtu = this.subnets.mtu.apply((mtu) => podMtu(mtu, distribution, settings.cni));

    const firewall = (members: string, egress: Destination[]) =>
      new Firewall(
        `${name}.${members}`,
        { name: this.named(`all-${members}`), tags: this.tags, egress },
        children,
      );
    this.nodeFirewall = firewall("nodes", nodeDestinations(distribution));
    this.controlPlaneFirewall = firewall("control-plane", []);
    this.open(this.nodeFirewall, nodeAdmissions(settings, distribution));
    this.open(this.controlPlaneFirewall, controlPlaneAdmissions(settings, distribution));

    this.registerOutputs({ networkId: this.subnets.networkId, subnetId: this.subnets.nodes.id });
  }

  /** A name in the cloud. */
  named(suffix: string): pulumi.Output<string> {
    return this.clusterName.apply((prefix) => `${prefix}-${suffix}`);
  }

  /** Looked up only when something needs it, as a private cluster on an existing subnet does not. */
  externalNetwork() {
    return asOutput(this.settings.externalNetwork).apply((given) => this.cloud.externalNetwork(given));
  }

  /** Makes a guard that every machine and balancer of the cluster waits for. */
  guard(name: string, args: ConstructorParameters<typeof Guard>[1], parent: pulumi.Resource): Guard {
    const guard = new Guard(name, args, { parent });
    this.guards.push(guard);
    return guard;
  }

  /** Counts the machines of the component `name` among the cluster's. */
  enrol(name: string, group: WantedGroup): Inventory {
    this.inventory.enrol(group);
    this.fleets.set(name, firstNameOf(group));
    return this.inventory;
  }

  /** The control planes take turns, whichever groups they are in. */
  controlPlaneTurns(): Turns {
    return (this.turns ??= new Turns(`${this.name}-control-plane`, "control planes", this));
  }

  /** Adds rules to a security group of the cluster. */
  open(firewall: Firewall, admissions: Admission[]): void {
    const groups = { nodes: this.nodeFirewall, "control-plane": this.controlPlaneFirewall };
    for (const { traffic, from } of admissions) {
      firewall.admit(traffic, typeof from === "string" ? groups[from] : from.cidr);
    }
  }

  /** OpenStack allows a name twice, but people, DNS and `recover` go by names. */
  private async takenNames(): Promise<string[]> {
    const { clusterName, constellation } = this.settings;
    const isNew = !(await storedResources()).some(({ name }) => name === `${this.name}-guard`);
    const group = `${clusterName}-all-nodes`;
    if (!isNew || constellation || !(await this.cloud.hasSecurityGroup(group))) return [];
    return [
      `clusterName "${clusterName}" is taken: this project has a security group ${group}, which this stack did ` +
        "not make. Give this stack another clusterName. If the cluster is this stack's own, bring its state " +
        "back with `pulumi stack import`",
    ];
  }

  private fixedValues() {
    const { existing, cidr, loadBalancerCidr } = this.settings;
    const fixed = (value: pulumi.Input<string>, consequence: string) => ({
      value,
      wayOut: `${consequence}. Set it back, or build a new stack beside this one`,
    });
    const rewiring = "every machine would be rebuilt on another network";
    // Beside an existing subnet, the router only tells which outside address to admit.
    const router = existing.subnetId ? [] : (["routerId"] as const);
    const ids = (["networkId", "subnetId", "loadBalancerSubnetId", ...router] as const).map((key) => [
      `network.existing.${key}`,
      fixed(asOutput(existing[key] ?? "none"), rewiring),
    ]);
    return {
      clusterName: fixed(prefixOf(this.settings), "running nodes would keep their old host names"),
      ...Object.fromEntries(ids),
      ...(!existing.subnetId && {
        "network.cidr": fixed(cidr, rewiring),
        "network.loadBalancerCidr": fixed(loadBalancerCidr, "the API would get another private address"),
      }),
      ...(!existing.subnetId &&
        !existing.routerId && {
          "openstack.externalNetwork": fixed(
            this.externalNetwork().apply(({ name, id }) => name || id),
            "the public addresses would be lost",
          ),
        }),
    };
  }
}
