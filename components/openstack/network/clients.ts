import { routedPodRanges } from "../../model/firewall";
import { EVERYONE } from "../../validation/addresses";
import type { ClusterNetwork } from "../cluster-network";
import type { Range } from "./firewall";

export interface Audience {
  /** Who may reach the port, beside the cluster itself. */
  allowedCidrs: string[];
  /**
   * Whether to refuse even the cluster's calls through the public address, since others may share the cluster's
   * router.
   */
  insideOnly?: boolean;
}

/**
 * The ranges that may reach a port of a balancer. The list is never empty, as an empty list would open an Octavia
 * listener to everyone.
 */
export function clientsOf(
  { subnets, context }: ClusterNetwork,
  { allowedCidrs, insideOnly }: Audience,
): Range[] {
  if (allowedCidrs.includes(EVERYONE)) return [EVERYONE];
  const fromOutside = insideOnly ? [] : [subnets.routerRange ?? [], context.nodesPublicRanges].flat();
  return [...allowedCidrs, subnets.nodes.range, ...routedPodRanges(context.settings), ...fromOutside];
}
