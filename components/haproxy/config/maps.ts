// Routes are written as HAProxy maps. HAProxy searches those as trees, so a look-up stays fast with many routes.
import { shortHash } from "../../model/hash";
import { answersPlainHttp, type PlannedRoute } from "../ingress-plan";
import { textOf } from "./syntax";

/** The backends that belong to no route. */
export const TO_HTTPS = "to_https";
export const NOT_FOUND = "not_found";
export const TERMINATE = "terminate_tls";

/** A route's value in a map: `<backend>@<route id>`. */
const valueOf = ({ host, path, backend }: PlannedRoute) => `${backend.name}@${shortHash(host + path)}`;

/** The final slash makes a prefix match whole segments. */
export const keyOf = ({ host, path }: Pick<PlannedRoute, "host" | "path">) =>
  `${host}${path.replace(/\/?$/, "/")}`;

const passesThrough = ({ tls }: PlannedRoute) => tls === "passthrough";

/**
 * If two entries have the same key, the later one wins. Longer keys are sorted before their prefixes, so that they
 * match first.
 */
export function mapFile(entries: [key: string, value: string][]): string {
  const sorted = [...new Map(entries)].sort(([one], [other]) => (one < other ? 1 : -1));
  return textOf(sorted.map((entry) => entry.join(" ")));
}

/** From host and path to the route of an HTTP request. */
export function routesMap(routes: PlannedRoute[]): string {
  const unrouted = routes.filter((route) => passesThrough(route) && answersPlainHttp(route));
  return mapFile([
    ...unrouted.map((route): [string, string] => [
      keyOf(route),
      route.backend.redirectToHttps ? TO_HTTPS : NOT_FOUND,
    ]),
    ...routes
      .filter((route) => !passesThrough(route))
      .map((route): [string, string] => [keyOf(route), valueOf(route)]),
  ]);
}

/** From a TLS server name to its route. Terminated hosts are listed so that they win over a wildcard. */
export function serverNamesMap(routes: PlannedRoute[]): string {
  return mapFile(
    routes
      .filter(({ tls }) => tls !== "none")
      .map((route) => [route.host, passesThrough(route) ? valueOf(route) : TERMINATE]),
  );
}
