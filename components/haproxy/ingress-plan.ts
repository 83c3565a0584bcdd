// Which HAProxy backend serves which host and path.
import type { Unwrap } from "@pulumi/pulumi";
import { shortHash } from "../model/hash";
import type { Certificate } from "./certificates";
import { coverage } from "./settings/certificate-rules";
import { ANY_HOST, healthCheckHostOf, type RouteSettings } from "./settings/routes";
import type { BalancedServer } from "./balancer-plan";

export type Route = Unwrap<RouteSettings>;

export const STATISTICS_USER = "admin";

/** What the backend knows about an ingress's place in the network, beyond the user's settings. */
export interface IngressSite {
  /** The nodes of each group that a route names. */
  groups: Record<string, BalancedServer[]>;
  /** Every balancer of this ingress. */
  peers: BalancedServer[];
  /** Who may read the metrics and statistics. */
  insideCidrs: string[];
  /** Who may connect. Default: everyone, which suits machines that have a firewall in front of them. */
  allowedCidrs?: string[];
  /** Present if another load balancer stands in front of the machines and checks their health page. */
  front?: { proxyProtocol: boolean };
}

export interface IngressPlan extends IngressSite {
  /** One for each host. */
  routes: Route[];
  /** By file name. */
  certificates: Record<string, Certificate>;
  statisticsPasswordHash: string;
  raw: { global?: string; frontend?: string; sections?: string };
  /** The routes will arrive with a push. Until then the machine takes no requests, and reports itself unhealthy. */
  awaitsPush?: boolean;
}

/**
 * An HAProxy backend. Routes that differ only in host and path share one, unless their health checks name different
 * hosts.
 */
export interface Backend extends Omit<Route, "host" | "path" | "group" | "addresses" | "tls" | "serverTls"> {
  name: string;
  /**
   * Identifies the servers and their port. Cookies and stick tables are named by it, so they survive changes to other
   * settings.
   */
  target: string;
  members: BalancedServer[];
  passthrough: boolean;
  /** The Host header of the requests for `healthCheckPath`. */
  healthCheckHost?: string;
  /** Present if the servers are called over TLS. Their certificate has to hold `name`. */
  serverTls?: { caCertificate: string; name: string };
}

export interface PlannedRoute {
  host: string;
  path: string;
  tls: NonNullable<Route["tls"]>;
  backend: Backend;
}

/** Returns a function that gives a route's `tls`, whose default depends on the certificates and the other routes. */
export function tlsOf(certificates: Certificate[], routes: Route[]) {
  const covers = coverage(certificates, routes);
  const passedThrough = new Set(routes.filter(({ tls }) => tls === "passthrough").map(({ host }) => host));
  return ({ host, tls }: Pick<Route, "host" | "tls">): PlannedRoute["tls"] =>
    tls ?? (covers(host) && !passedThrough.has(host) ? "terminate" : "none");
}

/** The result does not depend on the order of the routes. */
export function planRoutes({ routes, groups, certificates }: IngressPlan): PlannedRoute[] {
  const resolvedTls = tlsOf(Object.values(certificates), routes);
  const planned = routes.map(({ host, path, group, addresses = [], tls: given, ...rest }) => {
    const tls = resolvedTls({ host, tls: given });
    const redirectToHttps = rest.redirectToHttps ?? (tls !== "none" && host !== ANY_HOST);
    const healthCheckHost = healthCheckHostOf({ host, ...rest });
    const serverTls = rest.serverTls && { ...rest.serverTls, name: rest.serverTls.name ?? host };
    const policy = {
      ...rest,
      redirectToHttps,
      healthCheckHost,
      serverTls,
      passthrough: tls === "passthrough",
    };
    const target = `${group ?? `addresses.${shortHash(addresses)}`}_${rest.port}`;
    const name = `${target}_${shortHash(Object.entries(policy).filter(isSet).sort())}`;
    const members = group ? (groups[group] ?? []) : addresses.map((address) => ({ name: address, address }));
    return { host, path, tls, backend: { ...policy, name, target, members } };
  });
  const key = ({ host, path, tls }: PlannedRoute) => `${host}${path} ${tls}`;
  return planned.sort((one, other) => (key(one) < key(other) ? -1 : 1));
}

const isSet = ([, value]: [string, unknown]) => value !== undefined;

export function backendsOf(routes: PlannedRoute[]): Backend[] {
  return [...new Map(routes.map(({ backend }) => [backend.name, backend])).values()];
}

/**
 * Whether a passthrough route also handles its host's plain HTTP. It must if it redirects, or if it has an
 * allow-list, which a less specific route would not apply.
 */
export function answersPlainHttp({ backend }: PlannedRoute): boolean {
  return backend.redirectToHttps === true || backend.allowedCidrs !== undefined;
}

const CHECKS_PER_SECOND = 1000;

/**
 * The seconds between two checks of a server. They grow with the number of servers, so that checks don't swamp
 * HAProxy.
 */
export function checkSeconds(backends: Backend[]): number {
  const servers = backends.reduce((sum, { members }) => sum + members.length, 0);
  return Math.max(2, Math.ceil(servers / CHECKS_PER_SECOND));
}
