import { type CniName, cnis } from "./cni";
import { type DistributionName, distributions } from "./distributions";

/** What is left of the network's MTU after the pod network's tunnel. */
export function podMtu(networkMtu: number, distribution: DistributionName, cni?: CniName): number {
  return networkMtu - (cni ? cnis[cni] : distributions[distribution]).overhead;
}
