import { API_PORT } from "./distributions";
import type { BackendName } from "./backends";
import type { CniName } from "./network-args";
import type { Role } from "./node-group-args";

export interface NodeDescription {
  name: string;
  group: string;
  role: Role;
  address: string;
}

/** The `cluster` output: the same on either backend, and all that an installer needs to know. */
export interface ClusterDescription {
  name: string;
  backend: BackendName;
  /** `https://host:port`, for clients outside the cluster. */
  apiEndpoint: string;
  /** `https://host:port`, for the nodes. */
  internalApiEndpoint: string;
  /** Every name and address of the API, each once. */
  certSans: string[];
  ingressAddress?: string;
  networkMtu: number;
  podMtu: number;
  /** `network.cni` and `network.podCidr`, if they are set. */
  cni?: CniName;
  podCidr?: string;
  nodes: NodeDescription[];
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
