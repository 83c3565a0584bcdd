import type { BalancerPlan } from "../../plan/balancer";
import { healthFrontend } from "./health";
import { renderIngress } from "./ingress";
import { tcpListener } from "./listener";
import { type Files, flatten, rawLines, section } from "./syntax";

/** The files under /etc/haproxy, for HAProxy 2.6 and later. */
export function renderHaproxy(plan: BalancerPlan): Files {
  const { name, listeners, ingress } = plan;
  const web = ingress && renderIngress(name, ingress);
  const sections = [
    "# Written by kube-foundation. `pulumi up --refresh` undoes changes made here.\n",
    section(
      "global",
      "default-path config",
      "user haproxy",
      "group haproxy",
      "chroot /var/lib/haproxy",
      "log stdout format short daemon",
      // About 20,000 connections, or as many as the system allows.
      "fd-hard-limit 40000",
      // After a reload, the old process keeps its open connections for this long.
      "hard-stop-after 24h",
      `localpeer ${name}`,
      rawLines(ingress?.raw.global),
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
    healthFrontend(plan),
    listeners.map(tcpListener),
    web?.sections,
  ];
  return { "haproxy.cfg": flatten(sections).join("\n"), ...web?.files };
}
