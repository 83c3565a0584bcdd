import type { ClusterDescription } from "../model/cluster";
import { toYaml } from "../model/yaml";

/** For `kubeadm init --config`, from Kubernetes 1.31 on. */
export function renderKubeadm({ name, internalApiEndpoint, certSans, podCidr }: ClusterDescription): string {
  return toYaml({
    apiVersion: "kubeadm.k8s.io/v1beta4",
    kind: "ClusterConfiguration",
    clusterName: name,
    controlPlaneEndpoint: new URL(internalApiEndpoint).host,
    apiServer: { certSANs: certSans },
    networking: podCidr && { podSubnet: podCidr },
  });
}
