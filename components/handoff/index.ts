// What every entry point of the package exports of the hand-offs.
export { type CloudAccess, renderCloudConfig, type ServiceBalancerPlace } from "../model/cloud-config";
export type { ClusterDescription, NodeDescription, OpenStackIds } from "../model/cluster";
export type { SshAccess } from "./installer";
export { renderK0sctl } from "./k0sctl";
export { renderKubeadm } from "./kubeadm";
export { renderKubeOne, renderKubeOneCredentials } from "./kubeone";
export { renderKubespray } from "./kubespray";
export { type RancherHandOff, type RancherName, renderRancher } from "./rancher/config";
export { renderRancherScript } from "./rancher/script";
export { renderTalos, type TalosHandOff } from "./talos/patches";
export { renderTalosScript, type TalosAccess } from "./talos/script";
export type { SshFiles, SshHost } from "../model/ssh";
