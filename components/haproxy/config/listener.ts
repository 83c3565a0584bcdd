import type { TcpListener } from "../balancer-plan";
import { admitOnly, section } from "./syntax";

const CHECKS = {
  readyz: [
    "option httpchk",
    "http-check send meth GET uri /readyz",
    // An API server that is shutting down gets no new connections, but may finish those that it has.
    "http-check expect error-status L7OKC ! string '[-]shutdown failed'",
    "http-check expect status 200",
  ],
  tls: [],
  tcp: [],
};

const METHODS = {
  "round-robin": [],
  "least-connections": ["balance leastconn"],
  "source-address": ["balance source", "hash-type consistent"],
};

export const listenerName = ({ port }: TcpListener) => `port_${port}`;

/**
 * Whether HAProxy closes the connections to a server that fails its checks. It does so only if another server can
 * take them.
 */
export const cutsClients = ({ members }: TcpListener) => members.length > 1;

export function tcpListener(listener: TcpListener): string {
  const { port, members, memberPort = port, healthCheck, proxyProtocol, allowedCidrs } = listener;
  const {
    intervalSeconds = 1,
    timeoutSeconds,
    healthyThreshold = 2,
    unhealthyThreshold = 2,
  } = listener.monitor ?? {};
  return section(
    `listen ${listenerName(listener)}`,
    `bind :${port}`,
    admitOnly(allowedCidrs),
    CHECKS[healthCheck],
    METHODS[listener.balancingMethod ?? "round-robin"],
    timeoutSeconds !== undefined && `timeout check ${timeoutSeconds}s`,
    `default-server check inter ${intervalSeconds}s fall ${unhealthyThreshold} rise ${healthyThreshold}`,
    cutsClients(listener) && [
      "default-server on-marked-down shutdown-sessions",
      // After a reload, no check covers a server that was removed. TCP keep-alives free its clients within 25 s of
      // its shutdown.
      "option srvtcpka",
      "srvtcpka-idle 10s",
      "srvtcpka-intvl 5s",
      "srvtcpka-cnt 3",
    ],
    healthCheck !== "tcp" && "default-server check-ssl verify none",
    proxyProtocol && "default-server send-proxy check-send-proxy",
    members.map(({ name, address }) => `server ${name} ${address}:${memberPort}`),
    // If every server fails its checks, as under load or with a slow etcd, these unchecked backups keep serving
    // slowly.
    healthCheck !== "tcp" && [
      "option allbackups",
      members.map(
        ({ name, address }) => `server ${name}_regardless ${address}:${memberPort} backup no-check`,
      ),
    ],
  );
}
