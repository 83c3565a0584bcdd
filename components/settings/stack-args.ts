import type { Input } from "@pulumi/pulumi";
import type { DnsArgs } from "../dns/args";
import type { IngressArgs } from "../haproxy/settings/args";
import type { InstallArgs } from "../kubeadm/settings/args";
import type { ClusterLoginArgs } from "../machines/args";
import type { ApiArgs } from "../model/api-args";
import type { ClusterArgs } from "../model/cluster-args";
import type { NetworkArgs } from "../model/network-args";
import type { GroupArgs } from "../model/node-group-args";
import type { LibvirtArgs } from "./libvirt-args";
import type {
  BastionMachineArgs,
  CloudProviderArgs,
  ConstellationArgs,
  OpenShiftArgs,
  OpenStackArgs,
} from "./openstack-args";
import type { BackendName } from "../model/backends";
import type { StackitArgs } from "./stackit-args";

/** The parts of a cluster that a stack file, `LibvirtCluster` and `StackitCluster` all describe. */
export interface WholeClusterArgs extends ClusterArgs {
  /**
   * The image that the machines boot from. OpenStack requires a Glance name or id, and STACKIT an id. libvirt takes a URL or a path,
   * and its default is Debian 12's cloud image. A change applies to machines made afterwards.
   */
  image?: Input<string>;
  /**
   * Whether the control planes, the data disks and the public address are protected from deletion. A change replaces
   * nothing. The default is false.
   */
  protect?: boolean;
  /** The nodes' network, and the traffic that it admits. The default is a new network with the range `10.20.0.0/16`. */
  network?: NetworkArgs;
  /**
   * The groups of nodes, by name: at most 2,000 nodes in 100 groups. A group that you rename needs `renamedFrom`, or
   * its nodes are deleted. By default there are none.
   */
  nodeGroups?: Record<string, GroupArgs>;
  /** The load balancer in front of the Kubernetes API. No change replaces a node. By default it serves the distribution's ports. */
  api?: ApiArgs;
  /** HAProxy for HTTP and TLS. By default there is no ingress. */
  ingress?: IngressArgs;
  /** What only libvirt needs. By default the cluster runs on the local daemon, behind NAT. */
  libvirt?: LibvirtArgs;
}

/** What a stack file says under `config`. */
export interface GivenSettings extends Omit<WholeClusterArgs, "clusterName">, ClusterLoginArgs {
  /** Where the cluster is built. The backend can't change later. */
  backend: BackendName;
  /**
   * The prefix of every name, as in `<clusterName>-<group>-<number>`. The name can't change later. The default is
   * the stack's name.
   */
  clusterName?: string;
  /**
   * What each range is, such as `198.51.100.0/24: the office`. The summary of a preview shows those words wherever it
   * names the range. A change touches no resource. By default no range has a description.
   */
  rangeDescriptions?: Record<string, string>;
  /** DNS names for the API, the ingress and the nodes. No change replaces a machine. By default no records are made. */
  dns?: DnsArgs;
  /** Not on libvirt. A machine that SSH jumps through. By default there is none. */
  bastion?: BastionMachineArgs;
  /**
   * Has the stack install Kubernetes with kubeadm. Removing this leaves the nodes as they are. By default nothing is
   * installed.
   */
  install?: InstallArgs;
  /**
   * OpenStack only. Prepares the cluster for the cloud controller and Cinder CSI, which give Services their load
   * balancers and pods their volumes. `{}` takes all defaults. No change replaces a machine. By default nothing is prepared.
   */
  cloudProvider?: CloudProviderArgs;
  /** The nodes' OpenStack login, which the distribution `constellation` requires. A change applies to nodes made afterwards. */
  constellation?: ConstellationArgs;
  /**
   * For the distribution `openshift`: what goes into the nodes' Ignition files. A change applies to nodes made
   * afterwards. By default each group needs `userData`.
   */
  openshift?: OpenShiftArgs;
  /**
   * What only OpenStack needs. The login is not here: the provider takes it from `openstack:cloud` or from the
   * `OS_*` variables. By default the balancers are amphorae, on the cloud's only external network.
   */
  openstack?: OpenStackArgs;
  /** What only STACKIT needs, and requires. Neither its project nor its region can change later. */
  stackit?: StackitArgs;
}
