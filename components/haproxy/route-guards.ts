// Finds the hosts and paths at which a client could get past a route's allow-list, by writing a request that HAProxy
// and the server read differently. config/request.ts has the rules that prevent it.
import { groupBy } from "../model/group-by";
import { ANY_HOST, patternsOf } from "./settings/routes";
import { answersPlainHttp, type PlannedRoute } from "./ingress-plan";

export interface GuardedHost {
  host: string;
  /** `host` if one allow-list covers all of the host's routes, and `paths` if the allow-list depends on the path. */
  guarded: "nothing" | "host" | "paths";
}

export interface GuardedPath {
  host: string;
  path: string;
  /**
   * Which allow-lists apply to this route or to a less specific one that covers it: none, only its own, or others
   * too.
   */
  atStake: "none" | "own" | "others";
}

/** Each list is empty if there is nothing of its kind to guard. */
export interface Guards {
  hosts: GuardedHost[];
  /**
   * The domains of guarded wildcard hosts. A name several labels below one must not reach its servers by the default
   * route.
   */
  suffixes: string[];
  /** Every route that can serve a host whose paths are guarded. */
  paths: GuardedPath[];
}

/** A path as the most forgiving server reads it, with a final slash. */
export function looseKey(path: string): string {
  return `${path}/`.replaceAll(/[A-Z]/g, (letter) => letter.toLowerCase()).replaceAll(/\.*\/+/g, "/");
}

const OPEN = "";
const listOf = ({ backend }: PlannedRoute) => backend.allowedCidrs?.toSorted().join() ?? OPEN;
const isGuarded = (route: PlannedRoute) => listOf(route) !== OPEN;

export function planGuards(routes: PlannedRoute[]): Guards {
  if (!routes.some(isGuarded)) return { hosts: [], suffixes: [], paths: [] };

  const plain = countingForHttp(routes);
  const byHost = groupBy(plain, ({ host }) => host);
  const byLooseKey = groupBy(plain, ({ host, path }) => host + looseKey(path));
  const withList = new Set(routes.filter(isGuarded).map(({ host }) => host));

  /**
   * The routes that can serve a host: its own, then its wildcard's, then the default ones, up to one that takes every
   * path.
   */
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

/** A passthrough route gives way to a route that takes every path of its host and is not passed through. */
function countingForHttp(routes: PlannedRoute[]): PlannedRoute[] {
  const isPlain = ({ tls }: PlannedRoute) => tls !== "passthrough";
  const taken = new Set(
    routes.filter((route) => isPlain(route) && route.path === "/").map(({ host }) => host),
  );
  return routes.filter((route) => isPlain(route) || (answersPlainHttp(route) && !taken.has(route.host)));
}

function stakeOf({ host, path }: PlannedRoute, byLooseKey: Map<string, PlannedRoute[]>): GuardedPath {
  const key = looseKey(path);
  const prefixes = [...key.matchAll(/\//g)].map(({ index }) => key.slice(0, index + 1));
  const above = patternsOf(host).flatMap((pattern) =>
    prefixes.flatMap((prefix) => byLooseKey.get(pattern + prefix) ?? []),
  );
  const lists = new Set(above.filter(isGuarded).map(listOf));
  // Routes whose paths differ only in letter case share a key in the map, so they must get the same value.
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
