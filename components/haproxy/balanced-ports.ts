import { API_PORT } from "../model/distributions";
import { type PortSettings, servedPorts } from "../model/ports";
import type { IngressSettings } from "./settings/ingress";

/**
 * The ports of a group's nodes that the cluster's load balancer or the ingress sends to. The API's port is left out:
 * pods call it directly, and an API server finishes its requests by itself when it stops.
 */
export function balancedPortsOf(
  group: string,
  settings: PortSettings & { ingress?: IngressSettings },
): number[] {
  const ports = [
    ...servedPorts(settings).flatMap(({ groups, targetPort }) => (groups.includes(group) ? targetPort : [])),
    ...(settings.ingress?.routes ?? []).flatMap((route) => (route.group === group ? route.port : [])),
  ];
  return [...new Set(ports)].filter((port) => port !== API_PORT).sort((one, other) => one - other);
}
