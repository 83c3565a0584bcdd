import type { ClusterDescription } from "../model/cluster";
import { toYaml } from "../model/yaml";

const apiVersion = "kubeadm.k8s.io/v1beta4";

/** For `kubeadm init --config`, from Kubernetes 1.31 on. The file is the same for every node, so it has no labels or taints. */
export function renderKubeadm({
  name,
  internalApiEndpoint,
  certSans,
  podCidr,
  nodes,
}: ClusterDescription): string {
  const ofCluster = toYaml({
    apiVersion,
    kind: "ClusterConfiguration",
    clusterName: name,
    controlPlaneEndpoint: new URL(internalApiEndpoint).host,
    apiServer: { certSANs: certSans },
    networking: podCidr && { podSubnet: podCidr },
  });
  if (!nodes.some(({ providerId }) => providerId)) return ofCluster;
  const nodeRegistration = { kubeletExtraArgs: [{ name: "cloud-provider", value: "external" }] };
  return `${ofCluster}---\n${toYaml({ apiVersion, kind: "InitConfiguration", nodeRegistration })}`;
}
