// Rules by which a node refuses new connections to some ports, while the connections that it has can finish. They are
// in the nat table, which sees only a connection's first packet, and come before kube-proxy's.
const NAT = "iptables -w -t nat";

/** `ports` and `exempt` are words of a script. `exempt` lists the sources that are still let in, with commas between. */
export function refuseConnections(chain: string, address: string, ports: string, exempt?: string): string {
  // Nothing listens on port 1, so the kernel refuses the connection.
  const refusal = `${NAT} -A ${chain} -p tcp --syn -d ${address} --dport "$port" -j REDIRECT --to-ports 1`;
  return [
    acceptConnections(chain),
    `${NAT} -N ${chain}`,
    ...(exempt ? [`${NAT} -A ${chain} -s ${exempt} -j RETURN`] : []),
    `for port in ${ports}; do ${refusal}; done`,
    `${NAT} -I PREROUTING -j ${chain}`,
  ].join("\n");
}

/** Undoes `refuseConnections`, also if that was interrupted or has never run. Fails only if the refusal stays in force. */
export const acceptConnections = (chain: string) =>
  `if ${NAT} -S ${chain} >/dev/null 2>&1; then ${NAT} -F ${chain}; fi
{ ${NAT} -D PREROUTING -j ${chain}; ${NAT} -X ${chain}; } 2>/dev/null || true`;
