import { changedKeys, hasUnknowns, type Provider } from "../../core/provider";
import { brokenCommitments, type Commitments, type InstallPlan, type Pki } from "../../plan/install";
import { renderInit } from "../../render/kubeadm/configuration";
import { kubeadm, requireNoCluster } from "../../render/kubeadm/node-scripts";
import { ClusterApi } from "./cluster-api";
import { type NodeInputs, NodeMachine } from "./node-machine";

export interface InitInputs extends NodeInputs {
  pki: Pki;
  commitments: Commitments;
  /** What of `plan` a change is noticed in. Unlike that, every preview knows it. */
  wishes: Wishes;
}

type Wishes = Pick<InstallPlan, "version" | "imageRegistry" | "kubeadm">;

/** An authority that is not known is one that is about to be replaced, so those stay. */
function known({ podCidr, endpoint, ...commitments }: Commitments): Commitments {
  const ifKnown = (value?: string) => (hasUnknowns(value) ? undefined : value);
  return { ...commitments, podCidr: ifKnown(podCidr), endpoint: ifKnown(endpoint) };
}

/** Starts the cluster. Nothing replaces this resource, so that happens once, whatever becomes of the machine. */
export const initProvider: Provider<InitInputs, Wishes> = {
  async check(olds, news) {
    const reasons = "commitments" in olds ? brokenCommitments(olds.commitments, known(news.commitments)) : [];
    return { inputs: news, failures: reasons.map((reason) => ({ property: "", reason })) };
  },

  async create(inputs) {
    const { plan, clusterId, pki, wishes } = inputs;
    const machine = new NodeMachine(inputs);
    const standing = await machine.standing();
    if (standing !== "member") {
      await machine.prepare(standing);
      console.log(`${machine.node.name}: starting the cluster`);
      const init = kubeadm("init", renderInit(plan, machine.node), clusterId, pki);
      await machine.step("start the cluster", [requireNoCluster(plan), init]);
    }
    return { id: clusterId, outs: wishes };
  },

  async diff(_id, olds, { wishes }) {
    return { changes: changedKeys(olds, wishes, ["version", "imageRegistry", "kubeadm"]).length > 0 };
  },

  async update(_id, olds, { wishes, ...access }) {
    if (olds.version !== wishes.version) {
      await new ClusterApi(access, "The upgrade can't be recorded").requireVersion(wishes.version);
    }
    for (const key of changedKeys(olds, wishes, ["imageRegistry", "kubeadm"])) {
      console.warn(
        `warning: install.${key} has changed, which only nodes that join from now on will notice. The cluster's ` +
          "own settings are in the ConfigMaps of kube-system: see Kubernetes' page on reconfiguring kubeadm.",
      );
    }
    return { outs: wishes };
  },
};
