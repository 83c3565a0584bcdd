// `kube-foundation/libvirt`: all that a cluster on libvirt takes, without the OpenStack SDK.
export { ClusterDns, type ClusterDnsArgs } from "../dns/cluster-dns";
export { KubeadmCluster, type KubeadmClusterArgs } from "../kubeadm/kubeadm-cluster";
export { ClusterLogin, type ClusterLoginArgs } from "../machines/cluster-login";
export type { ClusterOutputs } from "../handoff/outputs";
export * from "../handoff";
export { LibvirtCluster, type LibvirtClusterArgs } from "./libvirt-cluster";
export type { LibvirtMachine as Machine } from "./machines/machine";
export { libvirtOutputs } from "./outputs";
