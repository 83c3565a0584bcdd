// `kube-foundation/stackit`: all that a cluster on STACKIT takes, without the code of another backend.
export * from "../settings/shared-exports";
export { ClusterDns } from "../dns/cluster-dns";
export type { CloudOutputs, IngressTierOutputs } from "../handoff/outputs";
export type { BastionMachineArgs, OpenShiftArgs } from "../settings/openstack-args";
export type { StackitArgs } from "../settings/stackit-args";
export { StackitCluster, type StackitClusterArgs } from "./stackit-cluster";
