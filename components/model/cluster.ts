import { API_PORT } from "./distributions";
import type { BackendName } from "./backends";
import type { CniName } from "./network-args";
import type { Role } from "./node-group-args";

/** A node, as the `cluster` output lists it. */
export interface NodeDescription {
  /** The node's host name, which is also its name in Kubernetes. */
  name: string;
  /** The name of the node's group. */
  group: string;
  /** The role of the node's group. */
  role: Role;
  /** The node's address in the cluster's network. */
  address: string;
  /** With `floatingIps`: the node's public address. */
  publicAddress?: string;
  /** The node's labels in Kubernetes: those of its group's `labels`, and `kube-foundation/group`. */
  labels?: Record<string, string>;
  /** The taints of the node's group, as `key=value:effect`. Absent if there are none. */
  taints?: string[];
  /** With `cloudProvider`: the id by which the cloud controller knows the node's server. */
  providerId?: string;
}

/** The ids of a cluster's resources on OpenStack. */
export interface OpenStackIds {
  /** The cluster's network. */
  networkId: string;
  /** The nodes' subnet. */
  subnetId: string;
  /** The load balancers' subnet. */
  loadBalancerSubnetId: string;
  /** The router. Absent for an existing subnet without `network.existing.routerId`. */
  routerId?: string;
  /** The network that gives floating IPs. Absent if the stack knows neither the router nor `openstack.externalNetwork`. */
  externalNetworkId?: string;
  /** The nodes' security groups: `all-nodes`, `all-control-plane`, and one under each node group's name. */
  securityGroupIds: Record<string, string>;
}

/** The `cluster` output: all that an installer needs to know. */
export interface ClusterDescription {
  /** The cluster's name. */
  name: string;
  /** Where the cluster is built. */
  backend: BackendName;
  /** `https://host:port`, for clients outside the cluster. */
  apiEndpoint: string;
  /** `https://host:port`, for the nodes. */
  internalApiEndpoint: string;
  /** Every name and address of the API, each once. */
  certSans: string[];
  /** The address at which clients reach the ingress. Absent without an ingress. */
  ingressAddress?: string;
  /** The largest packet that the nodes' network carries. */
  networkMtu: number;
  /** The largest packet that a pod may send. */
  podMtu: number;
  /** The setting `network.cni`, if it is set. */
  cni?: CniName;
  /** The setting `network.podCidr`, if it is set. */
  podCidr?: string;
  /** Every node of every group. */
  nodes: NodeDescription[];
  /** On OpenStack: the ids that controllers and other tools ask for. */
  openstack?: OpenStackIds;
}

/** The API's addresses and names. Endpoints prefer a name, since a name stays valid when the address changes. */
export interface ApiHosts {
  privateAddress: string;
  publicAddress?: string;
  privateName?: string;
  publicName?: string;
  /** Further names that the API's certificate must hold. */
  otherNames?: string[];
}

export function describeApi(api: ApiHosts) {
  const { privateAddress, publicAddress, privateName, publicName, otherNames = [] } = api;
  const hosts = [publicName, privateName, ...otherNames, publicAddress, privateAddress];
  return {
    apiEndpoint: `https://${publicName ?? publicAddress ?? privateAddress}:${API_PORT}`,
    internalApiEndpoint: `https://${privateName ?? privateAddress}:${API_PORT}`,
    certSans: [...new Set(hosts.filter((host) => host !== undefined))],
  };
}
