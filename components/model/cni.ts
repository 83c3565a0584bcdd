import { choice } from "../validation/fields";
import { ICMP, tcp, udp } from "./traffic";
import type { Traffic, CniName } from "./network-args";

export interface Cni {
  betweenNodes: Traffic[];
  /**
   * The bytes that the CNI's tunnel takes from each packet. 0 means no tunnel, so pod addresses appear on the nodes'
   * network.
   */
  overhead: number;
}

const [BGP, TYPHA, VXLAN, IP_IN_IP] = [tcp(179), tcp(5473), udp(4789), { protocol: "4" }];
const CILIUM_HEALTH_AND_HUBBLE = [ICMP, tcp(4240), tcp(4244)];

export const cnis = {
  // Installers disagree on Calico's default tunnel, so this one admits both.
  calico: { betweenNodes: [VXLAN, IP_IN_IP, BGP, TYPHA], overhead: 50 },
  "calico-vxlan": { betweenNodes: [VXLAN, TYPHA], overhead: 50 },
  "calico-ipip": { betweenNodes: [IP_IN_IP, BGP, TYPHA], overhead: 20 },
  "calico-wireguard": { betweenNodes: [udp(51820), VXLAN, IP_IN_IP, BGP, TYPHA], overhead: 60 },
  "calico-native": { betweenNodes: [BGP, TYPHA], overhead: 0 },
  cilium: { betweenNodes: [udp(8472), ...CILIUM_HEALTH_AND_HUBBLE], overhead: 50 },
  "cilium-geneve": { betweenNodes: [udp(6081), ...CILIUM_HEALTH_AND_HUBBLE], overhead: 50 },
  "cilium-native": { betweenNodes: CILIUM_HEALTH_AND_HUBBLE, overhead: 0 },
  // Flannel's own VXLAN port, and the one that Talos gives it.
  flannel: { betweenNodes: [udp(8472), VXLAN], overhead: 50 },
  "flannel-host-gw": { betweenNodes: [], overhead: 0 },
} satisfies Record<CniName, Cni>;

export const cni = choice(Object.keys(cnis) as CniName[]);
