// `kube-foundation`: the components of every backend, and the stack's settings.
export * from "./libvirt";
export { Bastion, type BastionArgs } from "./openstack/bastion";
export { CloudProvider, type OpenStackCloudProviderArgs } from "./openstack/cloud-provider";
export { ClusterDns } from "./openstack/cluster-dns";
export { ClusterNetwork, type ClusterNetworkArgs } from "./openstack/cluster-network";
export { Constellation } from "./openstack/constellation";
export { HaproxyL7Tier, type HaproxyL7TierArgs } from "./openstack/haproxy-l7-tier";
export { KubeApiLoadBalancer, type KubeApiLoadBalancerArgs } from "./openstack/kube-api-load-balancer";
export type { OpenStackMachine } from "./openstack/machines/machine";
export type { HaproxyPair } from "./openstack/machines/haproxy-pair";
export type { Firewall, NamedRange, Range } from "./openstack/network/firewall";
export type { ClusterSubnet, RoutedSubnet, Subnets } from "./openstack/network/subnets";
export type { BalancedPort, Balancer } from "./openstack/octavia/balancer";
export type { Traffic } from "./model/network-args";
export { type Node, NodeGroup, type NodeGroupArgs } from "./openstack/node-group";
export {
  type ConstellationOutputs,
  type IngressTier,
  ingressTierOutputs,
  type OpenStackCluster,
  type OpenStackOutputs,
  openStackOutputs,
} from "./openstack/outputs";
export type { CloudOutputs, IngressTierOutputs } from "./handoff/outputs";
export type { StackitArgs } from "./settings/stackit-args";
export { StackitCluster, type StackitClusterArgs } from "./stackit/stackit-cluster";
export type { ChangedSettings, Checked, FilledSetting, Settings } from "./settings/checked-settings";
export type {
  ApplicationCredentialArgs,
  BastionMachineArgs,
  CloudProviderArgs,
  ConstellationArgs,
  OpenShiftArgs,
  OpenStackArgs,
} from "./settings/openstack-args";
export type { GivenSettings } from "./settings/stack-args";
export { readSettings, type ReadSettingsOptions } from "./stack/read-settings";
