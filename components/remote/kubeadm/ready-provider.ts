import { repeatedStep } from "../../core/provider";
import type { SshHost } from "../../handoff/ssh";
import { type ClusterAccess, ClusterApi } from "./cluster-api";

export interface ReadyInputs extends ClusterAccess {
  /** Each node's incarnation. */
  incarnations: Record<string, string>;
  /** Without one no node can be Ready, so it is enough that Kubernetes knows them. */
  hasPodNetwork: boolean;
  hosts: SshHost[];
}

async function awaitReady({ hosts, hasPodNetwork, ...access }: ReadyInputs) {
  await new ClusterApi(access, "Not every node is Ready").awaitNodes(
    hosts.map(({ name }) => name),
    ({ ready, message }) => hasPodNetwork && !ready && (message || "it has not reported yet"),
  );
}

export const readyProvider = repeatedStep("ready", ["incarnations", "hasPodNetwork"], awaitReady);
