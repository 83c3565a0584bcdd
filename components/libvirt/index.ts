// `kube-foundation/libvirt`: all that a cluster on libvirt takes, without the OpenStack SDK.
export { ClusterDns } from "../dns/cluster-dns";
export { KubeadmCluster, type KubeadmClusterArgs } from "../kubeadm/kubeadm-cluster";
export { ClusterLogin } from "../machines/cluster-login";
export type { ClusterOutputs } from "../handoff/outputs";
export type { IngressOutputs } from "../haproxy/ingress-setup";
export * from "../handoff";
export { LibvirtCluster, type LibvirtClusterArgs } from "./libvirt-cluster";
export type { Machine, MachineAccess } from "./machine";
export { type LibvirtComponents, libvirtOutputs } from "./outputs";

export type { ClusterDnsArgs, DnsArgs, DnsNodeArgs, Rfc2136Args } from "../dns/args";
export type {
  CertificateArgs,
  IngressArgs,
  RateLimitArgs,
  RawHaproxyArgs,
  RouteArgs,
} from "../haproxy/settings/args";
export type { InstallArgs, KubernetesRepositoryArgs } from "../kubeadm/settings/args";
export type {
  ClusterLoginArgs,
  KeyType,
  MachinesArgs,
  ProductArgs,
  ProxyArgs,
  RegistrationArgs,
  RepositoryArgs,
} from "../machines/args";
export type {
  AdoptedBalancerArgs,
  AdoptedPortArgs,
  ApiArgs,
  ApiPortArgs,
  HealthCheck,
} from "../model/api-args";
export type { BackendName } from "../model/backends";
export type { ClusterArgs, DistributionName } from "../model/cluster-args";
export type {
  AllocationPoolArgs,
  CniName,
  ExistingNetworkArgs,
  FirewallRuleArgs,
  NetworkArgs,
} from "../model/network-args";
export type {
  AntiAffinity,
  DiskArgs,
  GroupArgs,
  NumberedMachinesArgs,
  OpenStackServersArgs,
  Role,
} from "../model/node-group-args";
export type { LibvirtArgs, LibvirtBalancerArgs } from "../settings/libvirt-args";
export type { WholeClusterArgs } from "../settings/stack-args";
