import { type Backend, shortHash } from "../../plan/ingress";
import { type Lines, rawLines, section, sourceAcl } from "./syntax";
import { rateTable, shared, stickyTable } from "./tables";

/** One client on one route. */
const RATE_KEY = "src,concat(@,txn.route_id)";

export function backendSection(backend: Backend): string {
  const { name, target, members, port, passthrough, allowedCidrs, sticky, proxyProtocol, raw } = backend;
  const cookie = (server: string) => (sticky === "cookie" ? ` cookie ${shortHash(server)}` : "");
  return section(
    `backend ${name}`,
    allowedCidrs && sourceAcl("admitted", allowedCidrs),
    passthrough ? tcpRules(backend) : httpRules(backend),
    sticky === "cookie" && `cookie route_${shortHash(target)} insert indirect nocache httponly`,
    sticky === "address" && `stick on src table ${shared(stickyTable(backend))}`,
    healthCheck(backend),
    proxyProtocol && "default-server send-proxy",
    rawLines(raw),
    members.map((member) => `server ${member.name} ${member.address}:${port}${cookie(member.name)}`),
  );
}

function httpRules({ allowedCidrs, redirectToHttps, rateLimit, timeoutSeconds }: Backend): Lines {
  return [
    "mode http",
    `timeout server ${timeoutSeconds}s`,
    allowedCidrs && "http-request deny unless admitted",
    redirectToHttps && `${REDIRECT} unless { ssl_fc }`,
    rateLimit && [
      `http-request track-sc0 ${RATE_KEY} table ${shared(rateTable(rateLimit))}`,
      `http-request deny deny_status 429 hdr retry-after ${rateLimit.seconds} if { sc_http_req_rate(0) gt ${rateLimit.requests} }`,
    ],
    // A request that a server may have acted on is sent again only if that is harmless.
    "retry-on conn-failure empty-response",
    "http-request disable-l7-retry unless { method GET HEAD OPTIONS }",
  ];
}

/** Not `redirect scheme`, which would keep a `:80` from the Host header. */
export const REDIRECT = "http-request redirect code 308 location https://%[var(txn.host)]%[pathq]";

function tcpRules({ allowedCidrs, rateLimit }: Backend): Lines {
  return [
    allowedCidrs && "tcp-request content reject unless admitted",
    rateLimit && [
      `tcp-request content track-sc0 ${RATE_KEY} table ${shared(rateTable(rateLimit))}`,
      `tcp-request content reject if { sc_conn_rate(0) gt ${rateLimit.requests} }`,
    ],
  ];
}

function healthCheck({ healthCheckPath, passthrough }: Backend): Lines {
  return [
    "default-server check inter 2s fall 2 rise 2",
    healthCheckPath && [
      "option httpchk",
      `http-check send meth GET uri ${healthCheckPath}`,
      passthrough && "default-server check-ssl verify none",
    ],
  ];
}
