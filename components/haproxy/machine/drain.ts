// How a machine behind another balancer leaves without losing a request. systemd runs this at every shutdown.
import { HEALTH_PORT, LEAVE_PATH } from "../ports";
import type { Files } from "../config/syntax";

/**
 * Octavia takes at most this long to drop a member. With `FINISH_SECONDS`, it fits into the 60 s that Nova allows a
 * shutdown.
 */
const NOTICE_SECONDS = 30;
const FINISH_SECONDS = 20;

const DRAIN_SCRIPT = "haproxy/kube-foundation/drain";
export const DRAIN_UNIT = "haproxy/kube-foundation/haproxy-drain.service";

/**
 * OVN does not use the health page. Its check is a SYN without TCP options, which no real client sends, so dropping
 * such packets fails the check while the ports still serve. In tcpdump's terms this BPF is `tcp and ether[46:2] =
 * 0x5002`.
 */
const DROP_BARE_SYN = "6,48 0 0 23,21 0 3 6,40 0 0 46,21 0 1 20482,6 0 0 2,6 0 0 0";

const script = (address: string) => String.raw`#!/bin/bash
master=$(systemctl show --property MainPID --value haproxy)
((master > 0)) || exit 0
device=$(ip -o address show to ${address} | awk '{ print $2; exit }')

timeout 5 bash -c 'exec 3<>/dev/tcp/127.0.0.1/${HEALTH_PORT} && printf "POST ${LEAVE_PATH} HTTP/1.0\r\n\r\n" >&3 && cat <&3'
tc qdisc replace dev "$device" clsact
tc filter add dev "$device" ingress protocol ip pref ${HEALTH_PORT} bpf direct-action bytecode '${DROP_BARE_SYN}'
sleep ${NOTICE_SECONDS}

# HAProxy closes its ports, and ends once the last connection has.
kill -USR1 "$master"
timeout ${FINISH_SECONDS} tail --pid "$master" --follow /dev/null
tc filter delete dev "$device" ingress pref ${HEALTH_PORT}
exit 0
`;

/** systemd stops units in the reverse of their order, so HAProxy and the network outlast this one. */
const UNIT = `[Unit]
Description=Take this machine out of its load balancer before it shuts down
After=haproxy.service network.target

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/true
ExecStop=/bin/bash /etc/${DRAIN_SCRIPT}
TimeoutStopSec=90

[Install]
WantedBy=multi-user.target
`;

/** The drain's script and unit, by path under /etc, for the machine with this address. */
export function drainFiles(address: string): Files {
  return { [DRAIN_SCRIPT]: script(address), [DRAIN_UNIT]: UNIT };
}
