// What a component records as its inputs in the state, so that the pull request's summary can speak of groups, ports
// and routes.
import type { RouteSettings } from "../haproxy/settings/routes";
import { HTTP_PORT, HTTPS_PORT } from "../haproxy/ports";
import { isOutput } from "../validation/inputs";
import type { Job } from "../model/nodes";

export interface PortSummary {
  port: number;
  /** The groups that serve it. */
  groups: string[];
  /** Who may reach it from outside. */
  allowedCidrs: string[];
}

/** A route without the settings that could hold a token. */
export type RouteSummary = Omit<RouteSettings, "host" | "path" | "addresses" | "raw" | "healthCheckPath"> & {
  /** Absent for a route to a group, and also if the addresses are an Output. */
  addresses?: string[];
};

/**
 * A component's inputs in the state. They hold no secret, and no Output, since every child would wait for that
 * Output.
 */
export interface SummaryInputs {
  cluster: string;
  groups?: Record<string, Job>;
  /** The name in the machines' names, for each group that has been renamed. */
  renamedFrom?: Record<string, string>;
  ports?: PortSummary[];
  /** By host and path. */
  routes?: Record<string, RouteSummary>;
  /** On OpenStack: `openstack.allowUncheckedFloatingIp`, if it is set. */
  allowUncheckedFloatingIp?: boolean;
  /** On libvirt: the balancers' shared address. Behind NAT only the libvirt host reaches it. */
  virtualAddress?: { address: string; behindNat: boolean };
}

export function summarizePorts(served: PortSummary[]): PortSummary[] {
  return served.map(({ port, groups, allowedCidrs }) => ({ port, groups, allowedCidrs }));
}

/** `group` is the name of the group that runs HAProxy. */
export function summarizeIngress(
  group: string,
  ingress: { routes: RouteSettings[]; allowedCidrs: string[] },
) {
  const { allowedCidrs } = ingress;
  const routes = ingress.routes.map(({ host, path, addresses, raw, healthCheckPath, ...rest }) => {
    const match = rest.tls === "passthrough" ? host : host + path;
    return [match, { ...rest, addresses: isOutput(addresses) ? undefined : addresses }] as const;
  });
  return {
    ports: [HTTP_PORT, HTTPS_PORT].map((port) => ({ port, groups: [group], allowedCidrs })),
    routes: Object.fromEntries(routes),
  };
}
