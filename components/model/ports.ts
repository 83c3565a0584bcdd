// Which ports the cluster's balancer serves, to whom and from which nodes.
import type { ApiSettings } from "./api";
import { API_PORT, distributions } from "./distributions";
import type { DistributionName } from "./cluster-args";
import type { HealthCheck } from "./api-args";
import type { Role } from "./node-group-args";

export interface ServedPort {
  port: number;
  targetPort: number;
  /** The node groups that serve it. Each has nodes. */
  groups: string[];
  /** Whether `api.members` serve it too. */
  ofControlPlane: boolean;
  /** Who may reach it from outside. The cluster itself always may. */
  allowedCidrs: string[];
  /** Only the cluster may, and only at the private address. */
  insideOnly: boolean;
  healthCheck: HealthCheck;
  proxyProtocol: boolean;
}

export interface PortSettings {
  distribution: DistributionName;
  allowedCidrs: string[];
  api: ApiSettings;
  nodeGroups: Record<string, { role: Role; nodes: number[] }>;
  constellation?: { debug: boolean };
}

const CONSTELLATION_DEBUG_PORT = 4000;

/** The distribution's own ports of the control plane that `allowedCidrs` reach. */
export function publicPortsOf({
  distribution,
  constellation,
}: Pick<PortSettings, "distribution" | "constellation">) {
  const debug = distribution === "constellation" && constellation?.debug;
  return [...distributions[distribution].publicPorts, ...(debug ? [CONSTELLATION_DEBUG_PORT] : [])];
}

/** In the order of their numbers. A port that no node serves is left out. */
export function servedPorts(settings: PortSettings): ServedPort[] {
  const { api, allowedCidrs, nodeGroups } = settings;
  const { insidePorts, ingressPorts, healthCheck } = distributions[settings.distribution];
  const staffed = Object.entries(nodeGroups).filter(([, group]) => group.nodes.length > 0);
  const withRole = (...roles: Role[]) =>
    staffed.filter(([, { role }]) => roles.includes(role)).map(([name]) => name);
  const routers = (["infra", "worker", "control-plane"] as const).map((role) => withRole(role));

  const served = (port: number, details: Partial<ServedPort> = {}): ServedPort => ({
    port,
    targetPort: port,
    groups: withRole("control-plane", "bootstrap"),
    ofControlPlane: details.groups === undefined,
    allowedCidrs,
    insideOnly: details.allowedCidrs?.length === 0,
    healthCheck: port === API_PORT ? (api.healthCheck ?? healthCheck) : "tcp",
    proxyProtocol: false,
    ...details,
  });
  const ingress = {
    groups: routers.find((groups) => groups.length > 0) ?? [],
    allowedCidrs: api.ingressAllowedCidrs,
    proxyProtocol: api.proxyProtocol,
  };
  const extra = api.ports.map(({ port, targetPort = port, group, allowedCidrs, proxyProtocol }) =>
    served(port, {
      targetPort,
      proxyProtocol,
      ...(allowedCidrs && { allowedCidrs }),
      ...(group && { groups: staffed.map(([name]) => name).filter((name) => name === group) }),
    }),
  );

  return [
    ...publicPortsOf(settings).map((port) => served(port)),
    ...insidePorts.map((port) => served(port, { allowedCidrs: [] })),
    ...ingressPorts.map((port) => served(port, ingress)),
    ...extra,
  ]
    .filter(({ groups, ofControlPlane }) => groups.length > 0 || (ofControlPlane && api.members))
    .sort((one, other) => one.port - other.port);
}
