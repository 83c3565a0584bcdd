// Hands a node that runs already to the cloud controller, or takes it back. A node that joins needs none of this.
import { cloudKubeletFlags } from "../model/cloud-config";
import type { ClusterApi, NodeStatus } from "./access/cluster-api";
import type { NodeMachine } from "./access/node-machine";
import { shellWord } from "../model/shell";

/** A kubelet registers with this taint, and the cloud controller removes it. */
const UNINITIALIZED = "node.cloudprovider.kubernetes.io/uninitialized";

export const awaitsController = ({ taints }: NodeStatus) => taints.some(({ key }) => key === UNINITIALIZED);

/** The controller sets this label when it removes the taint. A node that ran before `cloudProvider` has neither. */
export const isKnownToController = ({ labels }: NodeStatus) => "node.kubernetes.io/instance-type" in labels;

const FLAGS_FILE = "/var/lib/kubelet/kubeadm-flags.env";

/** The kubelet's restart leaves its pods running. */
function setKubeletFlags(providerId: string | undefined): string {
  const flags = cloudKubeletFlags(providerId).map(([name, value]) => ` --${name}=${value}`);
  const edit = `s/ ?--(cloud-provider|provider-id)=[^ "]*//g; s|"$|${flags.join("")}"|`;
  return `sed -Ei ${shellWord(edit)} ${FLAGS_FILE}\nlogged systemctl restart kubelet`;
}

export async function changeCloudProvider(api: ClusterApi, machine: NodeMachine): Promise<void> {
  const { name, providerId } = machine.node;
  await machine.step("get its kubelet's flags for the cloud controller", [setKubeletFlags(providerId)]);

  // A Node's provider id can be set only once. After a restore the Node may have that of a machine which is gone.
  const found = (await api.nodes(name)).get(name)?.providerId;
  if (providerId && found && found !== providerId)
    await api.run("delete its Node", `kubectl delete node ${name} --ignore-not-found`);
  const patchFor = (node: NodeStatus) => {
    if (providerId) return node.providerId ? undefined : { spec: { providerID: providerId } };
    const taints = node.taints.filter(({ key }) => key !== UNINITIALIZED);
    return { metadata: { resourceVersion: node.resourceVersion }, spec: { taints } };
  };
  await api.patchNode(name, patchFor, { isRequired: true });
}
