// Stick tables, and the peers that share them.
import type { BalancedServer } from "../balancer-plan";
import type { Backend } from "../ingress-plan";
import { LOCAL_PEER_PORT, PEER_PORT } from "../ports";
import { admitOnly, type Lines, section } from "./syntax";

export const shared = (table: string) => `balancers/${table}`;
export const stickyTable = ({ target }: Backend) => `sticky_${target}`;
export const rateTable = ({ seconds }: { seconds: number }) => `rate_${seconds}s`;

function tablesOf(backend: Backend): string[] {
  const { sticky, rateLimit } = backend;
  const period = `${rateLimit?.seconds}s`;
  const rates = `expire ${period} store http_req_rate(${period}),conn_rate(${period})`;
  return [
    ...(sticky === "address" ? [`table ${stickyTable(backend)} type ip size 100k expire 1h`] : []),
    ...(rateLimit ? [`table ${rateTable(rateLimit)} type string len 32 size 100k ${rates}`] : []),
  ];
}

export function peerSections(self: string, peers: BalancedServer[], backends: Backend[]): Lines {
  const others = peers.filter(({ name }) => name !== self);
  const local = `127.0.0.1:${LOCAL_PEER_PORT}`;
  return [
    section(
      "peers balancers",
      `bind ${local}`,
      `server ${self}`,
      others.map(({ name, address }) => `server ${name} ${address}:${PEER_PORT}`),
      [...new Set(backends.flatMap(tablesOf))].sort(),
    ),
    // The peer protocol has no authentication, and a peers section takes no allow-list, so this listener filters in
    // front of it.
    section(
      "listen peer_gate",
      "no log",
      `bind :${PEER_PORT}`,
      admitOnly(others.map(({ address }) => address)),
      `server local ${local}`,
    ),
  ];
}
