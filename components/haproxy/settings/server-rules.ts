// The rules for routes that share servers.
import { EVERYONE } from "../../validation/addresses";
import { healthCheckHostOf, knownPartOf, oneForEachHost, type RouteSettings } from "./routes";
import type { Problem } from "../../validation/problems";
import { ifKnown, isOutput } from "../../validation/inputs";

interface Routes {
  routes: RouteSettings[];
}

/** Addresses that are still an Output count as none here, and are checked once they are known. */
const knownAddresses = ({ addresses }: RouteSettings) => (Array.isArray(addresses) ? addresses : []);

function admittedBy(route: RouteSettings): string {
  const { allowedCidrs = [EVERYONE] } = knownPartOf(route);
  return allowedCidrs.includes(EVERYONE) ? EVERYONE : allowedCidrs.toSorted().join();
}

/**
 * Passthrough routes to the same servers must have the same allow-list. HAProxy sees only a connection's TLS server
 * name, while the servers choose a site by the Host header inside it.
 */
export function* passthroughProblems({ routes }: Routes): Iterable<Problem> {
  const firstAt = new Map<string, [number, RouteSettings]>();
  for (const [i, route] of routes.entries()) {
    if (route.tls !== "passthrough" || isOutput(route.allowedCidrs)) continue;
    const servers = (route.group ? [route.group] : knownAddresses(route)).map(
      (each) => `${each}:${route.port}`,
    );
    const other = servers
      .map((server) => firstAt.get(server))
      .find((first) => first && admittedBy(first[1]) !== admittedBy(route));
    for (const server of servers) if (!firstAt.has(server)) firstAt.set(server, [i, route]);
    if (!other) continue;
    const fix =
      `routes[${other[0]}] passes TLS through to the same servers with other allowedCidrs, and a client of one ` +
      "can ask for the other's site inside its connection; give both the same allowedCidrs, or end TLS here " +
      "with `terminate`, or serve the guarded site on a port of its own";
    yield { path: ["routes", i, "port"], fix };
  }
}

/** HAProxy needs 6 KiB for each server, and can't spread the checks of more servers than this evenly. */
const MOST_SERVERS = 60_000;

/** `sizes` is the number of nodes in each group. */
export function* sizeProblems({ routes }: Routes, sizes: Record<string, number>): Iterable<Problem> {
  const backends = new Map(
    oneForEachHost(routes).map((route) => {
      const { group, raw, ...rest } = knownPartOf(route);
      const addresses = knownAddresses(route);
      const own = {
        host: healthCheckHostOf(route),
        serverTls: route.serverTls && (ifKnown(ifKnown(route.serverTls)?.name) ?? route.host),
        path: "",
        addresses,
        raw,
      };
      return [JSON.stringify({ group, ...rest, ...own }), group ? (sizes[group] ?? 0) : addresses.length];
    }),
  );
  const servers = [...backends.values()].reduce((sum, size) => sum + size, 0);
  if (servers <= MOST_SERVERS) return;
  const fix =
    `HAProxy would have to check ${servers} servers, and can check ${MOST_SERVERS}; each route adds all of its ` +
    "servers, unless it differs from another only in host and path and has no healthCheckPath. Send the routes " +
    "to a small node group, as a NodePort answers on every node, or to one ingress controller";
  yield { path: ["routes"], shownAs: "too large", fix };
}
