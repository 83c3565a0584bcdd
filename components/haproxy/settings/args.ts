import type { Input } from "@pulumi/pulumi";
import type { AntiAffinity, NumberedMachinesArgs, OpenStackServersArgs } from "../../model/node-group-args";

/**
 * HAProxy for HTTP and TLS. In a cloud it runs on a tier of machines of its own. On libvirt and with `api.mode:
 * virtual-ip` the API's balancers run it, so only `routes`, `certificates`, `allowedCidrs`, `metricsAllowedCidrs` and
 * `raw` apply there.
 */
export interface IngressArgs extends NumberedMachinesArgs, OpenStackServersArgs {
  /**
   * The routes, in any order: the most specific host wins, and then the longest path. A change replaces no machine,
   * unless `updates` is `replace`. By default there are none, so every answer is 404.
   */
  routes?: RouteArgs[];
  /**
   * Your certificates, under names of your choosing. Each client gets the one for the host that it asks for. A
   * change replaces no machine, unless `updates` is `replace`. By default there are none.
   */
  certificates?: Input<Record<string, Input<CertificateArgs>>>;
  /**
   * The ranges that may reach ports 80 and 443, beside the cluster itself. A change is made in place. By default
   * everyone may.
   */
  allowedCidrs?: string[];
  /**
   * The ranges that may read the metrics on port 8404 of each HAProxy machine, beside the cluster itself. They need a
   * route to the machines. A change replaces no machine, unless `updates` is `replace`. By default nobody outside may.
   */
  metricsAllowedCidrs?: string[];
  /**
   * Your own lines for haproxy.cfg. A change replaces no machine, unless `updates` is `replace`. By default there
   * are none.
   */
  raw?: Input<RawHaproxyArgs>;
  /**
   * The tier's machines, as a count or a list of numbers, from 2 to 16 machines. A change replaces none of the
   * others, unless `updates` is `replace`. The default is 2.
   */
  nodes?: number | number[];
  /**
   * How a change reaches the machines: `push` sends it over SSH, and `replace` rebuilds one machine in each
   * `pulumi up`. The default is `push`.
   */
  updates?: "push" | "replace";
  /** The boot volume's size. A change applies to machines made afterwards. The default is 10. */
  diskGiB?: Input<number>;
  /**
   * Whether a deleted machine's boot volume is kept, with the private keys on it. A change applies to machines made
   * afterwards. The default is false.
   */
  keepBootVolume?: Input<boolean>;
  /**
   * Whether the machines run on different hosts, where `hard` needs a host for each machine. A change applies to
   * machines made afterwards. The default is `hard`.
   */
  antiAffinity?: AntiAffinity;
  /**
   * Whether the tier stands behind the `cluster`'s load balancer or behind one of its `own`. The choice can't change
   * later. The default is `own` if `public` is true, and otherwise `cluster`.
   */
  loadBalancer?: "cluster" | "own";
  /**
   * Whether the tier's own balancer has a floating IP. Write true for public sites beside a private API. A change
   * replaces no machine. By default a balancer of the tier's own has one.
   */
  public?: boolean;
  /**
   * A floating IP for the tier's own balancer, which the project already holds. The address can't change later. By
   * default the stack allocates a new one.
   */
  floatingIp?: Input<string>;
  /**
   * OpenStack only. The id of a balancer that exists. The tier adds its two listeners there, and never changes or
   * deletes the balancer itself. The id can't change later. By default `loadBalancer` decides.
   */
  loadBalancerId?: Input<string>;
  /**
   * Not on libvirt. Whether the balancer tells HAProxy each client's address. Without that, no route can restrict or
   * limit clients. The choice can't change later. The default is true.
   */
  proxyProtocol?: boolean;
  /**
   * OpenStack only. The addresses that the balancer's amphorae call from. Only these may then reach the tier, and so
   * name a client's address. A change is made in place. The default is the balancers' whole subnet.
   */
  balancerAddresses?: string[];
  /**
   * OpenStack only. A Nova key pair, whose key opens the image's own account. A change applies to machines made
   * afterwards. By default only `sshKeys` log in.
   */
  keyPair?: Input<string>;
  /**
   * The address of machine 1, from which the other machines count up. The address can't change later. By default
   * the addresses are assigned.
   */
  firstAddress?: string;
}

/** Where the requests for one host and path go. */
export interface RouteArgs {
  /**
   * A host such as `shop.example.org`, or `*.example.org` for any one label in that place. The default is `*`, which
   * means every host.
   */
  host?: string;
  /** Several hosts, in the place of `host`. Each is served as if it had this route to itself. By default `host` applies. */
  hosts?: string[];
  /** A path prefix of whole segments: `/api` takes `/api/v1`, but not `/apiary`. The default is `/`. */
  path?: string;
  /** The name of the node group that serves the route. Give either this or `addresses`. */
  group?: string;
  /** The addresses of servers that are in no node group. Give either this or `group`. */
  addresses?: Input<Input<string>[]>;
  /** The servers' port, such as a NodePort. */
  port: number;
  /**
   * `terminate` ends TLS with one of `certificates`, `generate` ends it with a certificate from the stack's own CA,
   * and `passthrough` leaves TLS to the servers. The default is `terminate` if a certificate covers the host, and
   * otherwise `none`.
   */
  tls?: "terminate" | "generate" | "passthrough" | "none";
  /** What the servers speak: `http` for HTTP/1.1, `http2` or `grpc`. Clients may use either version of HTTP. The default is `http`. */
  protocol?: Input<"http" | "http2" | "grpc">;
  /** Has HAProxy call the servers over TLS, and check their certificate. By default it calls them without TLS. */
  serverTls?: Input<ServerTlsArgs>;
  /** Whether plain HTTP is answered with a redirect. The default is true for a route that has a host and TLS. */
  redirectToHttps?: Input<boolean>;
  /**
   * A page that healthy servers answer with 2xx or 3xx when it is asked for under the route's host. By default an
   * open port counts as healthy.
   */
  healthCheckPath?: Input<string>;
  /** Whether HAProxy tells the servers each client's address, by the PROXY protocol. The default is false. */
  proxyProtocol?: Input<boolean>;
  /** The ranges that may use this route. By default everyone who reaches the ingress may. */
  allowedCidrs?: Input<Input<string>[]>;
  /** Keeps each client on one server, by a `cookie` (which `true` also means) or by its `address`. The default is `none`. */
  sticky?: Input<"cookie" | "address" | "none" | boolean>;
  /** How much one client address may send. With `passthrough`, connections are counted. By default there is no limit. */
  rateLimit?: Input<RateLimitArgs>;
  /** How long a server may stay silent during an HTTP answer. WebSockets get 4 hours. The default is 60. */
  timeoutSeconds?: Input<number>;
  /** Your own lines for the route's `backend` section. By default there are none. */
  raw?: Input<string>;
}

/** How HAProxy checks the certificate of a route's servers. */
export interface ServerTlsArgs {
  /** The CA that has signed the certificate, as PEM text or a file's path. */
  caCertificate: Input<string>;
  /** The name that HAProxy asks for, and that the certificate must hold. The default is the route's host. */
  name?: Input<string>;
}

/** How many requests one client address may send in a given time. */
export interface RateLimitArgs {
  /** The most requests that are served in that time. */
  requests: Input<number>;
  /** The time over which requests are counted. The default is 1. */
  seconds?: Input<number>;
}

/** A TLS certificate with its key. */
export interface CertificateArgs {
  /** The certificate and its intermediates, as PEM text or a file's path. It is a secret, as it may hold the key too. */
  certificate: Input<string>;
  /** The private key without a passphrase, as PEM text or a file's path. It is a secret. */
  key: Input<string>;
}

/** Lines that reach haproxy.cfg as they are. */
export interface RawHaproxyArgs {
  /** Lines for the `global` section. By default there are none. */
  global?: Input<string>;
  /** Lines for the HTTP frontend, which run once the route is chosen. By default there are none. */
  frontend?: Input<string>;
  /** Whole sections, for the end of the file. By default there are none. */
  sections?: Input<string>;
}
