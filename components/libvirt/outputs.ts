import type { ClusterDns } from "../dns/cluster-dns";
import type { ClusterOutputs } from "../handoff/outputs";
import type { KubeadmCluster } from "../kubeadm/kubeadm-cluster";
import { refuse } from "../runtime/arguments";
import type { LibvirtCluster } from "./libvirt-cluster";

/** The components of a cluster on libvirt. */
export interface LibvirtComponents {
  /** The machines and their network. */
  cluster: LibvirtCluster;
  /** Its names become the API's, in the outputs and in the API server's certificate. Default: none. */
  dns?: ClusterDns;
  /** The `KubeadmCluster` that `cluster` was given. Default: that one. */
  kubernetes?: KubeadmCluster;
}

/** Gives the stack's outputs, from the components of a cluster on libvirt. */
export function libvirtOutputs({ cluster, dns, kubernetes }: LibvirtComponents): ClusterOutputs {
  if (kubernetes && kubernetes !== cluster.outputsSource.kubernetes) {
    refuse(
      "libvirtOutputs: the LibvirtCluster was not given this KubeadmCluster. Pass it there as kubernetes.",
    );
  }
  return { ...cluster.outputsSource.outputs(dns) };
}
