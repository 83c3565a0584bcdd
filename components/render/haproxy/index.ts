import { type BalancerPlan, HEALTH_PORT } from "../../plan/balancer";
import { tcpListener } from "./listener";
import { type Files, section } from "./syntax";

/** The files under /etc/haproxy, for HAProxy 2.6 and later. */
export function renderHaproxy({ listeners }: BalancerPlan): Files {
  const sections = [
    "# Written by kube-foundation. `pulumi up --refresh` undoes changes made here.\n",
    section(
      "global",
      "default-path config",
      "user haproxy",
      "group haproxy",
      "chroot /var/lib/haproxy",
      "log stdout format short daemon",
      "maxconn 20000",
      "hard-stop-after 24h",
    ),
    section(
      "defaults",
      "mode tcp",
      "log global",
      "option dontlognull",
      "balance roundrobin",
      "retries 3",
      "option redispatch 1",
      "timeout connect 1s",
      "timeout check 2s",
      "timeout client 1h",
      "timeout server 1h",
      "timeout tunnel 4h",
      "timeout client-fin 30s",
    ),
    section(
      "frontend health",
      "mode http",
      "no log",
      `bind 127.0.0.1:${HEALTH_PORT}`,
      "http-request return status 200 hdr x-worker %pid if { path /healthz }",
    ),
    ...listeners.map(tcpListener),
  ];
  return { "haproxy.cfg": sections.join("\n") };
}
