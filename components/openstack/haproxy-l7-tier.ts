import type * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { asOutput } from "../runtime/arguments";
import { checkedArguments } from "../runtime/declared-settings";
import type { IngressOutputs } from "../haproxy/ingress-setup";
import { ClusterLogin } from "../machines/cluster-login";
import type { SshHost } from "../model/ssh";
import { type SummaryInputs, summarizeIngress } from "../handoff/summary-inputs";
import { prefixOf } from "../model/group-rules";
import { balancerOf, INGRESS_GROUP, ingressShape } from "../haproxy/settings/ingress";
import { HEALTH_PATH, HEALTH_PORT, HTTP_PORT, HTTPS_PORT } from "../haproxy/ports";
import { tierProblems, trafficProblems } from "../haproxy/settings/rules";
import { sizeProblems } from "../haproxy/settings/server-rules";
import { image, PLAIN_GROUP } from "../model/node-group";
import type { Problem } from "../validation/problems";
import { instance, list, section } from "../validation/shapes";
import { type BalancedPort, Balancer } from "./octavia/balancer";
import { Bastion } from "./bastion";
import { ClusterNetwork } from "./cluster-network";
import type { Firewall } from "./network/firewall";
import { Fleet } from "./machines/fleet";
import type { OpenStackMachine } from "./machines/machine";
import type { FleetMachine } from "./machines/fleet-addresses";
import { asMembers, setUpIngress } from "./machines/ingress";
import { bootHaproxyMachines } from "./machines/haproxy-machines";
import { KubeApiLoadBalancer } from "./kube-api-load-balancer";
import { NodeGroup } from "./node-group";
import { requireServing } from "./octavia/pool-health";
import { PublicAddress } from "./network/public-address";
import { referenceProblems, takenName } from "./rules/references";
import { settingsShape } from "../settings/settings";
import { plain } from "../validation/inputs";
import { DECIDES_FIREWALL_RULES } from "../model/reasons";
import { describedBy } from "../validation/described";
import type { IngressArgs } from "../haproxy/settings/args";
import { addressOfExisting } from "./octavia/existing-balancer";

/** The arguments of `HaproxyL7Tier`. */
export interface HaproxyL7TierArgs extends IngressArgs {
  /** The network that the machines join. The network can't change later. */
  network: ClusterNetwork;
  /** The name or id of a Glance image with cloud-init. A change applies to machines made afterwards. */
  image: pulumi.Input<string>;
  /** The name or id of a flavor. A change resizes the machines, which restarts them. */
  flavor: pulumi.Input<string>;
  /**
   * The node groups that routes may name. Each admits the tier on the ports of its routes. By default there are
   * none.
   */
  groups?: NodeGroup[];
  /**
   * The API's load balancer, which gets ports 80 and 443 and can't change later. With `groups` it is
   * required, unless `loadBalancer` is `own` or `loadBalancerId` is set.
   */
  api?: KubeApiLoadBalancer;
  /**
   * The SSH keys of the machines, and the `machines` settings of machines made afterwards. By default the tier gets
   * a key of its own.
   */
  login?: ClusterLogin;
  /** The bastion through which changes are pushed. A change replaces nothing. By default there is none. */
  bastion?: Bastion;
  /**
   * Whether the public address of the tier's own balancer is protected from deletion. A change replaces nothing. The
   * default is false.
   */
  protect?: boolean;
}

// The rules ask for `flavor`, unless `nodeFlavors` covers every machine.
const schema = describedBy<HaproxyL7TierArgs, ".flavor is optional">()(
  section({
    ...ingressShape,
    image,
    network: instance(ClusterNetwork),
    groups: plain(list(instance(NodeGroup), 100), DECIDES_FIREWALL_RULES).default([]),
    api: instance(KubeApiLoadBalancer).optional(),
    login: instance(ClusterLogin).optional(),
    bastion: instance(Bastion).optional(),
    protect: settingsShape.protect,
  }),
);

type Arguments = z.output<typeof schema>;

function* problems(args: Arguments): Iterable<Problem> {
  const { network, api, bastion } = args;
  const groups = args.groups.map(({ groupName }) => groupName);
  yield* referenceProblems(args);
  if (network.context.declared.sections.ingress) yield takenName(["network"], "an ingress tier");
  if (api?.pair) {
    const fix =
      "with mode virtual-ip the API's machines serve the ingress; pass the routes to them as `ingress`";
    yield { path: ["api"], shownAs: "given", fix };
  }
  yield* trafficProblems(args, groups);
  yield* sizeProblems(
    args,
    Object.fromEntries(args.groups.map((each) => [each.groupName, each.nodes.length])),
  );
  yield* tierProblems(args, {
    backend: "openstack",
    isAlone: !api && groups.length === 0,
    prefix: prefixOf(network.context.settings),
    groups,
    hasSsh: bastion !== undefined || network.context.settings.directSsh,
    takenPorts: api?.balancer && [...api.balancer.ports.keys()],
  });
}

/** Octavia trusts a member again after two good checks, which takes 2 × (5 + 3) s at worst. */
const COMEBACK_SECONDS = 20;

/**
 * HAProxy machines behind an Octavia balancer, which route HTTP and TLS to node groups or to any other servers.
 * They admit the balancer by its subnet, so an amphora's failover changes nothing.
 */
export class HaproxyL7Tier extends pulumi.ComponentResource {
  /** Where clients connect: the balancer's public address if it has one, else its private one. */
  readonly address: pulumi.Output<string>;
  /** The security group of the tier's machines. Servers outside the node groups have to admit its `securityGroup`. */
  readonly firewall: Firewall;
  /** The HAProxy machines. */
  readonly machines: OpenStackMachine[];
  /** How SSH reaches each of the machines. */
  readonly sshHosts: pulumi.Output<SshHost>[];
  /** The Octavia balancer in front of the tier: the cluster's, or the tier's own. */
  readonly balancer: Balancer;
  /** The floating IP of the tier's own balancer. Absent unless this component made it. */
  readonly floatingIp?: openstack.networking.FloatingIp;
  /** The statistics page's password, and the CA of generated certificates. */
  readonly outputs: IngressOutputs;
  /** @internal */
  readonly network: ClusterNetwork;

  constructor(name: string, args: HaproxyL7TierArgs, opts?: pulumi.ComponentResourceOptions) {
    const settings = checkedArguments(`HaproxyL7Tier "${name}"`, schema, args, problems);
    const { network, bastion, api, loadBalancerId = "none", proxyProtocol } = settings;
    const summary: SummaryInputs = {
      cluster: network.context.settings.clusterName,
      groups: { [INGRESS_GROUP]: "balancer" },
      ...summarizeIngress(INGRESS_GROUP, settings),
    };
    super("kube-foundation:index:HaproxyL7Tier", name, summary, opts);

    network.context.declared.add({ ingress: settings });
    this.network = network;

    const remedy =
      "the address that clients know would be given up. Set it back, or remove the ingress first";
    const fixed = {
      "ingress.loadBalancer": { value: api ? balancerOf(settings) : "own", wayOut: remedy },
      "ingress.loadBalancerId": { value: loadBalancerId as string, wayOut: remedy },
      "ingress.proxyProtocol": {
        value: `${proxyProtocol}`,
        wayOut:
          "the balancer and HAProxy would disagree for a while. Set it back, or remove the ingress first",
      },
    };
    const login = settings.login ?? new ClusterLogin(`${name}-login`, {}, { parent: this });
    const group = { ...PLAIN_GROUP, ...settings };
    const fleet = new Fleet(
      name,
      { network, login, bastion, group, groupName: INGRESS_GROUP, role: "balancer", setting: "ingress" },
      this,
    );
    this.firewall = fleet.firewall;

    ({
      balancer: this.balancer,
      address: this.address,
      floatingIp: this.floatingIp,
    } = this.front(name, settings));
    const port = this.listen(settings, fleet);

    const front = { proxyProtocol: proxyProtocol && !this.balancer.isOvn };
    const ingress = setUpIngress(name, settings, { fleet, groups: settings.groups, front }, this);
    const planOf = ({ name, address }: FleetMachine) =>
      asOutput({ name, address, listeners: [], ingress: ingress.plan });
    const own = { fleet, planOf, fixed, what: "ingress machines", comebackSeconds: COMEBACK_SECONDS };
    this.machines = bootHaproxyMachines(name, { ...settings, ...own }, this);
    if (!settings.login) login.keyring.declarations.finish();
    this.sshHosts = this.machines.flatMap(({ ssh }) => (ssh ? [ssh.host] : []));
    this.outputs = ingress.outputs;
    const health = {
      cloud: network.context.cloud,
      port,
      machines: this.machines,
      timeoutSeconds: settings.readyTimeoutSeconds,
    };
    if (settings.updates === "replace") requireServing(health, this);
    this.registerOutputs({ address: this.address });
  }

  private front(name: string, { network, api, floatingIp, protect, ...own }: Arguments) {
    const purpose = "ingress";
    if (own.loadBalancerId) {
      const balancer = new Balancer(name, { network, purpose, existingId: own.loadBalancerId }, this);
      return { balancer, address: addressOfExisting(balancer.loadBalancer, this) };
    }
    if (balancerOf(own) === "cluster" && api?.balancer)
      return { balancer: api.balancer, address: api.address };

    const publicAddress =
      own.public === false
        ? undefined
        : new PublicAddress(name, { network, purpose, existing: floatingIp, protect }, this);
    const balancer = new Balancer(name, { network, purpose, publicAddress }, this);
    const address = balancer.publicAddress ?? balancer.privateAddress;
    return { balancer, address, floatingIp: publicAddress?.floatingIp };
  }

  /** Adds ports 80 and 443 to the balancer, and returns the one that is made last. */
  private listen({ allowedCidrs, proxyProtocol, balancerAddresses }: Arguments, fleet: Fleet): BalancedPort {
    const service = {
      allowedCidrs,
      members: asOutput(asMembers(fleet.machines)),
      hasSeveralMembers: true,
      firewalls: [this.firewall],
      check: { type: "HTTP", path: HEALTH_PATH, port: HEALTH_PORT } as const,
      proxyProtocol: proxyProtocol && !this.balancer.isOvn,
      amphorae: balancerAddresses,
    };
    const serve = (port: number) => this.balancer.serve({ ...service, port, targetPort: port }, this);
    serve(HTTP_PORT);
    return serve(HTTPS_PORT);
  }
}
