import { immutableChanges, type ImmutableSettings } from "../immutable-settings";
import { changedKeys, hasUnknowns, type Provider } from "../../runtime/provider";
import { type InstallPlan, type Pki } from "../plan";
import { changedKinds, pathsNotTaken, STORED_IN } from "../configuration-changes";
import { renderInit } from "../scripts/configuration";
import { kubeadm, requireNoCluster } from "../scripts/node-scripts";
import { Refusal } from "../../validation/fields";
import { type KubeadmFile, readKubeadmFile } from "../settings/kubeadm-file";
import { ClusterApi } from "../access/cluster-api";
import { type NodeInputs, NodeMachine } from "../access/node-machine";
import { failure } from "../access/shell";

export interface InitInputs extends NodeInputs {
  pki: Pki;
  /** The settings that can't change. States store them under this name, and `check` reads them back. */
  commitments: ImmutableSettings;
  /**
   * The parts of `plan` whose change needs an update. They are repeated here because a preview may not know `plan`,
   * but always knows these. States store them under this name.
   */
  wishes: MutableSettings;
}

type MutableSettings = Pick<InstallPlan, "imageRegistry" | "kubeadm">;

/**
 * Drops the values that a preview does not know yet. An unknown CA id is kept, as it means that the CA is being
 * replaced.
 */
function known({ serviceCidr, podCidr, endpoint, ...immutable }: ImmutableSettings): ImmutableSettings {
  const ifKnown = (value?: string) => (hasUnknowns(value) ? undefined : value);
  return {
    ...immutable,
    serviceCidr: ifKnown(serviceCidr),
    podCidr: ifKnown(podCidr),
    endpoint: ifKnown(endpoint),
  };
}

function configurationOf({ kubeadm = "", imageRegistry }: MutableSettings): KubeadmFile {
  const read = readKubeadmFile(kubeadm);
  const file = read instanceof Refusal ? {} : read;
  return { ...file, ClusterConfiguration: { ...file.ClusterConfiguration, imageRepository: imageRegistry } };
}

/**
 * The stack never reconfigures a cluster, so it accepts a changed configuration only once the cluster has the change
 * too. The error names paths alone, as the values may be secrets.
 */
async function requireTaken(api: ClusterApi, olds: MutableSettings, news: MutableSettings): Promise<void> {
  const [before, after] = [configurationOf(olds), configurationOf(news)];
  const lines: string[] = [];
  for (const kind of changedKinds(before, after)) {
    const paths = pathsNotTaken(before[kind], after[kind], await api.stored(kind));
    lines.push(...paths.map((path) => `${path}, in the ConfigMap ${STORED_IN[kind][0]} of kube-system`));
  }
  if (lines.length === 0) return;
  throw failure(
    `${api.subject}, as the cluster differs from install.kubeadm or install.imageRegistry in`,
    lines.join("\n"),
    'The stack reconfigures no cluster. Set it back, or first make the same change by Kubernetes\' page "Reconfiguring a kubeadm cluster".',
  );
}

/**
 * Runs `kubeadm init`. This resource is never replaced, so a cluster is started only once, even if its first machine
 * is rebuilt.
 */
export const initProvider: Provider<InitInputs, MutableSettings> = {
  async check(olds, news) {
    const reasons = "commitments" in olds ? immutableChanges(olds.commitments, known(news.commitments)) : [];
    return { inputs: news, failures: reasons.map((reason) => ({ property: "", reason })) };
  },

  async create(inputs) {
    const { plan, clusterId, wishes: mutable } = inputs;
    const machine = new NodeMachine(inputs);
    const joinState = await machine.joinState();
    if (joinState !== "member") {
      await machine.prepare(joinState);
      console.log(`${machine.node.name}: starting the cluster`);
      const init = kubeadm("init", renderInit(plan, machine.node), inputs);
      await machine.runKubeadm("start the cluster", [requireNoCluster(plan), init]);
    }
    return { id: clusterId, outs: mutable };
  },

  async diff(_id, olds, { wishes: mutable }) {
    return { changes: changedKeys(olds, mutable, ["imageRegistry", "kubeadm"]).length > 0 };
  },

  async update(_id, olds, { wishes: mutable, ...access }) {
    await requireTaken(new ClusterApi(access, "The change to install can't be recorded"), olds, mutable);
    return { outs: mutable };
  },
};
