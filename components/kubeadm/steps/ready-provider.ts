import { changedKeys, hasUnknowns, type Provider } from "../../runtime/provider";
import type { SshHost } from "../../model/ssh";
import { ClusterApi, faultsAmong } from "../access/cluster-api";
import { notReadyReason } from "../leaving/readmission";
import { survey } from "../access/survey";
import { type CertificateAccess, reissueExpiredKubelets } from "../certificates/kubelets";
import type { ApiAccess } from "../scripts/configuration";

export interface ReadyOutputs {
  /** Each node's incarnation. */
  incarnations: Record<string, string>;
  hasPodNetwork: boolean;
}

export interface ReadyInputs extends CertificateAccess, ReadyOutputs {
  hosts: SshHost[];
  /** Only the command `kubeconfig` reads this. */
  api: ApiAccess;
}

const namesOf = ({ hosts }: ReadyInputs) => hosts.map(({ name }) => name);

async function awaitReady(inputs: ReadyInputs): Promise<ReadyOutputs> {
  const { incarnations, hasPodNetwork } = inputs;
  const advice =
    "Mend, rebuild or remove the node. Until then `pulumi up` fails and deletes nothing, so a rule that you remove stays open.";
  const api = new ClusterApi(inputs, "Not every node is Ready");
  // A node that was switched off for months is silent because its certificate has expired.
  const nodes = await api.nodes();
  await reissueExpiredKubelets(
    inputs,
    inputs.hosts.filter(({ name }) => nodes.get(name)?.ready === "Unknown"),
  );
  await api.awaitNodes(namesOf(inputs), notReadyReason(hasPodNetwork), advice);
  return { incarnations, hasPodNetwork };
}

/** Fails every `up` until each node in the settings is Ready. */
export const readyProvider: Provider<ReadyInputs, ReadyOutputs> = {
  async create(inputs) {
    return { id: "ready", outs: await awaitReady(inputs) };
  },

  async diff(_id, olds, news) {
    if (changedKeys(olds, news, ["incarnations", "hasPodNetwork"]).length > 0) return { changes: true };
    if (hasUnknowns([news.controlPlanes, news.privateKey])) return { changes: true };
    // The cached survey may date from the start of the run. It is trusted if no control plane answered, and repeated
    // otherwise.
    const nodes = (await survey(news)) && (await new ClusterApi(news, "").tryNodes());
    const reasons = nodes
      ? faultsAmong(nodes, namesOf(news), notReadyReason(news.hasPodNetwork))
      : ["no control plane could be asked"];
    for (const reason of reasons) console.warn(`warning: not every node is Ready: ${reason}`);
    return { changes: reasons.length > 0 };
  },

  async update(_id, _olds, news) {
    return { outs: await awaitReady(news) };
  },
};
