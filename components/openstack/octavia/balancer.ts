import * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import { refuse } from "../../runtime/arguments";
import { Guard } from "../../runtime/guard";
import { type Adoption, checkTiming, type MonitorSettings } from "../../model/api";
import type { BalancingMethod } from "../../model/api-args";
import { existingBalancer } from "./existing-balancer";
import { tcp } from "../../model/traffic";
import { healthyVip } from "./balancer-health";
import type { ClusterNetwork } from "../cluster-network";
import { type Audience, clientsOf } from "../network/clients";
import { cidrOf, type Firewall, hostRange, type Range } from "../network/firewall";
import { guardPublicOvnPort, OvnMonitors } from "./ovn";
import type { PublicAddress } from "../network/public-address";
import { type CheckedInput, fieldOf, mapInput } from "../../validation/inputs";

/** Octavia's default of 50 s would cut idle watches and `kubectl exec` sessions. */
const IDLE_TIMEOUT_MS = 4 * 60 * 60 * 1000;

const METHODS = {
  "round-robin": "ROUND_ROBIN",
  "least-connections": "LEAST_CONNECTIONS",
  "source-address": "SOURCE_IP",
};

/** @internal */
export interface Service extends Audience {
  port: number;
  targetPort: number;
  members: pulumi.Input<{ name: string; address: string }[]>;
  /** Whether one member could stand in for another. A first preview knows this before it knows `members`. */
  hasSeveralMembers: boolean;
  /** The members' security groups, which get the rules that let the balancer in. */
  firewalls: Firewall[];
  /** The health check. On OVN its type is always TCP. `port` defaults to `targetPort`. */
  check: {
    type: CheckedInput<"TCP" | "TLS-HELLO" | "HTTP" | "HTTPS">;
    path?: CheckedInput<string | undefined>;
    port?: number;
  };
  proxyProtocol: CheckedInput<boolean>;
  monitor?: CheckedInput<MonitorSettings>;
  balancingMethod?: CheckedInput<BalancingMethod>;
  /** The addresses that the amphorae call from. Default: their whole subnet. */
  amphorae?: string[];
}

interface BalancerArgs {
  network: ClusterNetwork;
  /** What the balancer is for, which is also its section in the settings. */
  purpose: string;
  flavorId?: pulumi.Input<string>;
  zone?: pulumi.Input<string>;
  adopt?: Adoption;
  /** The id of a balancer that the stack only adds its listeners to. */
  existingId?: pulumi.Input<string>;
  /** Absent for a private balancer. */
  publicAddress?: PublicAddress;
}

/** The resources behind one port. */
export interface BalancedPort {
  /** The listener on the port. */
  listener: openstack.loadbalancer.Listener;
  /** The listener's pool. */
  pool: openstack.loadbalancer.Pool;
  /** The pool's health monitor. */
  monitor: openstack.loadbalancer.Monitor;
  /** The pool's members, which are one resource. */
  members: openstack.loadbalancer.Members;
}

/** An Octavia balancer on the balancers' subnet, to which components add their ports. */
export class Balancer {
  /** The load balancer's resource. */
  readonly loadBalancer: openstack.loadbalancer.LoadBalancer;
  /** The resources behind each port, by the port's number. */
  readonly ports = new Map<number, BalancedPort>();
  /** Whether the provider is OVN. OVN is no proxy, so it has no timeouts, no allow-lists and only TCP checks. */
  readonly isOvn: boolean;
  /** The balancer's address in its subnet. If the balancer is in ERROR, the program stops before this resolves. */
  readonly privateAddress: pulumi.Output<string>;
  /** The floating IP address, which resolves once it leads to the balancer. Absent on a private balancer. */
  readonly publicAddress?: pulumi.Output<string>;
  private readonly ovnMonitors?: OvnMonitors;
  private lastChange: pulumi.Resource;

  /** @internal */
  constructor(
    private readonly name: string,
    private readonly args: BalancerArgs,
    parent: pulumi.Resource,
  ) {
    const { network, purpose, flavorId, zone, adopt, existingId, publicAddress } = args;
    const provider = network.context.settings.loadBalancerProvider;
    const fixed = (value: pulumi.Input<string> = "none") => ({
      value,
      wayOut: "the balancer would be rebuilt with another private address, which nodes know. Set it back",
    });
    const values = {
      "openstack.loadBalancerProvider": fixed(provider),
      [`${purpose}.flavorId`]: fixed(flavorId),
      [`${purpose}.zone`]: fixed(zone),
    };

    this.isOvn = provider === "ovn";
    this.loadBalancer = existingId
      ? existingBalancer(name, existingId, network, parent)
      : new openstack.loadbalancer.LoadBalancer(
          name,
          {
            name: network.context.named(purpose),
            vipSubnetId: network.subnets.balancers.id,
            loadbalancerProvider: provider,
            flavorId,
            availabilityZone: zone,
            tags: network.tags,
          },
          {
            parent,
            dependsOn: network.context.guardsPassed,
            ignoreChanges: ["loadbalancerProvider", "flavorId", "availabilityZone"],
            deleteBeforeReplace: true,
            import: adopt?.loadBalancerId,
          },
        );
    const vip = healthyVip(network.context.cloud, this.loadBalancer);
    this.privateAddress = vip.address;
    // This guard comes after the balancer, so that a value that Octavia rejected is not stored and can still be
    // corrected.
    this.lastChange = new Guard(
      `${name}-balancer-guard`,
      { fixed: values },
      {
        parent,
        dependsOn: [
          this.loadBalancer,
          vip.apply(() => this.loadBalancer),
          ...network.subnets.balancerRouting,
          ...(existingId ? [network.context.guardsPassed] : []),
        ],
      },
    );
    this.publicAddress = publicAddress?.pointAt(vip.portId);
    if (this.isOvn) {
      const own = { context: network.context, balancerId: this.loadBalancer.id, after: this.lastChange };
      this.ovnMonitors = new OvnMonitors(name, { ...own, lastChild: () => this.lastChange }, parent);
      this.lastChange = this.ovnMonitors.cleared;
    }
  }

  /**
   * Adds a listener with its pool, monitor and members, and lets the balancer through the members' firewalls.
   * @internal
   */
  serve(service: Service, parent: pulumi.Resource): BalancedPort {
    const { isOvn } = this;
    const { network, purpose, adopt, publicAddress } = this.args;
    const { port, targetPort } = service;
    if (this.ports.has(port)) refuse(`The balancer "${this.name}" serves port ${port} already.`);
    const clients = clientsOf(network, service);
    const check = isOvn ? { type: "TCP" as const } : service.check;
    const key = `${this.name}-${port}`;
    const name = network.context.named(`${purpose}-${port}`);
    const adopted = adopt?.ports[port];
    const opts = (id?: string) => ({ parent, import: id });

    if (isOvn && publicAddress && service.hasSeveralMembers && !service.insideOnly) {
      guardPublicOvnPort(key, { network, purpose, port }, parent);
    }

    const senders = service.amphorae ?? this.sendersFor(clients);
    const timing = mapInput(service.monitor ?? {}, checkTiming);
    for (const firewall of service.firewalls) {
      for (const from of senders) firewall.allowFrom(tcp(targetPort), from);
      for (const from of check.port ? senders : []) firewall.allowFrom(tcp(check.port ?? targetPort), from);
    }

    const proxying = {
      allowedCidrs: pulumi.all(clients.map(cidrOf)).apply((cidrs) => [...new Set(cidrs)].sort()),
      timeoutClientData: IDLE_TIMEOUT_MS,
      timeoutMemberData: IDLE_TIMEOUT_MS,
      // An amphora's check waits this long for its connection before the monitor's own timeout starts.
      timeoutMemberConnect: mapInput(timing, ({ timeoutSeconds }) => timeoutSeconds * 1000),
    };
    const listener = this.createInSequence(openstack.loadbalancer.Listener, key, opts(adopted?.listenerId), {
      name,
      loadbalancerId: this.loadBalancer.id,
      protocol: "TCP",
      protocolPort: port,
      tags: network.tags,
      ...(!isOvn && proxying),
    });

    const pool = this.createInSequence(openstack.loadbalancer.Pool, key, opts(adopted?.poolId), {
      name,
      listenerId: listener.id,
      protocol: mapInput(service.proxyProtocol, (isOn) => (isOn ? "PROXY" : "TCP")),
      lbMethod: isOvn
        ? "SOURCE_IP_PORT"
        : mapInput(service.balancingMethod ?? "round-robin", (method) => METHODS[method]),
    });
    // Octavia deletes a monitor and members with their pool, which halves the changes that `destroy` waits for.
    const ofPool = (id?: string) => ({ ...opts(id), deletedWith: pool });
    // Pulumi leaves out an input whose Output turns out to be undefined.
    const withPath = (value?: string) =>
      mapInput(check.path, (path) => path && (value ?? path)) as pulumi.Input<string> | undefined;
    const checking = {
      name,
      type: check.type,
      delay: fieldOf(timing, "intervalSeconds"),
      timeout: fieldOf(timing, "timeoutSeconds"),
      maxRetries: fieldOf(timing, "healthyThreshold"),
      maxRetriesDown: fieldOf(timing, "unhealthyThreshold"),
      urlPath: withPath(),
      httpMethod: withPath("GET"),
      expectedCodes: withPath("200"),
    };
    const { Monitor } = openstack.loadbalancer;
    // The OVN provider can leave a monitor behind when it deletes the pool.
    const monitor =
      this.ovnMonitors?.add(port, pool.id, (poolId, after) => {
        const own = { ...opts(adopted?.monitorId), dependsOn: [after], deleteBeforeReplace: true };
        return new Monitor(key, { ...checking, poolId }, own);
      }) ?? this.createInSequence(Monitor, key, ofPool(adopted?.monitorId), { ...checking, poolId: pool.id });

    // A member with a `subnetId` would plug the amphorae into the node subnet, so only OVN, which requires it, gets
    // one.
    const shared = {
      protocolPort: targetPort,
      monitorPort: check.port,
      subnetId: isOvn ? network.subnets.nodes.id : undefined,
    };
    const addresses = pulumi
      .all([service.members, pulumi.output(shared)])
      .apply(([all, common]) => all.map((member) => ({ ...member, ...common })));
    const members = this.createInSequence(openstack.loadbalancer.Members, key, ofPool(adopted?.poolId), {
      poolId: pool.id,
      members: addresses,
    });

    const resources = { listener, pool, monitor, members };
    this.ports.set(port, resources);
    return resources;
  }

  /** The addresses from which the members see the calls of these clients come. */
  private sendersFor(clients: Range[]): Range[] {
    const { network, purpose, publicAddress } = this.args;
    // Amphorae call from addresses that nobody can know, but always from their subnet.
    if (!this.isOvn) return [network.subnets.balancers.range];
    // When OVN hands a call back to the member that made it, the source is the address that was called.
    const own = [hostRange(`${purpose}-private-address`, this.privateAddress), publicAddress?.range];
    return [...clients, network.subnets.nodes.range, ...own.filter((range) => range !== undefined)];
  }

  /** Each change locks the whole balancer, so its children wait for one another. */
  private createInSequence<Inputs, Child extends pulumi.Resource>(
    Kind: new (name: string, inputs: Inputs, opts: pulumi.CustomResourceOptions) => Child,
    name: string,
    opts: pulumi.CustomResourceOptions,
    inputs: NoInfer<Inputs>,
  ): Child {
    const child = new Kind(name, inputs, {
      ...opts,
      dependsOn: [this.lastChange],
      deleteBeforeReplace: true,
    });
    this.lastChange = child;
    return child;
  }
}
