// Where an allow-list depends on how a request's host or path is read.
import { ANY_HOST } from "./settings/routes";
import { answersPlainHttp, type PlannedRoute } from "./ingress-plan";

export interface GuardedHost {
  host: string;
  /** `host` if one allow-list covers all that it serves, `paths` if who is admitted depends on the path. */
  guarded: "nothing" | "host" | "paths";
}

export interface GuardedPath {
  host: string;
  path: string;
  /** The allow-lists of this route and of those above it: none at all, only its own, or others. */
  atStake: "none" | "own" | "others";
}

/** Each list is empty if there is nothing of its kind to guard. */
export interface Guards {
  hosts: GuardedHost[];
  /** Of guarded wildcards. A name that is several labels below one must not reach its servers by the default route. */
  suffixes: string[];
  /** Every route that can serve a host whose paths are guarded. */
  paths: GuardedPath[];
}

/** A path as the most forgiving server reads it, with a final slash. */
export function looseKey(path: string): string {
  return `${path}/`.replaceAll(/[A-Z]/g, (letter) => letter.toLowerCase()).replaceAll(/\.*\/+/g, "/");
}

const patternsOf = (host: string) => [...new Set([host, host.replace(/^[^.]+/, "*"), ANY_HOST])];

const OPEN = "";
const listOf = ({ backend }: PlannedRoute) => backend.allowedCidrs?.toSorted().join() ?? OPEN;
const isGuarded = (route: PlannedRoute) => listOf(route) !== OPEN;

function groupBy(routes: PlannedRoute[], keyOf: (route: PlannedRoute) => string) {
  const groups = new Map<string, PlannedRoute[]>(routes.map((route) => [keyOf(route), []]));
  for (const route of routes) groups.get(keyOf(route))?.push(route);
  return groups;
}

export function planGuards(routes: PlannedRoute[]): Guards {
  if (!routes.some(isGuarded)) return { hosts: [], suffixes: [], paths: [] };

  const plain = routes.filter((route) => countsForHttp(route, routes));
  const byHost = groupBy(plain, ({ host }) => host);
  const byLooseKey = groupBy(plain, ({ host, path }) => host + looseKey(path));
  const withList = new Set(routes.filter(isGuarded).map(({ host }) => host));

  /** A host's own routes, then its wildcard's, then the default ones, until one takes every path. */
  const serving = (host: string) => {
    const found: PlannedRoute[] = [];
    for (const pattern of patternsOf(host)) {
      if (!found.some(({ path }) => path === "/")) found.push(...(byHost.get(pattern) ?? []));
    }
    return found;
  };

  const hosts = [...new Set(routes.map(({ host }) => host))].map((host): GuardedHost => {
    const lists = new Set(serving(host).map(listOf));
    if (lists.size > 1) return { host, guarded: "paths" };
    return { host, guarded: withList.has(host) ? "host" : "nothing" };
  });
  const amongGuarded = hosts
    .filter(({ guarded }) => guarded === "paths")
    .flatMap(({ host }) => serving(host));
  const overridesPattern = hosts.some(({ host, guarded }) => host.startsWith("*") && guarded !== "nothing");
  return {
    hosts: hosts.filter(({ guarded }) => guarded !== "nothing" || overridesPattern),
    suffixes: suffixesOf(routes),
    paths: [...new Set(amongGuarded)].map((route) => stakeOf(route, byLooseKey)),
  };
}

function countsForHttp(route: PlannedRoute, all: PlannedRoute[]): boolean {
  if (route.tls !== "passthrough") return true;
  const isPlainTwin = ({ host, path, tls }: PlannedRoute) =>
    host === route.host && path === "/" && tls !== "passthrough";
  return answersPlainHttp(route) && !all.some(isPlainTwin);
}

function stakeOf({ host, path }: PlannedRoute, byLooseKey: Map<string, PlannedRoute[]>): GuardedPath {
  const key = looseKey(path);
  const prefixes = [...key.matchAll(/\//g)].map(({ index }) => key.slice(0, index + 1));
  const above = patternsOf(host).flatMap((pattern) =>
    prefixes.flatMap((prefix) => byLooseKey.get(pattern + prefix) ?? []),
  );
  const lists = new Set(above.filter(isGuarded).map(listOf));
  // Routes that differ only in letter case get one verdict.
  const alike = byLooseKey.get(host + key) ?? [];
  const atStake = lists.size === 0 ? "none" : lists.size === 1 && alike.every(isGuarded) ? "own" : "others";
  return { host, path, atStake };
}

/** nginx and Apache let a wildcard stand for any number of labels. */
function suffixesOf(routes: PlannedRoute[]): string[] {
  const defaults = routes.filter(({ host }) => host === ANY_HOST).map(({ backend }) => backend.target);
  const reached = routes.filter(
    (route) => route.host.startsWith("*.") && isGuarded(route) && defaults.includes(route.backend.target),
  );
  return [...new Set(reached.map(({ host }) => host.slice(1)))];
}
