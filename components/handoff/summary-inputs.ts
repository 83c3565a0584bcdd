// What a component records as its inputs in the state, so that the pull request's summary can speak of groups, ports
// and routes.
import { knownPartOf, oneForEachHost, type RouteSettings } from "../haproxy/settings/routes";
import { HTTP_PORT, HTTPS_PORT } from "../haproxy/ports";
import type { Job } from "../model/nodes";
import { routeName } from "../model/setting-entries";
import { isOutput } from "../validation/inputs";

export interface PortSummary {
  port: number;
  /** The port of the groups' machines. Absent in a state from release 0.1.0. */
  targetPort?: number;
  /** The groups that serve it. */
  groups: string[];
  /** Who may reach it from outside. */
  allowedCidrs: string[];
  /** On STACKIT: which of the cluster's balancers has the port. */
  balancer?: string;
}

/** A route without the settings that can hold a token, and without those that are Outputs. */
export type RouteSummary = Omit<
  ReturnType<typeof knownPartOf>,
  "host" | "path" | "raw" | "healthCheckPath" | "serverTls"
> & {
  /** Present if the servers are called over TLS. */
  serverTls?: true;
  /** Present if `allowedCidrs` is an Output, so that the route is not taken for an open one. */
  hasUnknownAllowList?: true;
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

export function summarizeGroups(groups: { name: string; role: Job; renamedFrom?: string }[]) {
  const renames = groups.flatMap(({ name, renamedFrom }) => (renamedFrom ? [[name, renamedFrom]] : []));
  return {
    groups: Object.fromEntries(groups.map(({ name, role }) => [name, role])),
    renamedFrom: renames.length > 0 ? (Object.fromEntries(renames) as Record<string, string>) : undefined,
  };
}

export function summarizePorts(served: PortSummary[]): PortSummary[] {
  return served.map(({ port, targetPort, groups, allowedCidrs }) => ({
    port,
    targetPort,
    groups,
    allowedCidrs,
  }));
}

/** `group` is the name of the group that runs HAProxy. */
export function summarizeIngress(
  group: string,
  ingress: { routes: RouteSettings[]; allowedCidrs: string[] },
) {
  const { allowedCidrs } = ingress;
  const routes = oneForEachHost(ingress.routes).map((route) => {
    const { host, path, raw, healthCheckPath, serverTls, ...rest } = knownPartOf(route);
    return [
      routeName(route),
      {
        ...rest,
        ...(route.serverTls && { serverTls: true }),
        ...(isOutput(route.allowedCidrs) && { hasUnknownAllowList: true }),
      },
    ];
  });
  return {
    ports: [HTTP_PORT, HTTPS_PORT].map((port) => ({ port, groups: [group], allowedCidrs })),
    routes: Object.fromEntries(routes) as Record<string, RouteSummary>,
  };
}
