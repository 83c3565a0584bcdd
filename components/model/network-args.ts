import type { Input } from "@pulumi/pulumi";

/** A pod network whose traffic between nodes the firewall knows. */
export type CniName =
  | "calico"
  | "calico-vxlan"
  | "calico-ipip"
  | "calico-wireguard"
  | "calico-native"
  | "cilium"
  | "cilium-geneve"
  | "cilium-native"
  | "flannel"
  | "flannel-host-gw";

/** The nodes' network, and the traffic that its firewall admits. No change here replaces a machine. */
export interface NetworkArgs {
  /** The nodes' address range, from /8 to /28. The range can't change later. The default is `10.20.0.0/16`. */
  cidr?: string;
  /**
   * OpenStack only. The range of the load balancers' own subnet, which the servers behind them admit. The range
   * can't change later. The default is `10.21.0.0/26`.
   */
  loadBalancerCidr?: string;
  /**
   * The pods' address range. Unless `cni` has a tunnel, nodes may send from this range and admit it. A change is
   * made in place. By default the firewall knows no such range.
   */
  podCidr?: string;
  /**
   * The pod network, which gives the pods' MTU and narrows the traffic between nodes to what it needs. Behind
   * libvirt's NAT nothing is narrowed. A change is made in place. By default the nodes are open to each other.
   */
  cni?: CniName;
  /**
   * Up to five DNS resolvers, which the machines ask in this order. A change is made in place. The default is 1.1.1.1 and 9.9.9.9 on
   * OpenStack, and the host's resolvers on libvirt.
   */
  nameservers?: Input<Input<string>[]>;
  /**
   * The largest packet that the network carries, from 576 to 9216 bytes. On libvirt, this is also how the stack
   * learns the MTU of a host's bridge or of a network that exists. The MTU can't change later. The default is the
   * cloud's, or 1500 on libvirt.
   */
  mtu?: Input<number>;
  /**
   * Not on libvirt. A network, subnets or a router that exist already. The choice can't change later. By default
   * the stack makes all of them.
   */
  existing?: ExistingNetworkArgs;
  /**
   * OpenStack only. The addresses that Neutron assigns to machines without a `firstAddress`. A change is made in
   * place. The default is the upper three quarters of `cidr`.
   */
  allocationPool?: Input<AllocationPoolArgs>;
  /**
   * Not on libvirt. Up to 9 further ranges that nodes may send from, such as MetalLB's. A change is made in place.
   * By default there are none.
   */
  addressPairs?: string[];
  /** The ranges that may reach the NodePorts, over TCP and UDP. A change is made in place. By default only the nodes may. */
  nodePorts?: string[];
  /** The ranges that may ping the nodes, and libvirt's balancers. A change is made in place. By default only the nodes may. */
  icmp?: string[];
  /**
   * Up to 200 further kinds of traffic that the nodes admit, and libvirt's balancers too. A change is made in
   * place. By default there are none.
   */
  rules?: FirewallRuleArgs[];
  /**
   * Not on libvirt. Whether the ranges that may reach SSH have a route to the nodes, so that they need no bastion. A change is
   * made in place. The default is false.
   */
  directSsh?: boolean;
}

/** The parts of an OpenStack network that the stack uses instead of making them. */
export interface ExistingNetworkArgs {
  /** The name or id of the network on which the stack makes its subnets. By default the stack makes a network. */
  networkId?: Input<string>;
  /** The name or id of the nodes' subnet, which must be routed already. By default the stack makes both subnets. */
  subnetId?: Input<string>;
  /** The name or id of the load balancers' subnet, which needs `subnetId` beside it. The default is the nodes' subnet. */
  loadBalancerSubnetId?: Input<string>;
  /**
   * The name or id of the router that new subnets join. The router's outside addresses may call the API. This id can change
   * later only if `subnetId` is given. By default the stack makes a router for the subnets that it makes.
   */
  routerId?: Input<string>;
}

/** A run of addresses in the nodes' subnet. */
export interface AllocationPoolArgs {
  /** The first address. */
  start: Input<string>;
  /** The last address. */
  end: Input<string>;
}

/** One kind of traffic that the firewall admits. */
export interface FirewallRuleArgs {
  /** One of `tcp`, `udp`, `sctp`, `icmp` and `any`, or an IP protocol's number. The default is `tcp`. */
  protocol?: string;
  /** One port, or a range such as `8000-8100`. The default is all ports. */
  ports?: string | number;
  /** The ranges that may send this traffic, and in a node group's `rules` also the names of groups. The default is the cluster's own nodes. */
  from?: string[];
  /**
   * What the rule is for, in at most 100 characters. The summary of a preview shows it, and a change touches no
   * resource. By default there is none.
   */
  description?: string;
}

/** Packets of one kind. */
export interface Traffic {
  /** `tcp`, `udp`, `sctp`, `icmp`, an IP protocol's number, or `any` for all protocols. */
  protocol: string;
  /** One port, or a range as `first-last`. By default all ports are meant. */
  ports?: string;
}
