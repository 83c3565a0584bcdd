import type { TcpListener } from "../../plan/balancer";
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

export function tcpListener(listener: TcpListener): string {
  const { port, members, memberPort = port, healthCheck, proxyProtocol, allowedCidrs } = listener;
  return section(
    `listen port_${port}`,
    `bind :${port}`,
    admitOnly(allowedCidrs),
    CHECKS[healthCheck],
    "default-server check inter 1s fall 2 rise 2",
    // Nothing else frees the clients of a server that has gone silent, if there is another for them.
    members.length > 1 && "default-server on-marked-down shutdown-sessions",
    healthCheck !== "tcp" && "default-server check-ssl verify none",
    proxyProtocol && "default-server send-proxy check-send-proxy",
    members.map(({ name, address }) => `server ${name} ${address}:${memberPort}`),
    // When all fail their checks, as under load or with a slow etcd, a slow answer is still better than none.
    healthCheck !== "tcp" && [
      "option allbackups",
      members.map(
        ({ name, address }) => `server ${name}_regardless ${address}:${memberPort} backup no-check`,
      ),
    ],
  );
}
