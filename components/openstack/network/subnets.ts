// Makes the cluster's two subnets and their router, or looks up existing ones.
import * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import { asOutput, refuse } from "../../runtime/arguments";
import { hostAddress } from "../../model/cidr";
import { allocationPoolOf, type NodeSubnet } from "../../model/subnet";
import { DEFAULT_CIDR, type NetworkSettings, PUBLIC_RESOLVERS } from "../../model/network";
import { findNetwork, findRouter, findSubnet } from "./look-ups";
import { cidrOf, type Range } from "./firewall";

/** A subnet that the stack made. */
export interface RoutedSubnet {
  /** The subnet's resource. */
  subnet: openstack.networking.Subnet;
  /** The resource that connects the subnet to the router. */
  routerInterface: openstack.networking.RouterInterface;
}

/** One of the cluster's subnets. */
export interface ClusterSubnet {
  /** The subnet's id. */
  id: pulumi.Output<string>;
  /** The subnet's range, in the form that a `Firewall` takes. */
  range: Range;
}

/** The cluster's network and its two subnets. */
export interface Subnets {
  /** The network's id. */
  networkId: pulumi.Output<string>;
  /** The largest packet that the network carries. */
  mtu: pulumi.Output<number>;
  /** The nodes' subnet. Its id arrives only once the subnet is routed, so whatever uses the id waits for that. */
  nodes: ClusterSubnet;
  /** The balancers' subnet. A balancer takes longest to build, so this id does not wait for the router. */
  balancers: ClusterSubnet;
  /** @internal */
  nodeLayout: pulumi.Output<NodeSubnet>;
  /**
   * What connects the balancers' subnet to the router.
   * @internal
   */
  balancerRouting: pulumi.Resource[];
  /** The source address of the nodes' calls to a floating IP. Absent for an existing subnet without `routerId`. */
  routerRange?: Range;
  /** The router's id, and that of its external network. Absent for an existing subnet without `routerId`. */
  router?: { id: pulumi.Output<string>; externalNetworkId: pulumi.Output<string | undefined> };
  /** The resources that the stack made. Those that existed before are absent. */
  made: {
    network?: openstack.networking.Network;
    router?: openstack.networking.Router;
    nodes?: RoutedSubnet;
    balancers?: RoutedSubnet;
  };
}

/**
 * The ranges of both subnets.
 * @internal
 */
export const insideCidrsOf = ({ nodes, balancers }: Subnets) => [nodes.range, balancers.range].map(cidrOf);

interface SubnetContext {
  name: string;
  clusterName: pulumi.Output<string>;
  tags: pulumi.Output<string[]>;
  /** Constellation's nodes find their subnet by the network's name. */
  namesSubnetAsNetwork: boolean;
  externalNetworkId: () => pulumi.Output<string>;
  opts: { parent: pulumi.Resource; dependsOn: pulumi.Resource[] };
}

/** @internal */
export function subnetsFor(settings: NetworkSettings, context: SubnetContext): Subnets {
  const { subnetId } = settings.existing;
  return subnetId ? findSubnets(subnetId, settings, context.opts.parent) : makeSubnets(settings, context);
}

function makeSubnets(settings: NetworkSettings, context: SubnetContext): Subnets {
  const { name, clusterName, tags, opts } = context;
  const { existing, cidr, loadBalancerCidr, nameservers = PUBLIC_RESOLVERS } = settings;
  const network = existing.networkId
    ? findNetwork("network.existing.networkId", existing.networkId, opts.parent)
    : new openstack.networking.Network(name, { name: clusterName, mtu: settings.mtu, tags }, opts);
  const router = existing.routerId
    ? findRouter(existing.routerId, opts.parent)
    : new openstack.networking.Router(
        name,
        { name: clusterName, externalNetworkId: context.externalNetworkId(), tags },
        opts,
      );

  const makeSubnet = (
    purpose: string,
    inputs: Partial<openstack.networking.SubnetArgs>,
    after: pulumi.Resource[],
  ) =>
    new openstack.networking.Subnet(
      `${name}-${purpose}`,
      {
        name: pulumi.interpolate`${clusterName}-${purpose}`,
        ...inputs,
        networkId: network.id,
        ipVersion: 4,
        tags,
      },
      { ...opts, dependsOn: [...opts.dependsOn, ...after] },
    );
  const routed = (purpose: string, subnet: openstack.networking.Subnet, after: pulumi.Resource[]) => {
    // Kubernetes leaves routes on the router, which would block `destroy`. Only our own router's may be cleared.
    const inputs = { routerId: router.id, subnetId: subnet.id, forceDestroy: !existing.routerId };
    const own = { parent: opts.parent, dependsOn: after };
    return {
      subnet,
      routerInterface: new openstack.networking.RouterInterface(`${name}-${purpose}`, inputs, own),
    };
  };

  // The subnets are made one after the other. Otherwise Neutron on OVN can leave one without the port that health
  // checks come from.
  const pools = [allocationPoolOf(settings)];
  const balancerSubnet = makeSubnet("balancers", { cidr: loadBalancerCidr }, []);
  const nodeSubnet = makeSubnet(
    "nodes",
    {
      cidr,
      allocationPools: pools,
      dnsNameservers: nameservers,
      ...(context.namesSubnetAsNetwork && { name: clusterName }),
    },
    [balancerSubnet],
  );
  // Providers before 5.1 don't lock the router, so its interfaces are also made one after the other.
  const nodes = routed("nodes", nodeSubnet, []);
  const balancers = routed("balancers", balancerSubnet, [nodes.routerInterface]);

  const layout = asOutput({ cidr, gateway: hostAddress(cidr, 1), pools });
  return {
    networkId: network.id,
    mtu: network.mtu,
    nodes: { id: nodes.routerInterface.subnetId, range: cidr },
    nodeLayout: layout,
    balancers: { id: balancers.subnet.id, range: loadBalancerCidr },
    balancerRouting: [balancers.routerInterface],
    routerRange: routerRange(router.externalFixedIps, layout),
    router: { id: router.id, externalNetworkId: router.externalNetworkId },
    made: {
      network: network instanceof openstack.networking.Network ? network : undefined,
      router: router instanceof openstack.networking.Router ? router : undefined,
      nodes,
      balancers,
    },
  };
}

function findSubnets(
  subnetId: pulumi.Input<string>,
  settings: NetworkSettings,
  parent: pulumi.Resource,
): Subnets {
  const { loadBalancerSubnetId, routerId } = settings.existing;
  const networkId =
    settings.existing.networkId &&
    findNetwork("network.existing.networkId", settings.existing.networkId, parent).id;
  const subnet = findSubnet("network.existing.subnetId", subnetId, networkId, parent);
  const agreed = pulumi.all([subnet, asOutput(networkId)]).apply(([found, network = found.networkId]) => {
    if (network !== found.networkId) {
      refuse(
        `network.existing.networkId is "${network}", but the subnet is on ${found.networkId}: remove it`,
      );
    }
    if (![DEFAULT_CIDR, found.cidr].includes(settings.cidr)) {
      refuse(`network.cidr is "${settings.cidr}", but the existing subnet has ${found.cidr}: remove it`);
    }
    return found;
  });
  const layout = agreed.apply(({ cidr, gatewayIp, allocationPools }) => ({
    cidr,
    gateway: gatewayIp,
    pools: allocationPools,
  }));
  const nodes = { id: agreed.id, range: { name: "node-subnet", cidr: agreed.cidr } };
  const own =
    loadBalancerSubnetId &&
    findSubnet("network.existing.loadBalancerSubnetId", loadBalancerSubnetId, undefined, parent);
  const balancers = own ? { id: own.id, range: { name: "balancer-subnet", cidr: own.cidr } } : nodes;
  const router = routerId ? findRouter(routerId, parent) : undefined;
  return {
    networkId: agreed.networkId,
    mtu: findNetwork("network.existing.networkId", agreed.networkId, parent).mtu,
    nodes,
    nodeLayout: layout,
    balancers,
    balancerRouting: [],
    routerRange: router && routerRange(router.externalFixedIps, layout),
    router: router && { id: router.id, externalNetworkId: router.externalNetworkId },
    made: {},
  };
}

function routerRange(
  outside: pulumi.Output<{ ipAddress?: string }[]>,
  layout: pulumi.Output<NodeSubnet>,
): Range {
  const cidr = pulumi.all([outside, layout]).apply(([addresses, { gateway }]) => {
    // A rule without a range would admit everyone, so a router with no outside address is given its inside address.
    const address = addresses.map(({ ipAddress }) => ipAddress).find((each) => each?.includes("."));
    return `${address ?? gateway}/32`;
  });
  return { name: "router", cidr };
}
