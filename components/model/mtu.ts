import { cnis } from "./cni";
import { distributions } from "./distributions";
import type { CniName } from "./network-args";
import type { DistributionName } from "./cluster-args";
import { type CheckedInput, mapInput } from "../validation/inputs";

/** Why `network.mtu` can't change. */
export const KEEP_THEIR_MTU =
  "running machines and their pods would keep the old one, and large packets would be lost";

export const mtuInWords = (mtu: CheckedInput<number | undefined>) =>
  mapInput(mtu, (bytes) => `${bytes ?? "none"}`);

/** What is left of the network's MTU after the pod network's tunnel. */
export function podMtu(networkMtu: number, distribution: DistributionName, cni?: CniName): number {
  return networkMtu - (cni ? cnis[cni] : distributions[distribution]).overhead;
}

export const ETHERNET_MTU = 1500;
