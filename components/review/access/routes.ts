// Who reaches each host and path of an ingress. A request that no route of its own takes goes to a less specific one.
import type { RouteSummary } from "../../handoff/summary-inputs";
import { HTTP_PORT } from "../../haproxy/ports";
import { patternsOf } from "../../haproxy/settings/routes";
import { admitsEveryone } from "../../model/everyone";
import { groupBy } from "../../model/group-by";
import { EVERYONE } from "../../validation/addresses";
import type { Component, Stack } from "../stack";
import { say } from "../words";
import { type Grant, type GrantSender, HIDDEN } from "./grants";
import { common, type Ranges } from "./ranges";

/** A route's name is its host and path. A passthrough route's name is its host alone. */
const hostOf = (name: string) => name.replace(/\/.*/s, "");

/** The routes of one ingress, matched as HAProxy's maps match them. */
export class RouteTable {
  readonly routes: Map<string, RouteSummary>;
  private readonly byHost: Map<string, string[]>;

  constructor(
    readonly component: Component | undefined,
    private readonly stack: Stack,
  ) {
    this.routes = new Map(Object.entries(component?.summary.routes ?? {}));
    this.byHost = groupBy(this.routes.keys(), hostOf);
  }

  namesOn(host: string): string[] {
    return this.byHost.get(host) ?? [];
  }

  /** The name of the route that serves a host and path, or a host's TLS if `request` has no path. */
  serving(request: string): string | undefined {
    const host = hostOf(request);
    if (request === host) {
      const taker = patternsOf(host).find((pattern) =>
        this.namesOn(pattern).some((name) => this.takesTls(name)),
      );
      return taker !== undefined && this.routes.has(taker) ? taker : undefined;
    }
    const segments = request.slice(host.length).split("/").filter(Boolean);
    const paths = [...segments.map((_, i) => `/${segments.slice(0, segments.length - i).join("/")}`), "/"];
    for (const pattern of patternsOf(host)) {
      const name = paths.map((path) => pattern + path).find((each) => this.routes.has(each));
      if (name || this.blocksPlainHttp(pattern)) return name;
    }
    return undefined;
  }

  private takesTls(name: string): boolean {
    return (
      (this.routes.get(name)?.tls ?? this.stack.setting(`ingress.routes[${name}].tls`) ?? "none") !== "none"
    );
  }

  private blocksPlainHttp(host: string): boolean {
    const route = this.routes.get(host);
    if (!route) return false;
    return (
      (route.redirectToHttps ?? host !== "*") || Boolean(route.allowedCidrs ?? route.hasUnknownAllowList)
    );
  }
}

/** One request for each set of requests that both tables treat alike. */
export function requestsOf(tables: RouteTable[]): string[] {
  const names = new Set(tables.flatMap(({ routes }) => [...routes.keys()]));
  const lists = (host: string) =>
    tables.map((table) => JSON.stringify(table.namesOn(host).map((name) => [name, table.routes.get(name)])));
  for (const host of new Set([...names].map(hostOf))) {
    if (new Set(lists(host)).size === 1) continue;
    // The routes of a host hide those of its wildcard, and the default ones.
    const hidden = patternsOf(host).flatMap((pattern) => tables.flatMap((table) => table.namesOn(pattern)));
    for (const name of hidden) names.add(host + name.slice(hostOf(name).length));
    names.add(`${host}/`);
  }
  return [...names];
}

function grantsOf(table: RouteTable, requests: string[], ranges: Ranges): Grant[] {
  const { urn, summary } = table.component ?? {};
  const admitted = summary?.ports?.find(({ port }) => port === HTTP_PORT)?.allowedCidrs ?? [EVERYONE];
  const isPublic =
    summary?.ports !== undefined && !summary.virtualAddress?.behindNat && admitsEveryone(admitted);
  const anyClient: GrantSender = isPublic
    ? ranges.sender(EVERYONE)
    : { key: "ingress", cidr: EVERYONE, phrase: say`Whoever reaches the ingress` };
  const clients = summary?.virtualAddress?.behindNat ? [EVERYONE] : [...admitted, ...ranges.inside];

  return requests.flatMap((request) => {
    const name = table.serving(request);
    const route = name === undefined ? undefined : table.routes.get(name);
    if (name === undefined || !route) return [];
    const phrase = name === request ? say`the route ${name}` : say`${request} through the route ${name}`;
    const senders = route.hasUnknownAllowList
      ? [HIDDEN]
      : route.allowedCidrs && !route.allowedCidrs.includes(EVERYONE)
        ? common(route.allowedCidrs, clients).map((cidr) => ranges.sender(cidr))
        : [anyClient];
    return senders.map((from) => ({ from, to: { key: `${urn} ${request}`, phrase } }));
  });
}

const serversOf = (route?: RouteSummary) => JSON.stringify([route?.group, route?.addresses, route?.port]);

/** The routes of each ingress, before and after. */
export function routeTables(before: Stack, after: Stack): [RouteTable, RouteTable][] {
  const withRoutes = (stack: Stack) =>
    new Map(stack.components().flatMap((each) => (each.summary.routes ? [[each.urn, each]] : [])));
  const [olds, news] = [withRoutes(before), withRoutes(after)];
  return [...new Set([...olds.keys(), ...news.keys()])].map((urn) => [
    new RouteTable(olds.get(urn), before),
    new RouteTable(news.get(urn), after),
  ]);
}

/** `retargeted` are the keys of the routes that lead to other servers than their requests went to before. */
export function routeGrants([old, next]: [RouteTable, RouteTable], [oldRanges, newRanges]: [Ranges, Ranges]) {
  const requests = requestsOf([old, next]);
  const retargeted = [...next.routes]
    .filter(([name, route]) => serversOf(route) !== serversOf(old.routes.get(old.serving(name) ?? "")))
    .map(([name]) => `${next.component?.urn} ${name}`);
  return {
    before: grantsOf(old, requests, oldRanges),
    after: grantsOf(next, requests, newRanges),
    retargeted,
  };
}
