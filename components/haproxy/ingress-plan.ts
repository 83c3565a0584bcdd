// Which HAProxy backend serves which host and path.
import type { Unwrap } from "@pulumi/pulumi";
import { createHash } from "node:crypto";
import { type Certificate, coverage } from "./settings/certificates";
import { ANY_HOST, healthCheckHostOf, type RouteSettings } from "./settings/routes";
import type { BalancedServer } from "./balancer-plan";

export type Route = Unwrap<RouteSettings>;

export const STATISTICS_USER = "admin";

/** Where the ingress stands. The backend knows this; the user's settings don't say it. */
export interface IngressSite {
  /** The nodes of each group that a route names. */
  groups: Record<string, BalancedServer[]>;
  /** Every balancer of this ingress. */
  peers: BalancedServer[];
  /** Who may read the metrics and statistics. */
  insideCidrs: string[];
  /** Who may connect. Default: everyone, for where a firewall in front decides. */
  allowedCidrs?: string[];
  /** Given where another balancer stands in front, which asks the health page. */
  front?: { proxyProtocol: boolean };
}

export interface IngressPlan extends IngressSite {
  routes: Route[];
  /** By file name. */
  certificates: Record<string, Certificate>;
  statisticsPasswordHash: string;
  raw: { global?: string; frontend?: string; sections?: string };
  /** Its routes are yet to come, so it takes no requests and reports itself unhealthy. */
  awaitsPush?: boolean;
}

/** Routes that differ only in host and path share a backend, unless each host has a health page to be asked. */
export interface Backend extends Omit<Route, "host" | "path" | "group" | "addresses" | "tls"> {
  name: string;
  /** Names the servers and their port, and outlasts changes to anything else. */
  target: string;
  members: BalancedServer[];
  passthrough: boolean;
  /** The name under which `healthCheckPath` is asked for. */
  healthCheckHost?: string;
}

export interface PlannedRoute {
  host: string;
  path: string;
  tls: NonNullable<Route["tls"]>;
  backend: Backend;
}

export function shortHash(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 12);
}

/** The result does not depend on the order of the routes. */
export function planRoutes({ routes, groups, certificates }: IngressPlan): PlannedRoute[] {
  const covers = coverage(Object.values(certificates), routes);
  const passedThrough = new Set(routes.filter(({ tls }) => tls === "passthrough").map(({ host }) => host));
  const defaultTls = (host: string) => (covers(host) && !passedThrough.has(host) ? "terminate" : "none");

  const planned = routes.map(({ host, path, group, addresses = [], tls = defaultTls(host), ...rest }) => {
    const redirectToHttps = rest.redirectToHttps ?? (tls !== "none" && host !== ANY_HOST);
    const healthCheckHost = healthCheckHostOf({ host, ...rest });
    const policy = { ...rest, redirectToHttps, healthCheckHost, passthrough: tls === "passthrough" };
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

/** Whether a passed-through host keeps plain HTTP from a less specific route, which would not know its allow-list. */
export function answersPlainHttp({ backend }: PlannedRoute): boolean {
  return backend.redirectToHttps === true || backend.allowedCidrs !== undefined;
}

const CHECKS_PER_SECOND = 1000;

/** The time between two checks of a server. It grows with their number, or the checks would be all that HAProxy does. */
export function checkSeconds(backends: Backend[]): number {
  const servers = backends.reduce((sum, { members }) => sum + members.length, 0);
  return Math.max(2, Math.ceil(servers / CHECKS_PER_SECOND));
}
