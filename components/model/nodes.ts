import type { Role } from "./node-group-args";
export function nodeName(clusterName: string, group: string, number: number): string {
  return `${clusterName}-${group}-${number}`;
}

/** A node's zone depends only on its number, so that removing a node moves no other. */
export function zoneOf(zones: string[], number: number): string | undefined {
  return zones[(number - 1) % zones.length];
}

/** What a machine is for. The ingress tier's machines are balancers too. */
export type Job = Role | "bastion" | "balancer";
