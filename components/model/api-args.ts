import type { Input } from "@pulumi/pulumi";
import type { AntiAffinity } from "./node-group-args";

/** How a load balancer checks an API server: by a request for `/readyz`, a TLS handshake or a TCP connection. */
export type HealthCheck = "readyz" | "tls" | "tcp";

/** The two HAProxy machines that `api.mode: virtual-ip` makes on OpenStack. The other modes take none of these. */
export interface VirtualIpArgs {
  /** The machines' flavor, which the mode `virtual-ip` requires. A change resizes the machines, one at a time. */
  flavor?: Input<string>;
  /**
   * With `virtual-ip`: an image with cloud-init. A change applies to machines made afterwards. The default is the
   * cluster's `image`.
   */
  image?: Input<string>;
  /**
   * With `virtual-ip`: the size of a volume to boot from. A change applies to machines made afterwards. The default is
   * the flavor's own disk.
   */
  diskGiB?: Input<number>;
  /** With `virtual-ip`: the boot volume's type. A change applies to machines made afterwards. By default the cloud chooses. */
  diskType?: Input<string>;
  /** With `virtual-ip`: the machines' availability zones. A change applies to machines made afterwards. By default the cloud chooses. */
  zones?: Input<Input<string>[]>;
  /**
   * With `virtual-ip`: whether the machines run on different hosts. A change applies to machines made afterwards. The
   * default is `hard`.
   */
  antiAffinity?: AntiAffinity;
  /** With `virtual-ip`: a higher number replaces both machines, one at a time. The API keeps its addresses. The default is 1. */
  generation?: number;
  /** With `virtual-ip`: generations for single machines, by number. Raising an entry replaces that machine. The default is 1 for each. */
  nodeGenerations?: Record<string, number>;
  /** With `virtual-ip`: how long the stack waits for a machine to boot. A change replaces nothing. The default is 900. */
  readyTimeoutSeconds?: Input<number>;
}

/** The load balancer in front of the Kubernetes API. No change here replaces a node. */
export interface ApiArgs extends VirtualIpArgs {
  /**
   * OpenStack only. `load-balancer` uses Octavia. With `virtual-ip`, two HAProxy machines share one address, and serve
   * the ingress too. With `floating-ip` the address leads to the first control plane. The mode can't change later. The
   * default is `load-balancer`.
   */
  mode?: "load-balancer" | "virtual-ip" | "floating-ip";
  /** OpenStack only. Whether the API has a floating IP. Turning this off gives the address up. The default is true. */
  public?: boolean;
  /** Up to 50 further ports to serve, each a number or a map. By default only the distribution's ports are served. */
  ports?: (number | ApiPortArgs)[];
  /**
   * How the balancer checks the API servers. For `readyz` they must allow anonymous requests. The default depends
   * on the distribution.
   */
  healthCheck?: Input<HealthCheck>;
  /** How often and how patiently the balancer checks its servers. A change is made in place. By default each backend has its own timing. */
  monitor?: Input<MonitorArgs>;
  /**
   * How the balancer chooses a server for a new connection. OVN takes no choice, and STACKIT no `least-connections`.
   * A change is made in place. The default is `round-robin`.
   */
  balancingMethod?: Input<BalancingMethod>;
  /**
   * Further DNS names and addresses for the API's certificate, which every hand-off passes on. The stack makes no
   * record for them, and a change replaces no machine. By default there are none.
   */
  names?: Input<Input<string>[]>;
  /**
   * Whether OpenShift's ports 80 and 443 use the PROXY protocol. A change replaces their pools. The default is
   * false.
   */
  proxyProtocol?: Input<boolean>;
  /** The ranges that may reach OpenShift's ports 80 and 443. By default everyone may. */
  ingressAllowedCidrs?: string[];
  /**
   * Not on libvirt. The addresses of API servers that were made elsewhere, whose firewalls you manage yourself. By
   * default there are none.
   */
  members?: Input<Input<string>[]>;
  /**
   * Not on libvirt. A public address that the project already holds, and keeps after `destroy`. The address can't
   * change later. By default the stack allocates a new one.
   */
  floatingIp?: Input<string>;
  /** OpenStack only. The id of an Octavia flavor, which can't change later. By default the cloud chooses. */
  flavorId?: Input<string>;
  /** OpenStack only. An Octavia availability zone, which can't change later. By default the cloud chooses. */
  zone?: Input<string>;
  /**
   * OpenStack only. A running balancer that the first `up` takes over, and that `destroy` deletes. By default the
   * stack makes a new one.
   */
  adopt?: AdoptedBalancerArgs;
}

/** How a balancer chooses a server: in turn, the least busy one, or always the same one for a client's address. */
export type BalancingMethod = "round-robin" | "least-connections" | "source-address";

/** The timing of a balancer's health checks. */
export interface MonitorArgs {
  /** The time between two checks of a server, up to 300. The default is 5, and 1 on libvirt and with `virtual-ip`. */
  intervalSeconds?: Input<number>;
  /** How long a check waits for its answer. On a cloud's own balancer this can't exceed the interval. The default is 3, and 2 on libvirt and with `virtual-ip`. */
  timeoutSeconds?: Input<number>;
  /** How many good checks bring a server back, up to 10. The default is 2. */
  healthyThreshold?: Input<number>;
  /** How many failed checks take a server out, up to 10. The default is 3, and 2 on libvirt and with `virtual-ip`. */
  unhealthyThreshold?: Input<number>;
}

/** A further port on the API's load balancer. */
export interface ApiPortArgs {
  /** The port on the balancer. */
  port: number;
  /** The port on the nodes. The default is the same as `port`. */
  targetPort?: number;
  /** The name of the node group that serves the port. The default is the control plane. */
  group?: string;
  /**
   * The ranges that may reach the port, beside the cluster itself. An empty list keeps the port inside the cluster.
   * The default is the cluster's `allowedCidrs`.
   */
  allowedCidrs?: string[];
  /** Whether the balancer tells the nodes each client's address, by the PROXY protocol. The default is false. */
  proxyProtocol?: Input<boolean>;
}

/** A running Octavia balancer that the stack takes over. */
export interface AdoptedBalancerArgs {
  /** The id of the balancer, which must stand on the balancers' subnet. */
  loadBalancerId: string;
  /**
   * What the balancer already has on the ports that the stack serves, by port. Its other listeners are left alone.
   * By default the stack makes every listener.
   */
  ports?: Record<string, AdoptedPortArgs>;
}

/** What an adopted balancer already has on one port. */
export interface AdoptedPortArgs {
  /** The id of the listener on that port. */
  listenerId: string;
  /** The id of the listener's pool. The stack takes over its members, so list those that must stay in `api.members`. */
  poolId: string;
  /** The id of the pool's monitor, whose type must match `api.healthCheck`. By default the stack makes a monitor. */
  monitorId?: string;
}
