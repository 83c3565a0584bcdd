// Reads STACKIT's resources for the policies, which speak of OpenStack's.
import type { PolicyResource } from "@pulumi/policy";
import { known, knownItems, types } from "./resources";

type Typed = Pick<PolicyResource, "type" | "props">;

/** A security group's rule under Neutron's names. A property is read only on demand, as an unknown one throws. */
export function ruleOf({ type, props }: Typed): Typed["props"] | undefined {
  if (type !== types.stackitRule) return type === types.firewallRule ? props : undefined;
  const readers = {
    securityGroupId: () => props.securityGroupId,
    direction: () => props.direction,
    protocol: () => props.protocol?.name ?? props.protocol?.number,
    portRangeMin: () => props.portRange?.min,
    portRangeMax: () => props.portRange?.max,
    remoteIpPrefix: () => props.ipRange,
    remoteGroupId: () => props.remoteSecurityGroupId,
  };
  const properties = Object.entries(readers).map(([key, get]) => [key, { get }]);
  return Object.defineProperties({}, Object.fromEntries(properties));
}

export interface StackitPool {
  name: string;
  targetPort: number;
  activeHealthCheck?: unknown;
}

export function poolsOf({ type, props }: Typed): StackitPool[] {
  return type === types.stackitBalancer ? knownItems(() => props.targetPools) : [];
}

/** Each TCP port of a balancer, with the port of its targets. A port that is not known yet is 0. */
export function portsOf(balancer: Typed): { port: number; targetPort: number }[] {
  if (balancer.type !== types.stackitBalancer) return [];
  return knownItems<Typed["props"]>(() => balancer.props.listeners)
    .filter((listener) => known(() => listener.protocol, "") !== "PROTOCOL_UDP")
    .map((listener) => ({
      port: known(() => listener.port, 0),
      targetPort:
        known(() => poolsOf(balancer).find(({ name }) => name === listener.targetPool)?.targetPort, 0) ?? 0,
    }));
}
