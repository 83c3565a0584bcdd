// How HAProxy reads a request's host and path. An allow-list holds only if the servers behind it read them the same
// way.
import type { Guards } from "../route-guards";
import { ANY_HOST } from "../settings/routes";
import { GUARDED_HOSTS_MAP, LITERAL_PATHS_MAP, LOOSE_PATHS_MAP, ONE_LIST, SUFFIXES_LIST } from "./guard-maps";
import type { Lines } from "./syntax";

/** Which of the less specific kinds of host the routes have. Each look-up costs every request some time. */
export interface HostKinds {
  wildcard: boolean;
  anyHost: boolean;
}

/** The rules that set `variable` to the result of `lookup` for a host. `fallBackTo` keeps an earlier result. */
function lookUpRules(ruleSet: string, variable: string, lookup: string) {
  const lookUp = (host: string) => `${ruleSet} set-var(${variable}) ${host},${lookup}`;
  const fallBackTo = (host: string) => `${lookUp(host)} unless { var(${variable}) -m found }`;
  return { lookUp, fallBackTo };
}

/** Sets `variable` to the first result of `lookup`: for the exact host, then for its wildcard, then for any host. */
export function mostSpecific(ruleSet: string, variable: string, lookup: string, has: HostKinds): Lines {
  const { lookUp, fallBackTo } = lookUpRules(ruleSet, variable, lookup);
  return [lookUp(EXACT_HOST), has.wildcard && fallBackTo(WILDCARD), has.anyHost && fallBackTo(ANY)];
}

const EXACT_HOST = "var(txn.host)";
const WILDCARD = "var(txn.host),regsub(^[^.]+,*)";
const ANY = "str(*)";
const HOST_PATTERNS = [EXACT_HOST, WILDCARD, ANY];

const BAD_REQUEST = "http-request deny deny_status 400 if";

/** After these rules, at most one well-formed Host header names the request's host, and the URL names none. */
const READ_HOST = [
  String.raw`acl plain_host req.fhdr(host) -m reg '^([A-Za-z0-9_.-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]*)?$'`,
  `${BAD_REQUEST} !plain_host { req.fhdr(host) -m found } || { req.fhdr_cnt(host) gt 1 }`,
  `${BAD_REQUEST} !{ path -m beg / } || !{ url -m beg / } !plain_host`,
  "http-request set-uri %[pathq] unless { url -m beg / }",
  "http-request set-var(txn.host) req.fhdr(host),rtrim(.),lower",
  "http-request set-var(txn.host) var(txn.host),regsub(:[0-9]*$,),rtrim(.) if { var(txn.host) -m sub : }",
];

/** Most paths have nothing to decode or to drop, and so are spared the regular expressions. */
const READ_PATH = [
  "http-request set-var(txn.path) path,concat(/) unless { path -m sub % ; // }",
  "http-request set-var(txn.path) path,url_dec,regsub(;[^/]*,,g),concat(/),regsub(/+,/,g) " +
    "unless { var(txn.path) -m found } || { path -m sub %00 }",
  `${BAD_REQUEST} !{ var(txn.path) -m beg / } || { var(txn.path) -m sub /./ /../ }`,
];

/**
 * Drops the headers in which a client could claim another address, or another host than the one that was guarded.
 * HAProxy would try the pattern on each header of each request, so it first looks for a part that every such name has.
 */
function dropClaims(hasGuardedHosts: boolean): string {
  const ofClient = "forwarded|x.real.ip|x.forwarded.(for|proto|scheme|ssl|host|port)";
  const ofHost = "x.(host|original.host|forwarded.server|http.host.override)";
  const [pattern, parts] = hasGuardedHosts
    ? [`${ofClient}|${ofHost}`, "forwarded x"]
    : [ofClient, "forwarded real"];
  return `http-request del-header ^(${pattern})$ -m reg if { req.hdr_names -m sub ${parts} }`;
}

const PATHS_ARE_GUARDED = "{ var(txn.guarded) -m str paths }";

/** These rules apply to every site, as a server could read any request as one for a guarded host. */
function guardHosts({ hosts, suffixes }: Guards): Lines {
  const named = hosts.filter(({ guarded }) => guarded !== "nothing").map(({ host }) => host);
  const oneWord = String.raw`{ path -m reg '^/+[A-Za-z_][A-Za-z0-9_-]*(/|$)' }`;
  const mayBeGuarded = named.some((host) => !host.includes("."));
  const { lookUp, fallBackTo } = lookUpRules("http-request", "txn.guarded", `map(${GUARDED_HOSTS_MAP})`);
  return [
    lookUp(EXACT_HOST),
    hosts.some(({ host }) => host.startsWith("*")) && fallBackTo(WILDCARD),
    suffixes.length > 0 &&
      `http-request deny if !{ var(txn.guarded) -m found } { var(txn.host) -m end -f ${SUFFIXES_LIST} }`,
    hosts.some(({ host }) => host === ANY_HOST) && fallBackTo(ANY),

    // URL parsers take 3221225985 and 0xc0.0.2.1 for 192.0.2.1.
    named.some((host) => /^[\d.]+$/.test(host)) && [
      "acl plain_address var(txn.host) -m reg '^((0|[1-9][0-9]*)[.]){3}(0|[1-9][0-9]*)$'",
      `${BAD_REQUEST} { var(txn.host) -m reg '(^|[.])(0x[0-9a-f]*|[0-9]+)$' } !plain_address`,
    ],
    // URL parsers also read the start of the path //admin.example.org/ as a host, and drop it from the path.
    String.raw`acl leading_slashes path -m beg // '/\'`,
    String.raw`http-request replace-path '^/[/\\]+(.*)' '/\1' if leading_slashes` +
      (mayBeGuarded ? "" : ` ${PATHS_ARE_GUARDED} || leading_slashes !${oneWord}`),

    // After an upgrade to HTTP/2 or TLS, the connection would carry requests that HAProxy does not inspect.
    "http-request del-header upgrade if { req.hdr(upgrade) -i -m beg h2 tls }",
  ];
}

/**
 * Servers interpret these patterns so differently that no reading is safe, so a path that has one is refused. This
 * pattern is matched against the raw path, and those of `UNREADABLE` against the decoded path.
 */
const ENCODED_SLASH_IN_PARAMETER = ";[^/]*%2f";
const UNREADABLE = [
  "[[:cntrl:]]",
  // A character that was percent-encoded twice.
  "%([0-9a-f]{2}|u[0-9a-f]{4})",
  // A segment of dots.
  String.raw`[/\\][. ]*[.][. ]*([/\\;?#]|$)`,
  // A start that a URL parser would read as a host.
  String.raw`^/[/\\;]`,
  String.raw`;[^/]*\\`,
];

/** Normalizes a path as far as the most lenient server does. `looseKey` does the same to a route's path. */
const LOOSELY = [
  "url_dec",
  "lower",
  String.raw`regsub("[\\\\]",/,g)`,
  'regsub("[;?#][^/]*",,g)',
  "concat(/)",
  'regsub("[. ]*/[/ ]*",/,g)',
].join();

/**
 * Normalizes a path as little as the strictest server does: an encoded slash is no separator, and nothing is dropped.
 */
const LITERALLY = "regsub(%2f,%252f,gi),url_dec,concat(/)";

/**
 * Every server reads a path somewhere between literally and loosely. If both lead to one route, so does each
 * reading between them. If they don't, and an allow-list is at stake, the request is refused.
 */
const GUARD_PATHS = [
  `acl unreadable path -i -m reg '${ENCODED_SLASH_IN_PARAMETER}' %c[01]`,
  UNREADABLE.map((pattern) => `acl unreadable path,url_dec -i -m reg '${pattern}'`),
  `${BAD_REQUEST} ${PATHS_ARE_GUARDED} unreadable`,
  `http-request set-var(txn.loose_path) 'path,${LOOSELY}' if ${PATHS_ARE_GUARDED}`,
  findRoute("loose", LOOSE_PATHS_MAP),
  `http-request set-var(txn.literal_path) path,${LITERALLY} if ${PATHS_ARE_GUARDED}`,
  // If only one allow-list is involved, it is enough that HAProxy's own routing sends the request to the route with
  // that list.
  `http-request set-var(txn.literal_path) var(txn.path) if { var(txn.loose) -m beg ${ONE_LIST} }`,
  findRoute("literal", LITERAL_PATHS_MAP),
  "http-request deny if { var(txn.loose) -m found } !{ var(txn.literal),strcmp(txn.loose) eq 0 }",
  `http-request del-header ^x.(original|rewrite|forwarded|envoy.original).(url|uri|path|prefix)$ -m reg if ${PATHS_ARE_GUARDED}`,
];

function findRoute(reading: string, map: string): Lines {
  const lookup = `concat(,txn.${reading}_path),map_beg(${map})`;
  return HOST_PATTERNS.map(
    (host) =>
      `http-request set-var(txn.${reading}) ${host},${lookup} if ${PATHS_ARE_GUARDED} !{ var(txn.${reading}) -m found }`,
  );
}

/**
 * Sets `txn.host` and `txn.path`, and drops the headers that only a proxy may set. The costlier guards are added only
 * if a route has an allow-list.
 */
export function readRequest(guards: Guards): Lines {
  return [
    READ_HOST,
    guards.hosts.length > 0 && guardHosts(guards),
    READ_PATH,
    guards.paths.length > 0 && GUARD_PATHS,
    dropClaims(guards.hosts.length > 0),
  ];
}
