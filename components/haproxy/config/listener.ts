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

export const listenerName = ({ port }: TcpListener) => `port_${port}`;

/** Whether a server that fails its checks loses its connections. It does if there is another for its clients. */
export const cutsClients = ({ members }: TcpListener) => members.length > 1;

export function tcpListener(listener: TcpListener): string {
  const { port, members, memberPort = port, healthCheck, proxyProtocol, allowedCidrs } = listener;
  return section(
    `listen ${listenerName(listener)}`,
    `bind :${port}`,
    admitOnly(allowedCidrs),
    CHECKS[healthCheck],
    "default-server check inter 1s fall 2 rise 2",
    cutsClients(listener) && [
      "default-server on-marked-down shutdown-sessions",
      // Nobody checks a server that has left the list. Once it is switched off, this frees its clients within 25 s.
      "option srvtcpka",
      "srvtcpka-idle 10s",
      "srvtcpka-intvl 5s",
      "srvtcpka-cnt 3",
    ],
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
