import type * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { asOutput } from "../runtime/arguments";
import { checkedArguments } from "../runtime/declared-settings";
import { type SummaryInputs, summarizeIngress, summarizePorts } from "../handoff/summary-inputs";
import { type PortSettings, type ServedPort, servedPorts } from "../model/ports";
import { cidrs, EVERYONE } from "../validation/addresses";
import { apiShape, BALANCER_GROUP } from "../model/api";
import { apiProblems, ONLY_FOR_THE_PAIR } from "../model/api-rules";
import { adoptionProblems, modeProblems } from "./rules/api-rules";
import { distributions } from "../model/distributions";
import { type Problem, under } from "../validation/problems";
import { instance, list, section } from "../validation/shapes";
import { tcp } from "../model/traffic";
import { Balancer } from "./octavia/balancer";
import { Bastion } from "./bastion";
import { ClusterLogin } from "../machines/cluster-login";
import { clientsOf } from "./network/clients";
import { type ApiService, HaproxyPair } from "./machines/haproxy-pair";
import { asMembers } from "./machines/ingress";
import type { IngressArgs } from "../haproxy/settings/args";
import { trafficProblems } from "../haproxy/settings/rules";
import { ClusterNetwork } from "./cluster-network";
import { type Node, NodeGroup } from "./node-group";
import { PublicAddress } from "./network/public-address";
import { referenceProblems } from "./rules/references";
import { settingsShape } from "../settings/settings";
import { mapInput, plain } from "../validation/inputs";
import { DECIDES_FIREWALL_RULES } from "../model/reasons";
import { describedBy } from "../validation/described";
import type { ApiArgs } from "../model/api-args";

/** The arguments of `KubeApiLoadBalancer`. No change here replaces a node. */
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
  /** The SSH keys and `machines` settings of the two HAProxy machines. The mode `virtual-ip` requires it, and no other takes it. */
  login?: ClusterLogin;
  /** With `virtual-ip`: the bastion through which changes are pushed. A change replaces nothing. By default there is none. */
  bastion?: Bastion;
  /** With `virtual-ip`: the routes that the two machines serve beside the API. No change replaces a machine. By default there are none. */
  ingress?: IngressArgs;
}

const schema = describedBy<KubeApiLoadBalancerArgs>()(
  section({
    ...apiShape,
    network: instance(ClusterNetwork),
    groups: plain(list(instance(NodeGroup), 100), DECIDES_FIREWALL_RULES).default([]),
    allowedCidrs: plain(cidrs, DECIDES_FIREWALL_RULES).optional(),
    protect: settingsShape.protect,
    login: instance(ClusterLogin).optional(),
    bastion: instance(Bastion).optional(),
    ingress: settingsShape.ingress,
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
  const { ingress, ...references } = args;
  yield* referenceProblems(references);
  yield* pairProblems(args);
  if (ingress) yield* under(["ingress"], trafficProblems(ingress, Object.keys(settings.nodeGroups)));
  yield* apiProblems(settings);
  yield* modeProblems(settings, args.network.context.settings.loadBalancerProvider);
  yield* adoptionProblems(settings, Boolean(args.network.context.settings.existing.subnetId));
  if (!servedPorts(settings).some(({ ofControlPlane }) => ofControlPlane)) {
    const fix = "pass a group with control-plane nodes, or the API servers' addresses as members";
    yield { path: ["groups"], fix, restsOn: [["members"]] };
  }
}

function* pairProblems(args: Arguments): Iterable<Problem> {
  if (args.mode === "virtual-ip") {
    for (const key of (["login", "image"] as const).filter((key) => !args[key]))
      yield { path: [key], fix: "the mode virtual-ip needs it for its two HAProxy machines" };
    return;
  }
  for (const key of (["login", "bastion", "ingress"] as const).filter((key) => args[key])) {
    yield { path: [key], shownAs: "given", fix: ONLY_FOR_THE_PAIR, restsOn: [["mode"]] };
  }
}

function summarize({ network, mode, ingress }: Arguments, ports: ServedPort[]): SummaryInputs {
  const { clusterName: cluster, allowUncheckedFloatingIp } = network.context.settings;
  const ofIngress = ingress && summarizeIngress(BALANCER_GROUP, ingress);
  return {
    cluster,
    ...(mode === "virtual-ip" && { groups: { [BALANCER_GROUP]: "balancer" } }),
    ...ofIngress,
    ports: [...summarizePorts(ports), ...(ofIngress?.ports ?? [])],
    ...(allowUncheckedFloatingIp && { allowUncheckedFloatingIp }),
  };
}

function serviceOn(
  port: ServedPort,
  { groups, members }: Arguments,
): ApiService & { hasSeveralMembers: boolean } {
  const serving = groups.filter(({ groupName }) => port.groups.includes(groupName));
  const nodes = asMembers(serving.flatMap((group) => group.nodes));
  const others = port.ofControlPlane ? members : undefined;
  const all = asOutput({ nodes, others }).apply(({ nodes, others = [] }) => {
    const byAddress = [...others.map((address) => ({ name: address, address })), ...nodes];
    const distinct = new Map(byAddress.map((member) => [member.address, member]));
    return [...distinct.values()].sort((one, other) => one.name.localeCompare(other.name, "en"));
  });
  const firewalls = serving.map((group) => group.firewall);
  return { ...port, members: all, firewalls, hasSeveralMembers: nodes.length > 1 || others !== undefined };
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
 * With `mode: virtual-ip` two HAProxy machines take Octavia's place. With `mode: floating-ip` there is no balancer, and
 * the address leads to the first control plane.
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
  /** The same as `address` if the distribution has ingress ports of its own or `ingress` is given, and otherwise absent. */
  readonly ingressAddress?: pulumi.Output<string>;
  /** The Octavia balancer. Absent in the other modes. */
  readonly balancer?: Balancer;
  /** The two HAProxy machines of `mode: virtual-ip`. Absent in the other modes. */
  readonly pair?: HaproxyPair;
  /** The floating IP's resource. Absent unless this component made it. */
  readonly floatingIp?: openstack.networking.FloatingIp;
  /** @internal */
  readonly names?: pulumi.Input<string[]>;
  /** @internal */
  readonly network: ClusterNetwork;

  constructor(name: string, args: KubeApiLoadBalancerArgs, opts?: pulumi.ComponentResourceOptions) {
    const settings = checkedArguments(`KubeApiLoadBalancer "${name}"`, schema, args, problems);
    const { network, mode, flavorId, zone, adopt, floatingIp, protect, login, ingress } = settings;
    const plan = portSettings(settings);
    const ports = servedPorts(plan);
    const summary = summarize(settings, ports);
    super("kube-foundation:index:KubeApiLoadBalancer", name, summary, opts);

    network.context.declared.add({
      api: settings,
      allowedCidrs: plan.allowedCidrs,
      ...(ingress && { ingress }),
    });
    this.network = network;

    const remedy = "the API would get another private address, which the nodes know. Set it back";
    const fixed = { "api.mode": { value: mode, wayOut: remedy } };
    network.context.guard(`${name}-guard`, { fixed, passed: network.context.passed() }, this);
    if (plan.allowedCidrs.length === 0) {
      const fix = "To open it, list your own ranges, as in `allowedCidrs: [198.51.100.0/24]`.";
      const closed = network.context.settings.sshAllowedCidrs?.length ? "the API" : "the API or SSH";
      void pulumi.log.warn(`Nobody outside the cluster can reach ${closed}. ${fix}`, this);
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
    } else if (mode === "virtual-ip" && login) {
      const services = ports.map((port) => serviceOn(port, settings));
      this.pair = new HaproxyPair(name, { ...settings, login, services }, this);
      this.privateAddress = this.pair.address;
      this.publicAddress = publicAddress?.pointAt(this.pair.port.id);
    } else {
      const own = { network, purpose: "api", flavorId, zone, adopt, publicAddress };
      this.balancer = new Balancer(name, own, this);
      const { monitor, balancingMethod } = settings;
      for (const port of ports)
        this.balancer.serve(
          { ...serviceOn(port, settings), check: checkOf(port), monitor, balancingMethod },
          this,
        );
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
      ingress || distributions[network.distribution].ingressPorts.length > 0 ? this.address : undefined;
    // A policy on the whole stack sees a component's outputs, and not its inputs.
    this.registerOutputs({
      privateAddress: this.privateAddress,
      publicAddress: this.publicAddress,
      ports: summary.ports,
      ...(this.pair && { mode }),
    });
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
