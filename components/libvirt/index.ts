// `kube-foundation/libvirt`: all that a cluster on libvirt takes, without the OpenStack SDK.
export * from "../settings/shared-exports";
export { ClusterDns } from "../dns/cluster-dns";
export { LibvirtCluster, type LibvirtClusterArgs } from "./libvirt-cluster";
export type { Machine, MachineAccess } from "./machine";
export { type LibvirtComponents, libvirtOutputs } from "./outputs";
