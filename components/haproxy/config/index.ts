import type { BalancerPlan } from "../balancer-plan";
import { healthFrontend } from "./health";
import { renderIngress } from "./ingress";
import { tcpListener } from "./listener";
import { watchForOldProcesses } from "./old-process";
import { type Files, flatten, HAS_RELOAD_FIXES, onlyIf, rawLines, section } from "./syntax";

/** The files under /etc/haproxy, for HAProxy 2.4 and later. */
export function renderHaproxy(plan: BalancerPlan): Files {
  const { name, listeners, ingress } = plan;
  const web = ingress && renderIngress(name, ingress);
  const watch = watchForOldProcesses(listeners);
  const sections = [
    "# Written by kube-foundation. `pulumi up --refresh` undoes changes made here.\n",
    section(
      "global",
      "default-path config",
      "user haproxy",
      "group haproxy",
      "chroot /var/lib/haproxy",
      "log stdout format short daemon",
      // HAProxy wants two file descriptors for each connection and one for each check. Checks don't all run at once,
      // so it needs far fewer, and `no strict-limits` lets it start without them.
      "maxconn 20000",
      "no strict-limits",
      // This socket lets a reload pass the listening sockets to the new process, so that no connection is lost. From
      // 2.5 on HAProxy does that by itself. Before 2.4.17 the socket would make a failed reload end the old process
      // too.
      onlyIf(
        "version_before(2.5)",
        onlyIf(HAS_RELOAD_FIXES, "stats socket /var/lib/haproxy/stats mode 600 expose-fd listeners"),
      ),
      // The lists in these rules are short, so the cache of their results would cost more than it saves.
      "tune.pattern.cache-size 0",
      // After a reload, the old process keeps its open connections for this long.
      "hard-stop-after 24h",
      `localpeer ${name}`,
      watch.global,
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
    healthFrontend(plan, watch.health),
    listeners.map(tcpListener),
    web?.sections,
  ];
  return { "haproxy.cfg": flatten(sections).join("\n"), ...watch.files, ...web?.files };
}
