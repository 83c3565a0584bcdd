// What both entry points of the package export of the hand-offs.
export type { ClusterDescription, NodeDescription } from "../model/cluster";
export type { SshAccess } from "./installer";
export { renderK0sctl } from "./k0sctl";
export { renderKubeadm } from "./kubeadm";
export { renderKubeOne } from "./kubeone";
export { renderKubespray } from "./kubespray";
export type { SshFiles, SshHost } from "../model/ssh";
