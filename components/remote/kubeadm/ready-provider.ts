import { changedKeys, type Provider } from "../../core/provider";
import type { SshHost } from "../../handoff/ssh";
import { type ClusterAccess, ClusterApi } from "./cluster-api";

export interface ReadyOutputs {
  /** Each node's incarnation. */
  incarnations: Record<string, string>;
  /** Without one no node can be Ready, so it is enough that Kubernetes knows them. */
  hasPodNetwork: boolean;
}

export interface ReadyInputs extends ReadyOutputs, ClusterAccess {
  hosts: SshHost[];
}

async function awaitReady({ hosts, incarnations, hasPodNetwork, ...access }: ReadyInputs) {
  await new ClusterApi(access, "Not every node is Ready").awaitNodes(
    hosts.map(({ name }) => name),
    ({ ready, message }) => hasPodNetwork && !ready && (message || "it has not reported yet"),
  );
  return { incarnations, hasPodNetwork };
}

export const readyProvider: Provider<ReadyInputs, ReadyOutputs> = {
  async create(inputs) {
    return { id: "ready", outs: await awaitReady(inputs) };
  },
  async diff(_id, olds, news) {
    return { changes: changedKeys(olds, news, ["incarnations", "hasPodNetwork"]).length > 0 };
  },
  async update(_id, _olds, news) {
    return { outs: await awaitReady(news) };
  },
};
