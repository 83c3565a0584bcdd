import { cnis } from "./cni";
import { distributions } from "./distributions";
import type { CniName } from "./network-args";
import type { DistributionName } from "./cluster-args";

/** What is left of the network's MTU after the pod network's tunnel. */
export function podMtu(networkMtu: number, distribution: DistributionName, cni?: CniName): number {
  return networkMtu - (cni ? cnis[cni] : distributions[distribution]).overhead;
}
