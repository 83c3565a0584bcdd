// The cluster that kubeadm is to make.
import { type ApiHosts, describeApi } from "../model/cluster";
import { API_PORT } from "../model/distributions";
import { DEFAULT_POD_CIDR, type InstallSettings } from "./settings/install";
import type { Unwrap } from "@pulumi/pulumi";

export interface InstallPlan extends Pick<
  Unwrap<InstallSettings>,
  "version" | "serviceCidr" | "imageRegistry" | "kubeadm"
> {
  clusterName: string;
  /** The API as `address:port`. An address is used, so that the nodes need no DNS to find their API. */
  endpoint: string;
  certSans: string[];
  podCidr: string;
  repository: { url: string; key?: string };
  /** Without workers, the control planes get no taint and run the workloads. */
  hasWorkers: boolean;
}

export interface NodePlan {
  name: string;
  address: string;
  isControlPlane: boolean;
  /** The taints of the node's group. */
  taints?: string[];
  /** Present if the node belongs to a cloud controller. */
  providerId?: string;
}

/** The PEM files that all control planes share, by path under /etc/kubernetes/pki. */
export type Pki = Record<string, string>;

export const minorOf = (version: string) => version.replace(/\.\d+$/, "");

/** Kubernetes has a repository for each minor version, so a URL that names one is made to name that of `version`. */
export function repositoryFor(
  version: string,
  given: InstallPlan["repository"] = { url: "https://pkgs.k8s.io/core:/stable:/v1.0/deb/" },
): InstallPlan["repository"] {
  return { ...given, url: given.url.replace(/\/v1\.\d+(?=\/|$)/, `/v${minorOf(version)}`) };
}

export interface InstallSite extends Pick<InstallPlan, "clusterName" | "hasWorkers"> {
  api: ApiHosts;
  podCidr?: string;
}

/** The settings that the plan is made from. */
export const PLANNED = ["version", "serviceCidr", "imageRegistry", "kubeadm", "repository"] as const;
type PlannedSettings = Pick<InstallSettings, (typeof PLANNED)[number]>;

export function planInstall(
  settings: Unwrap<PlannedSettings>,
  { clusterName, api, podCidr = DEFAULT_POD_CIDR, hasWorkers }: InstallSite,
): InstallPlan {
  const { version, serviceCidr, imageRegistry, kubeadm, repository } = settings;
  return {
    version,
    serviceCidr,
    imageRegistry,
    kubeadm,
    clusterName,
    endpoint: `${api.privateAddress}:${API_PORT}`,
    certSans: describeApi(api).certSans,
    podCidr,
    repository: repositoryFor(version, repository),
    hasWorkers,
  };
}
