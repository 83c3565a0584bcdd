import type { VirtualAddress } from "../balancer-plan";
import { toNumber } from "../../model/cidr";

/** keepalived listens for its peer this long before it could take the address over. */
export const KEEPALIVED_COMEBACK_SECONDS = 2;

/**
 * The standby takes over after three missed adverts and a delay that shrinks as its priority grows: 0.77 s here.
 * A machine that comes back leaves the address where it is, as a move cuts every connection.
 * Only the machine knows its interface's name, so the apply script writes `interface.conf`.
 */
export function renderKeepalived(ownAddress: string, { address, peer, preferred }: VirtualAddress): string {
  return `# Written by kube-foundation. \`pulumi up --refresh\` undoes changes made here.
global_defs {
  vrrp_version 3
  vrrp_garp_master_refresh 30
}
vrrp_track_process haproxy {
  process haproxy
}
vrrp_instance endpoint {
  state BACKUP
  nopreempt
  include interface.conf
  virtual_router_id ${(toNumber(address) % 255) + 1}
  priority ${preferred ? 250 : 240}
  advert_int 0.25
  unicast_src_ip ${ownAddress}
  unicast_peer {
    ${peer}
  }
  virtual_ipaddress {
    ${address}/32
  }
  track_process {
    haproxy
  }
}
`;
}
