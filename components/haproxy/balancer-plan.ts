// What one HAProxy machine does, on every backend.
import type { IngressPlan } from "./ingress-plan";
import type { ApiSettings, MonitorSettings } from "../model/api";
import type { ServedPort } from "../model/ports";
import type { BalancingMethod, HealthCheck } from "../model/api-args";

/** A server behind a balancer. */
export interface BalancedServer {
  name: string;
  address: string;
}

/** A port that is passed on as it is, such as the Kubernetes API's. */
export interface TcpListener {
  port: number;
  members: BalancedServer[];
  /** Default: `port`. */
  memberPort?: number;
  healthCheck: HealthCheck;
  monitor?: MonitorSettings;
  balancingMethod?: BalancingMethod;
  /** Tell the members the client's address. Default: false. */
  proxyProtocol?: boolean;
  /** Who may connect. Default: everyone. */
  allowedCidrs?: string[];
}

/** An address that keepalived holds on one of two machines. */
export interface VirtualAddress {
  address: string;
  /**
   * The other machine's address. It is planned even before that machine exists, so adding the machine changes nothing
   * here.
   */
  peer: string;
  /** Whether this machine takes the address when both start together. True on exactly one. */
  preferred: boolean;
}

export interface BalancerPlan extends BalancedServer {
  listeners: TcpListener[];
  virtualAddress?: VirtualAddress;
  ingress?: IngressPlan;
}

/** The listener for a port of the cluster's balancer. It has no allow-list, as a firewall has already dropped other senders. */
export function listenerFor<Members>(
  { port, targetPort, healthCheck, proxyProtocol }: ServedPort,
  members: Members,
  { monitor, balancingMethod }: Pick<ApiSettings, "monitor" | "balancingMethod">,
) {
  return { port, memberPort: targetPort, members, healthCheck, proxyProtocol, monitor, balancingMethod };
}
