import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { checkedArguments } from "../runtime/declared-settings";
import {
  type Admission,
  controlPlaneAdmissions,
  type Destination,
  nodeAdmissions,
  nodeDestinations,
} from "../model/firewall";
import { podMtu } from "../model/mtu";
import { networkProblems, networkShape } from "../model/network";
import { openStackShape, providerProblems } from "../settings/openstack";
import type { Problem } from "../validation/problems";
import { settingsShape } from "../settings/settings";
import { instance, section } from "../validation/shapes";
import { Constellation } from "./constellation";
import { Firewall } from "./network/firewall";
import { outdatedSdkWarning } from "./cloud/sdk";
import { type Subnets, subnetsFor } from "./network/subnets";
import { ClusterContext } from "./cloud/cluster-context";
import { guardNetwork } from "./network/network-guard";
import { describedBy } from "../validation/described";
import type { ClusterArgs, DistributionName } from "../model/cluster-args";
import type { NetworkArgs } from "../model/network-args";
import type { OpenStackArgs } from "../settings/openstack-args";
import { DECIDES_FIREWALL_RULES } from "../model/reasons";
import { refuse } from "../runtime/arguments";
import { flag } from "../validation/fields";
import { plain } from "../validation/inputs";

/** The arguments of `ClusterNetwork`. No change here replaces a machine. */
export interface ClusterNetworkArgs extends ClusterArgs, NetworkArgs, OpenStackArgs {
  /** The cluster's `Constellation`. The distribution `constellation` requires it, and no other takes it. */
  constellation?: Constellation;
  /**
   * Whether node groups will join the network. Without them, as under an ingress tier that stands alone, the network
   * has no security groups for nodes. The default is true.
   */
  hasNodes?: boolean;
}

const schema = describedBy<ClusterNetworkArgs>()(
  section({
    ...networkShape,
    ...openStackShape,
    clusterName: settingsShape.clusterName,
    distribution: settingsShape.distribution,
    allowedCidrs: settingsShape.allowedCidrs,
    sshAllowedCidrs: settingsShape.sshAllowedCidrs,
    discardDisks: settingsShape.discardDisks,
    constellation: instance(Constellation).optional(),
    hasNodes: plain(flag, DECIDES_FIREWALL_RULES).default(true),
  }),
);

const WITHOUT_NODES = "This ClusterNetwork has no security groups for nodes: remove its argument hasNodes.";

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
  /** The prefix of every name in the cloud: `clusterName`, with Constellation's id if there is one. */
  readonly clusterName: pulumi.Output<string>;
  /** The distribution that the cluster is built for. */
  readonly distribution: DistributionName;
  /** The tags on the cluster's resources. */
  readonly tags: pulumi.Output<string[]>;
  /** The network and its two subnets. */
  readonly subnets: Subnets;
  /** The largest packet that a pod may send: the network's MTU, less what the pod network's tunnel takes. */
  readonly podMtu: pulumi.Output<number>;
  private readonly firewalls?: Record<"nodes" | "control-plane", Firewall>;
  /** @internal */
  readonly context: ClusterContext;
  /**
   * Checks that no other stack has the cluster's security groups, so this stack makes its own only afterwards.
   * @internal
   */
  readonly guard: pulumi.Resource;

  constructor(name: string, args: ClusterNetworkArgs, opts?: pulumi.ComponentResourceOptions) {
    const settings = checkedArguments(`ClusterNetwork "${name}"`, schema, args, problems);
    super("kube-foundation:index:ClusterNetwork", name, {}, opts);
    if (outdatedSdkWarning) void pulumi.log.warn(outdatedSdkWarning, this);

    const { distribution } = settings;
    const context = new ClusterContext(name, settings, this);
    this.context = context;
    this.distribution = distribution;
    this.clusterName = context.clusterName;
    this.tags = context.tags;

    this.guard = guardNetwork(`${name}-guard`, context, this);
    const children = { parent: this, dependsOn: [this.guard] };
    this.subnets = subnetsFor(settings, {
      name,
      clusterName: this.clusterName,
      tags: this.tags,
      namesSubnetAsNetwork: settings.constellation !== undefined,
      externalNetworkId: () => context.externalNetwork().id,
      opts: children,
    });
    this.podMtu = this.subnets.mtu.apply((mtu) => podMtu(mtu, distribution, settings.cni));

    const firewall = (members: string, egress: Destination[]) =>
      new Firewall(
        `${name}.${members}`,
        { name: context.named(`all-${members}`), tags: this.tags, egress },
        children,
      );
    if (settings.hasNodes) {
      this.firewalls = {
        nodes: firewall("nodes", nodeDestinations(distribution)),
        "control-plane": firewall("control-plane", []),
      };
      this.open(this.nodeFirewall, nodeAdmissions(settings, distribution));
      this.open(this.controlPlaneFirewall, controlPlaneAdmissions(settings, distribution));
    }

    this.registerOutputs({ networkId: this.subnets.networkId, subnetId: this.subnets.nodes.id });
  }

  /** The security group that every node is in. */
  get nodeFirewall(): Firewall {
    return this.firewalls?.nodes ?? refuse(WITHOUT_NODES);
  }

  /** The security group of the control planes and the bootstrap node. */
  get controlPlaneFirewall(): Firewall {
    return this.firewalls?.["control-plane"] ?? refuse(WITHOUT_NODES);
  }

  /**
   * The id of the network that gives floating IPs, if the router or the settings tell.
   * @internal
   */
  get externalNetworkId(): pulumi.Output<string | undefined> {
    const { context, subnets } = this;
    if (context.settings.externalNetwork) return context.externalNetwork().id;
    return pulumi.output(subnets.router?.externalNetworkId).apply((id) => id || undefined);
  }

  /**
   * Adds rules to a security group of the cluster.
   * @internal
   */
  open(firewall: Firewall, admissions: Admission[]): void {
    const groups = { nodes: this.nodeFirewall, "control-plane": this.controlPlaneFirewall };
    for (const { traffic, from } of admissions) {
      if (typeof from === "string") firewall.allowFrom(traffic, groups[from]);
      else if ("cidr" in from) firewall.allowFrom(traffic, from.cidr);
      else
        this.context.groupFirewalls.whenDeclared(from.group, (sender) => firewall.allowFrom(traffic, sender));
    }
  }
}
