// Which ports the cluster's balancer serves, to whom and from which nodes.
import type { ApiSettings } from "./api";
import { API_PORT, distributions } from "./distributions";
import type { DistributionName } from "./cluster-args";
import type { HealthCheck } from "./api-args";
import type { Role } from "./node-group-args";
import type { CheckedInput } from "../validation/inputs";

export interface ServedPort {
  port: number;
  targetPort: number;
  /** The node groups that serve the port. Groups without nodes are left out. */
  groups: string[];
  /** Whether this is a port of the control plane, which `api.members` then serve too. */
  ofControlPlane: boolean;
  /** Who may reach the port from outside. The cluster itself always may. */
  allowedCidrs: string[];
  /** Whether only the cluster may reach the port, and only at the private address. */
  insideOnly: boolean;
  healthCheck: CheckedInput<HealthCheck>;
  proxyProtocol: CheckedInput<boolean>;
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

/** The balancer's ports, sorted by number. A port that no node serves is left out. */
export function servedPorts(settings: PortSettings): ServedPort[] {
  const { api, allowedCidrs, nodeGroups } = settings;
  const { insidePorts, ingressPorts, healthCheck } = distributions[settings.distribution];
  const withNodes = Object.entries(nodeGroups).filter(([, group]) => group.nodes.length > 0);
  const withRole = (...roles: Role[]) =>
    withNodes.filter(([, { role }]) => roles.includes(role)).map(([name]) => name);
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
      ...(group && { groups: withNodes.map(([name]) => name).filter((name) => name === group) }),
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
