// The frontends that listen on ports 80 and 443.
import type { IngressPlan } from "../ingress-plan";
import type { Guards } from "../route-guards";
import { HTTP_PORT, HTTPS_PORT, LOCAL_TLS_PORT } from "../ports";
import { REDIRECT } from "./backend";
import { LEAVING } from "./health";
import { NOT_FOUND, TERMINATE, TO_HTTPS } from "./maps";
import { type HostKinds, mostSpecific, readRequest } from "./request";
import { admitOnly, type Lines, HAS_RELOAD_FIXES, onlyIf, rawLines, section } from "./syntax";

/** These paths are relative to haproxy.cfg, so that a staged copy can be checked in its own folder. */
export const ROUTES_MAP = "kube-foundation/routes.map";
export const SERVER_NAMES_MAP = "kube-foundation/server-names.map";
export const CERTIFICATES = "kube-foundation/certificates/";

/**
 * This is a TCP port because HAProxy can't pause an abstract socket. With one, a reload that failed to bind would
 * stop the old process too.
 */
const INNER_SOCKET = `127.0.0.1:${LOCAL_TLS_PORT}`;
const TLS = `ssl crt ${CERTIFICATES} alpn h2,http/1.1 ssl-min-ver TLSv1.2`;

const USE_ROUTE = "use_backend %[var(txn.route),field(1,@)]";

const NAME_THE_CLIENT = [
  "http-request set-header x-forwarded-for %[src]",
  "http-request set-header x-real-ip %[src]",
  "http-request set-header x-forwarded-proto %[ssl_fc,iif(https,http)]",
];

/**
 * A browser reuses an HTTP/2 connection for every name on its certificate, even a name that should be passed through.
 * Status 421 makes the browser open a new connection.
 */
const sendBackMisdirected = (has: HostKinds) => [
  mostSpecific("http-request", "txn.tls_route", `map(${SERVER_NAMES_MAP})`, has),
  "http-request deny deny_status 421 if { ssl_fc } { var(txn.tls_route) -m sub @ }",
];

export function frontends(
  ingress: IngressPlan,
  has: HostKinds & { certificates: boolean; passthrough: boolean },
  guards: Guards,
): Lines {
  const { front, allowedCidrs, raw } = ingress;
  const bind = (port: number) => `bind :${port}${front?.proxyProtocol ? " accept-proxy" : ""}`;
  const readsServerName = has.passthrough || !has.certificates;
  return [
    section(
      "frontend web",
      "mode http",
      bind(HTTP_PORT),
      has.certificates && [
        !readsServerName && `${bind(HTTPS_PORT)} ${TLS}`,
        `bind ${INNER_SOCKET} accept-proxy ${TLS}`,
      ],
      "option httplog",
      // On a reload, closing an idle connection would race with the client's next request.
      onlyIf(HAS_RELOAD_FIXES, "option idle-close-on-response"),
      front && `http-after-response set-header connection close if ${LEAVING} !{ status 101 }`,
      "timeout client 60s",
      "timeout http-request 15s",
      "timeout http-keep-alive 60s",
      admitOnly(allowedCidrs),
      readRequest(guards),
      NAME_THE_CLIENT,
      has.passthrough && sendBackMisdirected(has),
      mostSpecific("http-request", "txn.route", `concat(,txn.path),map_beg(${ROUTES_MAP})`, has),
      rawLines(raw.frontend),
      USE_ROUTE,
      `default_backend ${NOT_FOUND}`,
    ),
    section(`backend ${NOT_FOUND}`, "mode http", "http-request deny deny_status 404"),
    section(`backend ${TO_HTTPS}`, "mode http", REDIRECT),
    readsServerName && [
      section(
        "frontend tls",
        bind(HTTPS_PORT),
        "option tcplog",
        admitOnly(allowedCidrs),
        "tcp-request inspect-delay 10s",
        "tcp-request content reject unless { req.ssl_hello_type 1 }",
        "tcp-request content set-var(txn.host) req.ssl_sni,rtrim(.),lower",
        mostSpecific("tcp-request content", "txn.route", `map(${SERVER_NAMES_MAP})`, has),
        USE_ROUTE,
        `default_backend ${TERMINATE}`,
      ),
      section(`backend ${TERMINATE}`, has.certificates && `server web ${INNER_SOCKET} send-proxy-v2`),
    ],
  ];
}
