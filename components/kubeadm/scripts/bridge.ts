// The built-in pod network: a bridge on each node, and a route to each other node's pods.
import { shellWord } from "../../model/shell";
import { FOLDER, put } from "./script";

export interface BridgeNode {
  name: string;
  address: string;
  /** The node's share of the pods' range. */
  range: string;
}

export interface BridgePlan {
  podCidr: string;
  mtu: number;
  nodes: BridgeNode[];
}

const UNIT = "kube-foundation-pod-routes.service";
const ROUTES = `${FOLDER}/pod-routes`;
/** A runtime uses the first file by name. This one sorts last, so that a CNI that is installed later takes over. */
const CNI_FILE = "/etc/cni/net.d/99-kube-foundation.conflist";

export const HAS_BRIDGE = `test -e ${CNI_FILE}`;

// systemd-networkd drops routes that it did not make when it restarts, so `PartOf` restarts this unit with it.
const SERVICE = `[Unit]
Description=Routes to the other nodes' pods
Wants=network-online.target
After=network-online.target systemd-networkd.service
PartOf=systemd-networkd.service
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh -e ${ROUTES}
[Install]
WantedBy=multi-user.target
`;

function cniConfiguration(mtu: number, { range }: BridgeNode): string {
  const ipam = { type: "host-local", subnet: range };
  // A node that registers again gets another range, which has to displace the bridge's address.
  const gateway = { isDefaultGateway: true, forceAddress: true };
  const plugins = [
    { type: "bridge", bridge: "cni0", ...gateway, hairpinMode: true, mtu, ipam },
    { type: "portmap", capabilities: { portMappings: true } },
  ];
  return `${JSON.stringify({ cniVersion: "1.0.0", name: "pods", plugins }, null, 2)}\n`;
}

function routes({ podCidr, nodes }: BridgePlan, own: BridgeNode): string {
  // The bridge plugin's own masquerading would also hide a pod's address from the pods of other nodes.
  const masquerade = `POSTROUTING -s ${podCidr} ! -d ${podCidr} -j MASQUERADE`;
  return [
    `iptables -w -t nat -C ${masquerade} 2>/dev/null || iptables -w -t nat -A ${masquerade}`,
    // The node's own range may have belonged to another node before, and the route to that node must go.
    `ip route flush exact ${shellWord(own.range)} proto boot`,
    ...nodes
      .filter(({ name }) => name !== own.name)
      .map(({ range, address }) => `ip route replace ${shellWord(range)} via ${address}`),
    "",
  ].join("\n");
}

export function setUpBridge(plan: BridgePlan, node: BridgeNode): string {
  return [
    put(ROUTES, routes(plan, node)),
    put(`/etc/systemd/system/${UNIT}`, SERVICE),
    `systemctl --quiet enable ${UNIT}`,
    `systemctl restart ${UNIT} || { journalctl -n 10 -u ${UNIT} >&2; exit 1; }`,
    put(CNI_FILE, cniConfiguration(plan.mtu, node)),
    "sync",
  ].join("\n");
}
