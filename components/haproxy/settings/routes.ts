import { IPv4 } from "ipaddr.js";
import { unescape } from "node:querystring";
import { domainToASCII } from "node:url";
import { z } from "zod";
import { address, cidrs, withCommas } from "../../validation/addresses";
import { choice, dnsName, field, flag, groupName, integer, port, Refusal } from "../../validation/fields";
import { ifKnown, input, isOutput, plain } from "../../validation/inputs";
import type { Problem } from "../../validation/problems";
import { list, section, set } from "../../validation/shapes";
import { authorities } from "../../model/pem";
import { DECIDES_FIREWALL_RULES } from "../../model/reasons";
import type { Unwrap } from "@pulumi/pulumi";

export const ANY_HOST = "*";

export const wildcardOver = (host: string) => host.replace(/^[^.]+/, "*");

/** The hosts whose routes can serve this one, the most specific first. */
export const patternsOf = (host: string) => [...new Set([host, wildcardOver(host), ANY_HOST])];

const host = field("write a host name, such as shop.example.org or *.example.org", (text) => {
  if (text === ANY_HOST) return text;
  if (text.includes("/")) return new Refusal("write the host name alone; a path goes in `path`");
  const [, wildcard = "", name = ""] = /^(\*\.)?(.*?)(?::80|:443)?$/s.exec(text) ?? [];
  if (/:\d+$/.test(name)) return new Refusal("leave the port out: a route matches its host on any port");
  if (name.includes("*"))
    return new Refusal("a * stands only for the whole first label, as in *.example.org");
  const clean = dnsName.safeParse(/^[\p{L}\p{M}\p{N}.-]+$/u.test(name) ? domainToASCII(name) : "").data;
  return clean && wildcard + clean;
});

const path = field(
  "write a path prefix such as /api, of letters, digits and - _ . ~ @ : + = ,",
  (text) => {
    const segments = unescape(text)
      .replace(/(^|\/)\*$/, "")
      .split("/")
      .filter(Boolean);
    const valid = (segment: string) =>
      /^[\p{L}\p{M}\p{N}_.~@:+=,-]+$/u.test(segment) && !/^\.\.?$/.test(segment);
    if (text.includes("://")) return new Refusal("write the path alone; the host goes in `host`");
    return segments.every(valid) ? `/${segments.join("/")}` : undefined;
  },
  { longest: 1024 },
);

const healthCheckPath = field(
  "write a path such as /healthz, of letters, digits and - _ . ~ ? = & %",
  (text) => (/^[\w./~?=&%-]+$/.test(text) ? text.replace(/^\/?/, "/") : undefined),
  { longest: 1024 },
);

const serverAddress = field("write an IPv4 address, such as 10.20.0.10", (text) =>
  /^[\d.]+:\d+$/.test(text)
    ? new Refusal("write the address alone; its port goes in `port`")
    : address.safeParse(text).data,
);

const stickiness = choice(["cookie", "address", "none"]);
const sticky = z.preprocess((value) => {
  const { data: on } = flag.safeParse(value);
  return on === undefined ? value : on ? "cookie" : "none";
}, stickiness) as unknown as z.ZodType<z.output<typeof stickiness>, z.input<typeof stickiness> | boolean>;

/** Lines that reach haproxy.cfg as they are. Never shown, as they may hold tokens. */
export const rawLines = input(
  field(
    "write HAProxy lines as one block of text, without control characters",
    (text) => (/[^\P{Cc}\n\t]/u.test(text) ? undefined : text),
    { secret: true, longest: 65_536 },
  ),
);

const MOST_ROUTES = 5000;
const NAMES_ROUTE = "it names the route, and any certificate that is generated for it";

const oneHost = z.preprocess((given, context) => {
  if (!Array.isArray(given)) return given;
  return context.addIssue({ code: "custom", message: "write one host here, or several in `hosts`" });
}, host) as unknown as typeof host;

const TLS_MODES = ["terminate", "generate", "passthrough", "none"] as const;

const tls = field(`write one of ${TLS_MODES.join(", ")}`, (text) =>
  /^re-?encrypt$/i.test(text)
    ? new Refusal("this setting is for the clients' TLS; write terminate, and add serverTls")
    : choice(TLS_MODES).safeParse(text).data,
);

const route = section({
  host: plain(oneHost, NAMES_ROUTE).default(ANY_HOST),
  hosts: plain(withCommas(set(host, MOST_ROUTES)), NAMES_ROUTE).optional(),
  path: plain(path, "it names the route in the state, where the summary of a preview finds it").default("/"),
  group: plain(groupName, DECIDES_FIREWALL_RULES).optional(),
  addresses: input(set(serverAddress, 1000)).optional(),
  port: plain(port, DECIDES_FIREWALL_RULES),
  tls: plain(tls, "it decides whether a certificate is generated").optional(),
  protocol: input(choice(["http", "http2", "grpc"])).optional(),
  serverTls: input(
    section({ caCertificate: input(authorities), name: input(dnsName).optional() }),
  ).optional(),
  redirectToHttps: input(flag).optional(),
  healthCheckPath: input(healthCheckPath).optional(),
  proxyProtocol: input(flag).default(false),
  allowedCidrs: input(cidrs).optional(),
  sticky: input(sticky).default("none"),
  rateLimit: input(
    section({
      requests: integer(1, 1_000_000),
      seconds: integer(1, 86_400).default(1),
    }),
  ).optional(),
  timeoutSeconds: input(integer(1, 86_400)).default(60),
  raw: rawLines.optional(),
});

export const routes = list(route, MOST_ROUTES).refine(
  (all) => all.reduce((sum, each) => sum + (each?.hosts?.length ?? 1), 0) <= MOST_ROUTES,
  `at most ${MOST_ROUTES} routes fit, and a route counts once for each of its hosts`,
);

export type RouteSettings = z.output<typeof route>;

type Hosted = Pick<RouteSettings, "host" | "hosts">;

/** One route for each host, with the position of the route in the settings that it comes from. */
export function numberedRoutes<Route extends Hosted>(all: Route[]): [number, Route][] {
  return all.flatMap(({ hosts, ...route }, index) =>
    (hosts ?? [route.host]).map((host): [number, Route] => [index, { ...route, host } as Route]),
  );
}

export const oneForEachHost = <Route extends Hosted>(all: Route[]) =>
  numberedRoutes(all).map(([, route]) => route);

/** A route without the settings that are Outputs. */
export function knownPartOf(route: RouteSettings) {
  const known = Object.entries(route).filter(([, value]) => !isOutput(value));
  return Object.fromEntries(known) as Partial<Unwrap<RouteSettings>> &
    Pick<RouteSettings, "host" | "path" | "port">;
}

/** The name under which a route's health page is asked for, if it has both. */
export function healthCheckHostOf({
  host,
  healthCheckPath,
}: Pick<RouteSettings, "host" | "healthCheckPath">) {
  return healthCheckPath && host !== ANY_HOST ? host.replace("*", "health-check") : undefined;
}

const isPassthrough = ({ tls }: RouteSettings) => tls === "passthrough";

/** Paths are relative to the list. `groups` are the names that a route may send to. */
export function* routeProblems(all: RouteSettings[], groups: string[]): Iterable<Problem> {
  for (const [i, { host, hosts }] of all.entries()) {
    if (hosts?.length === 0)
      yield { path: [i, "hosts"], fix: "list at least one host, or remove the key to take every host" };
    if (hosts && host !== ANY_HOST)
      yield { path: [i, "hosts"], fix: "the route already has a `host`; keep one of the two" };
  }
  const passedThrough = new Set(oneForEachHost(all.filter(isPassthrough)).map(({ host }) => host));
  const firstWith = new Map<string, number>();
  for (const [i, route] of numberedRoutes(all)) {
    const problems = [
      ...targetProblems(route, groups),
      ...tlsProblems(route, passedThrough.has(route.host)),
      ...serverProblems(route),
    ];
    yield* problems.map(([key, fix]) => ({ path: [i, key], fix }));

    const match = `${route.host}${route.path} ${isPassthrough(route)}`;
    const first = firstWith.get(match);
    const [key, what] = all[i]?.hosts
      ? ["hosts", `the host ${route.host} and the same path`]
      : ["host", "the same host and path"];
    if (first === undefined) firstWith.set(match, i);
    else yield { path: [i, key], fix: `routes[${first}] has ${what}; keep one of them` };
  }
}

type Finding = [key: keyof RouteSettings, fix: string];

function* targetProblems(
  { group, addresses, allowedCidrs }: RouteSettings,
  groups: string[],
): Iterable<Finding> {
  if (!group && !addresses) yield ["group", "name the node group that serves the route, or give `addresses`"];
  if (group && addresses) yield ["addresses", "the route already has a `group`; keep one of the two"];
  if (Array.isArray(addresses) && addresses.length === 0) yield ["addresses", "give at least one address"];
  if (group && !groups.includes(group)) {
    yield ["group", `there is no such node group; write one of ${groups.join(", ") || "those that you add"}`];
  }
  if (ifKnown(allowedCidrs)?.length === 0) {
    yield ["allowedCidrs", "nobody could use the route; list who may, or remove the key to admit everyone"];
  }
}

function* tlsProblems(route: RouteSettings, hostIsPassedThrough: boolean): Iterable<Finding> {
  const { host, path, tls, sticky, redirectToHttps } = route;
  if (tls === "none" && ifKnown(redirectToHttps)) {
    yield [
      "redirectToHttps",
      "the route has `tls: none`, so there is no HTTPS to go to; remove one of the two",
    ];
  }
  if (tls === "generate" && host === ANY_HOST) yield ["tls", "a certificate needs a name; give a `host`"];
  if ((tls === "generate" || tls === "passthrough") && IPv4.isValidFourPartDecimal(host)) {
    yield ["tls", "TLS clients send no name when they call an address; give the route a DNS name"];
  }
  if ((tls === "terminate" || tls === "generate") && hostIsPassedThrough) {
    yield ["tls", "another route passes this host's TLS through, so none can end it; write `none` here"];
  }
  if (tls !== "passthrough") return;
  if (path !== "/") yield ["path", "with `tls: passthrough` the path is encrypted; remove it"];
  if (sticky === "cookie") yield ["sticky", "with `tls: passthrough` no cookie can be set; write `address`"];
}

function* serverProblems({
  host,
  tls,
  protocol,
  serverTls,
  healthCheckPath,
}: RouteSettings): Iterable<Finding> {
  if (tls === "passthrough") {
    const fix = "with `tls: passthrough` the client itself talks to the servers; remove one of the two";
    if (protocol) yield ["protocol", fix];
    if (serverTls) yield ["serverTls", fix];
  }
  if (protocol === "grpc" && healthCheckPath) {
    yield [
      "healthCheckPath",
      "a gRPC server answers no request for a page; remove this, or write `protocol: http2`",
    ];
  }
  const known = ifKnown(serverTls);
  if (known && !known.name && (host.startsWith("*") || IPv4.isValidFourPartDecimal(host))) {
    yield [
      "serverTls",
      `${host} is no name that a certificate could be checked for; add the servers' own in \`name\``,
    ];
  }
}
