// The settings with which the stack takes over the balancer in front of a Terraform state's API servers.
import { API_PORT } from "../../model/distributions";
import type { TerraformResource, TerraformState, Values } from "./terraform-state";

export interface FoundPort {
  listener: TerraformResource;
  pool: TerraformResource;
  monitor?: TerraformResource;
  members: TerraformResource[];
  /** Each member's address and port. */
  targets: { address: string; protocol_port: number }[];
}

export interface FoundBalancer {
  balancer: TerraformResource;
  ports: FoundPort[];
  floatingIp?: TerraformResource;
}

export function findBalancer(state: TerraformState): FoundBalancer | undefined {
  const ofApi = state.all("lb_listener").find(({ values }) => values.protocol_port === API_PORT);
  const balancer = state.withId("lb_loadbalancer", ofApi?.values.loadbalancer_id);
  if (!balancer) return undefined;
  const { id, vip_port_id: portId } = balancer.values;
  const ports = state
    .all("lb_listener")
    .filter(({ values }) => values.loadbalancer_id === id)
    .flatMap((listener) => {
      const pool = state
        .all("lb_pool")
        .find(
          ({ values }) =>
            values.listener_id === listener.values.id || values.id === listener.values.default_pool_id,
        );
      if (!pool) return [];
      const ofPool = (kind: string) =>
        state.all(kind).filter(({ values }) => values.pool_id === pool.values.id);
      const members = [...ofPool("lb_member"), ...ofPool("lb_members")];
      return {
        listener,
        pool,
        monitor: ofPool("lb_monitor")[0],
        members,
        targets: members.flatMap(({ values }) => values.member ?? values),
      };
    });
  const link = state.all("networking_floatingip_associate").find(({ values }) => values.port_id === portId);
  const floatingIp = state
    .all("networking_floatingip")
    .find(({ values }) => values.port_id === portId || values.address === link?.values.floating_ip);
  return { balancer, ports, floatingIp };
}

const CHECKS: Record<string, string> = { TCP: "tcp", "TLS-HELLO": "tls", HTTPS: "readyz" };
const METHODS: Record<string, string> = {
  LEAST_CONNECTIONS: "least-connections",
  SOURCE_IP: "source-address",
};

export const isApi = ({ listener }: FoundPort) => listener.values.protocol_port === API_PORT;

/** Why the stack can't take the port over without replacing a part of it, if it can't. */
export function portRefusal(port: FoundPort, group: string | undefined): string | undefined {
  const { listener, pool, monitor, targets } = port;
  if (
    listener.values.protocol !== "TCP" ||
    !["TCP", ...(isApi(port) ? [] : ["PROXY"])].includes(pool.values.protocol)
  ) {
    return `it speaks ${listener.values.protocol} to clients and ${pool.values.protocol} to servers, and the stack's ports speak TCP`;
  }
  const type = monitor?.values.type ?? "TCP";
  if (isApi(port) ? !CHECKS[type] : type !== "TCP")
    return `its monitor's type ${type} would be replaced; delete the monitor first`;
  if (new Set(targets.map((target) => target.protocol_port)).size > 1)
    return "its members listen on different ports";
  if (isApi(port))
    return targets.every((target) => target.protocol_port === API_PORT)
      ? undefined
      : `its members are not on port ${API_PORT}`;
  return group === undefined ? "its members are not just the nodes of one group" : undefined;
}

/** `groups` has the node group behind each further port. `others` are the API's members that are no adopted nodes. */
export function apiSettingsOf(
  { balancer, floatingIp }: FoundBalancer,
  ports: Map<FoundPort, string | undefined>,
  others: string[],
): Values {
  const { pool, monitor } = [...ports.keys()].find(isApi) as FoundPort;
  const further = [...ports].filter(([port]) => !isApi(port));
  const timing = monitor && {
    ...{
      intervalSeconds: monitor.values.delay,
      timeoutSeconds: Math.min(monitor.values.timeout, monitor.values.delay),
    },
    ...{
      healthyThreshold: monitor.values.max_retries,
      unhealthyThreshold: monitor.values.max_retries_down || undefined,
    },
  };
  return {
    ...(floatingIp ? { floatingIp: floatingIp.values.address } : { public: false }),
    members: others,
    healthCheck: CHECKS[monitor?.values.type ?? "TCP"],
    monitor: timing,
    balancingMethod: METHODS[pool.values.lb_method],
    ports: further.map(([{ listener, pool, targets }, group]) => ({
      ...{ port: listener.values.protocol_port, targetPort: targets[0]?.protocol_port, group },
      allowedCidrs: clientsOf(listener),
      proxyProtocol: pool.values.protocol === "PROXY" || undefined,
    })),
    adopt: {
      loadBalancerId: balancer.values.id,
      ports: Object.fromEntries(
        [...ports.keys()].map(({ listener, pool, monitor }) => [
          listener.values.protocol_port,
          { listenerId: listener.values.id, poolId: pool.values.id, monitorId: monitor?.values.id },
        ]),
      ),
    },
  };
}

/** A listener without a list admits everyone, and taking it over must shut nobody out. */
export const clientsOf = ({ values }: TerraformResource): string[] =>
  values.allowed_cidrs?.length ? values.allowed_cidrs : ["0.0.0.0/0"];
