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
    // Nothing else frees the clients of a server that has gone silent.
    "default-server check inter 1s fall 2 rise 2 on-marked-down shutdown-sessions",
    healthCheck !== "tcp" && "default-server check-ssl verify none",
    proxyProtocol && "default-server send-proxy check-send-proxy",
    members.map(({ name, address }) => `server ${name} ${address}:${memberPort}`),
  );
}
