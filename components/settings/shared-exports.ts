// What the entry point of every backend exports.
import "../runtime/promise-tracking";

export { KubeadmCluster, type KubeadmClusterArgs } from "../kubeadm/kubeadm-cluster";
export { ClusterLogin } from "../machines/cluster-login";
export type { ClusterOutputs, LoginOutputs } from "../handoff/outputs";
export type { IngressMachine, IngressOutputs } from "../haproxy/ingress-setup";
export * from "../handoff";

export type { ClusterDnsArgs, DnsArgs, DnsNodeArgs, DnsRecordArgs, Rfc2136Args } from "../dns/args";
export type {
  CertificateArgs,
  IngressArgs,
  RateLimitArgs,
  RawHaproxyArgs,
  RouteArgs,
  ServerTlsArgs,
} from "../haproxy/settings/args";
export type { BackupsArgs, InstallArgs, KubernetesRepositoryArgs } from "../kubeadm/settings/args";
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
  BalancingMethod,
  VirtualIpArgs,
  HealthCheck,
  MonitorArgs,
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
  AdoptedServerArgs,
  AntiAffinity,
  DataDiskArgs,
  DiskArgs,
  FurtherNetworkArgs,
  NodeSizeArgs,
  GroupArgs,
  NumberedMachinesArgs,
  OpenStackServersArgs,
  Role,
  TaintArgs,
} from "../model/node-group-args";
export type { LibvirtArgs, LibvirtBalancerArgs } from "./libvirt-args";
export type { WholeClusterArgs } from "./stack-args";
