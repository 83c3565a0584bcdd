// `kube-foundation/libvirt`: all that a cluster on libvirt takes, without the OpenStack SDK.
export { ClusterDns, type ClusterDnsArgs } from "../core/cluster-dns";
export { KubeadmCluster, type KubeadmClusterArgs } from "../core/kubeadm-cluster";
export { ClusterLogin, type ClusterLoginArgs } from "../core/login";
export type { ClusterOutputs } from "../core/outputs";
export * from "../handoff";
export { LibvirtCluster, type LibvirtClusterArgs } from "./cluster";
export type { Machine } from "./machine";
export { libvirtOutputs } from "./outputs";
