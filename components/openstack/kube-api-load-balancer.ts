import type * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { asOutput } from "../runtime/arguments";
import { checkedArguments } from "../runtime/declared-settings";
import { type SummaryInputs, summarizePorts } from "../handoff/summary-inputs";
import { type PortSettings, type ServedPort, servedPorts } from "../model/ports";
import { cidrs, EVERYONE } from "../validation/addresses";
import { apiShape } from "../model/api";
import { adoptionProblems, apiProblems, octaviaProblems } from "../model/api-rules";
import { distributions } from "../model/distributions";
import type { Problem } from "../validation/problems";
import { instance, list, section } from "../validation/shapes";
import { tcp } from "../model/traffic";
import { Balancer, clientsOf } from "./octavia/balancer";
import { ClusterNetwork } from "./cluster-network";
import { type Node, NodeGroup } from "./node-group";
import { PublicAddress } from "./network/public-address";
import { referenceProblems } from "./rules/references";
import { settingsShape } from "../settings/settings";
import { mapInput, plain } from "../validation/inputs";
import { DECIDES_FIREWALL_RULES } from "../model/reasons";
import { describedBy } from "../validation/described";
import type { ApiArgs } from "../model/api-args";

/** The arguments of `KubeApiLoadBalancer`. No change here replaces a machine. */
export interface KubeApiLoadBalancerArgs extends ApiArgs {
  /** The network that the balancer joins. The network can't change later. */
  network: ClusterNetwork;
  /**
   * The cluster's node groups, among which each port finds the nodes that serve it. By default there are none, and
   * `members` alone serve the API.
   */
  groups?: NodeGroup[];
  /**
   * The ranges that may reach the API, beside the cluster itself. A change is made in place. The default is the
   * network's `allowedCidrs`.
   */
  allowedCidrs?: string[];
  /** Whether the public address is protected from deletion. The default is false. */
  protect?: boolean;
}

const schema = describedBy<KubeApiLoadBalancerArgs>()(
  section({
    ...apiShape,
    network: instance(ClusterNetwork),
    groups: plain(list(instance(NodeGroup), 100), DECIDES_FIREWALL_RULES).default([]),
    allowedCidrs: plain(cidrs, DECIDES_FIREWALL_RULES).optional(),
    protect: settingsShape.protect,
  }),
);

type Arguments = z.output<typeof schema>;

function portSettings(api: Arguments): PortSettings {
  const { distribution, constellation, allowedCidrs } = api.network.context.settings;
  const nodeGroups = Object.fromEntries(
    api.groups.map(({ groupName, role, nodes }) => [
      groupName,
      { role, nodes: nodes.map(({ number }) => number) },
    ]),
  );
  return { api, distribution, constellation, nodeGroups, allowedCidrs: api.allowedCidrs ?? allowedCidrs };
}

function* problems(args: Arguments): Iterable<Problem> {
  const settings = portSettings(args);
  yield* referenceProblems(args);
  yield* apiProblems(settings);
  yield* octaviaProblems(settings, args.network.context.settings.loadBalancerProvider);
  yield* adoptionProblems(settings, Boolean(args.network.context.settings.existing.subnetId));
  if (!servedPorts(settings).some(({ ofControlPlane }) => ofControlPlane)) {
    const fix = "pass a group with control-plane nodes, or the API servers' addresses as members";
    yield { path: ["groups"], fix, restsOn: [["members"]] };
  }
}

const CHECK_TYPES = { readyz: "HTTPS", tls: "TLS-HELLO", tcp: "TCP" } as const;

function checkOf({ healthCheck }: ServedPort) {
  return {
    type: mapInput(healthCheck, (name) => CHECK_TYPES[name]),
    path: mapInput(healthCheck, (name) => (name === "readyz" ? "/readyz" : undefined)),
  };
}

/**
 * The way to the Kubernetes API: an Octavia balancer with the distribution's ports, and a floating IP.
 * With `mode: floating-ip` there is no balancer, and the address leads to the first control plane.
 */
export class KubeApiLoadBalancer extends pulumi.ComponentResource {
  /** The API's address for the nodes. */
  readonly privateAddress: pulumi.Output<string>;
  /** The API's floating IP address. Absent with `public: false`. */
  readonly publicAddress?: pulumi.Output<string>;
  /** The public address if there is one, else the private one. */
  readonly address: pulumi.Output<string>;
  /**
   * Whether the nodes can call `address`. False if it is public and the address of the nodes' router, which must be
   * admitted, is not known.
   */
  readonly nodesReachAddress: boolean;
  /** The same as `address` if the distribution has ingress ports of its own, and otherwise absent. */
  readonly ingressAddress?: pulumi.Output<string>;
  /** The Octavia balancer. Absent with `mode: floating-ip`. */
  readonly balancer?: Balancer;
  /** The floating IP's resource. Absent unless this component made it. */
  readonly floatingIp?: openstack.networking.FloatingIp;
  /** @internal */
  readonly names?: pulumi.Input<string[]>;
  /** @internal */
  readonly network: ClusterNetwork;

  constructor(name: string, args: KubeApiLoadBalancerArgs, opts?: pulumi.ComponentResourceOptions) {
    const settings = checkedArguments(`KubeApiLoadBalancer "${name}"`, schema, args, problems);
    const { network, mode, flavorId, zone, adopt, floatingIp, protect } = settings;
    const plan = portSettings(settings);
    const ports = servedPorts(plan);
    const { clusterName: cluster, allowUncheckedFloatingIp } = network.context.settings;
    const summary: SummaryInputs = {
      cluster,
      ports: summarizePorts(ports),
      ...(allowUncheckedFloatingIp && { allowUncheckedFloatingIp }),
    };
    super("kube-foundation:index:KubeApiLoadBalancer", name, summary, opts);

    network.context.declared.add({ api: settings, allowedCidrs: plan.allowedCidrs });
    this.network = network;

    const remedy = "the API would get another private address, which the nodes know. Set it back";
    const fixed = { "api.mode": { value: mode, wayOut: remedy } };
    network.context.guard(`${name}-guard`, { fixed, passed: network.context.passed() }, this);
    if (plan.allowedCidrs.length === 0) {
      const fix = "To open it, list your own ranges, as in `allowedCidrs: [198.51.100.0/24]`.";
      void pulumi.log.warn(`Nobody outside the cluster can reach the API or SSH. ${fix}`, this);
    }

    const publicAddress = settings.public
      ? new PublicAddress(
          name,
          { network, purpose: "api", existing: floatingIp, heldBy: adopt?.loadBalancerId, protect },
          this,
        )
      : undefined;
    if (mode === "floating-ip" && publicAddress) {
      const first = this.openFirstControlPlane(settings, ports, publicAddress);
      this.privateAddress = first.address;
      this.publicAddress = publicAddress.pointAt(first.port.id);
    } else {
      const own = { network, purpose: "api", flavorId, zone, adopt, publicAddress };
      this.balancer = new Balancer(name, own, this);
      for (const port of ports) this.serve(this.balancer, settings, port);
      this.privateAddress = this.balancer.privateAddress;
      this.publicAddress = this.balancer.publicAddress;
    }

    network.context.apiAddress = publicAddress?.address ?? this.privateAddress;
    this.names = settings.names;
    this.floatingIp = publicAddress?.floatingIp;
    this.nodesReachAddress =
      !publicAddress || network.subnets.routerRange !== undefined || plan.allowedCidrs.includes(EVERYONE);
    this.address = this.publicAddress ?? this.privateAddress;
    this.ingressAddress =
      distributions[network.distribution].ingressPorts.length > 0 ? this.address : undefined;
    // A policy on the whole stack sees a component's outputs, and not its inputs.
    this.registerOutputs({
      privateAddress: this.privateAddress,
      publicAddress: this.publicAddress,
      ports: summary.ports,
    });
  }

  private serve(
    balancer: Balancer,
    { groups, members, monitor, balancingMethod }: Arguments,
    port: ServedPort,
  ): void {
    const serving = groups.filter(({ groupName }) => port.groups.includes(groupName));
    const nodes = serving.flatMap((group) => group.nodes).map(({ name, address }) => ({ name, address }));
    const others = port.ofControlPlane ? members : undefined;
    const all = asOutput({ nodes, others }).apply(({ nodes, others = [] }) => {
      const byAddress = [...others.map((address) => ({ name: address, address })), ...nodes];
      const distinct = new Map(byAddress.map((member) => [member.address, member]));
      return [...distinct.values()].sort((one, other) => one.name.localeCompare(other.name, "en"));
    });
    const firewalls = serving.map((group) => group.firewall);
    const hasSeveralMembers = nodes.length > 1 || others !== undefined;
    balancer.serve(
      { ...port, members: all, hasSeveralMembers, firewalls, check: checkOf(port), monitor, balancingMethod },
      this,
    );
  }

  private openFirstControlPlane(
    { network, groups }: Arguments,
    ports: ServedPort[],
    address: PublicAddress,
  ): Node {
    const [group] = groups.filter(({ role, nodes }) => role === "control-plane" && nodes.length > 0) as [
      NodeGroup,
    ];
    for (const port of ports) {
      // The node that holds the address sends from it, also when it calls itself there.
      for (const from of [...clientsOf(network, port), address.range])
        group.firewall.allowFrom(tcp(port.port), from);
    }
    return group.nodes[0] as Node;
  }
}
