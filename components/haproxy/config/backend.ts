import { shortHash } from "../../model/hash";
import { type Backend } from "../ingress-plan";
import { type Lines, rawLines, section, sourceAcl } from "./syntax";
import { rateTable, shared, stickyTable } from "./tables";

/** Requests are counted for each client and route. */
const RATE_KEY = "src,concat(@,txn.route_id)";

/**
 * Only admitted requests are counted. If refusals counted too, a client that kept trying would never be served again.
 */
function limitRate(
  limit: NonNullable<Backend["rateLimit"]>,
  ruleSet: string,
  counter: string,
  refusal: string,
) {
  const table = shared(rateTable(limit));
  return [
    `${ruleSet} set-var(txn.route_id) var(txn.route),field(2,@)`,
    `${ruleSet} ${refusal} if { ${RATE_KEY},table_${counter}(${table}) -m int ge ${limit.requests} }`,
    `${ruleSet} track-sc0 ${RATE_KEY} table ${table}`,
  ];
}

export function backendSection(backend: Backend, checkSeconds: number): string {
  const { name, target, members, port, passthrough, allowedCidrs, sticky, proxyProtocol, raw } = backend;
  const cookie = (server: string) => (sticky === "cookie" ? ` cookie ${shortHash(server)}` : "");
  return section(
    `backend ${name}`,
    allowedCidrs && sourceAcl("admitted", allowedCidrs),
    passthrough ? tcpRules(backend) : httpRules(backend),
    sticky === "cookie" && `cookie route_${shortHash(target)} insert indirect nocache httponly`,
    sticky === "address" && `stick on src table ${shared(stickyTable(backend))}`,
    `default-server check inter ${checkSeconds}s fall 2 rise 2`,
    serverProtocol(backend),
    healthPage(backend),
    proxyProtocol && "default-server send-proxy",
    rawLines(raw),
    members.map((member) => `server ${member.name} ${member.address}:${port}${cookie(member.name)}`),
  );
}

/** The file with a CA that servers' certificates are checked against. The path is relative to haproxy.cfg. */
export const serverCaFile = (caCertificate: string) =>
  `kube-foundation/server-ca-${shortHash(caCertificate)}.pem`;

/** The health checks use the same protocol, so a server with a wrong certificate counts as down. */
function serverProtocol({ protocol = "http", serverTls }: Backend): Lines {
  const isHttp2 = protocol !== "http";
  if (!serverTls) return isHttp2 && "default-server proto h2";
  const { caCertificate, name } = serverTls;
  return [
    `default-server ssl ssl-min-ver TLSv1.2 verify required ca-file ${serverCaFile(caCertificate)}`,
    `default-server sni str(${name}) check-sni ${name} verifyhost ${name}`,
    isHttp2 && "default-server alpn h2 check-alpn h2",
  ];
}

function httpRules({ allowedCidrs, redirectToHttps, rateLimit, timeoutSeconds }: Backend): Lines {
  return [
    "mode http",
    `timeout server ${timeoutSeconds}s`,
    allowedCidrs && "http-request deny unless admitted",
    redirectToHttps && `${REDIRECT} unless { ssl_fc }`,
    rateLimit &&
      limitRate(
        rateLimit,
        "http-request",
        "http_req_rate",
        `deny deny_status 429 hdr retry-after ${rateLimit.seconds}`,
      ),
    // A request that a server may have acted on is sent again only if that is harmless.
    "retry-on conn-failure empty-response",
    "http-request disable-l7-retry unless { method GET HEAD OPTIONS }",
  ];
}

/** The location is written out, because `redirect scheme` would keep a `:80` from the Host header. */
export const REDIRECT = "http-request redirect code 308 location https://%[var(txn.host)]%[pathq]";

function tcpRules({ allowedCidrs, rateLimit }: Backend): Lines {
  return [
    allowedCidrs && "tcp-request content reject unless admitted",
    rateLimit && limitRate(rateLimit, "tcp-request content", "conn_rate", "reject"),
  ];
}

/** A name that leads to a server's default site. */
const NO_SITE = "localhost";

function healthPage({ healthCheckPath, healthCheckHost, passthrough }: Backend): Lines {
  if (!healthCheckPath) return [];
  const ask = (host: string) => [
    "http-check connect default",
    `http-check send meth GET uri ${healthCheckPath} ver HTTP/1.1 hdr host ${host}`,
  ];
  return [
    "option httpchk",
    passthrough &&
      `default-server check-ssl verify none${healthCheckHost ? ` check-sni ${healthCheckHost}` : ""}`,
    // An ingress controller serves its health page only on its default site, so a 4xx from the route's host is
    // followed by a request to the default site. HAProxy can't skip a step of a check, so after a good answer the
    // host is asked again.
    healthCheckHost && [
      ask(healthCheckHost),
      "http-check expect status 200-499",
      `http-check set-var(check.site) status,div(400),bool,iif(${NO_SITE},${healthCheckHost})`,
    ],
    ask(healthCheckHost ? "%[var(check.site)]" : NO_SITE),
    "http-check expect status 200-399",
  ];
}
