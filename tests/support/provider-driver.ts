// A cluster on the provider driver, against mocks.
import { ClusterLogin, LibvirtCluster } from "kube-foundation/libvirt";
import { register } from "./mocks";

/** `options` makes the options of the component. */
export function registerOnProvider({ libvirt, ...args } = {}, { options = () => ({}) } = {}) {
  const dataDisks = { logs: { sizeGiB: 2 }, etcd: { sizeGiB: 1 } };
  const control = { role: "control-plane", nodes: 1, diskGiB: 40, dataDisks };
  return register(() => {
    const login = new ClusterLogin("login", {});
    const all = { login, clusterName: "k", nodeGroups: { control }, ...args };
    new LibvirtCluster("cluster", { ...all, libvirt: { driver: "provider", ...libvirt } }, options());
  });
}

export const ofPlugin = ({ resources }) => resources.filter(({ type }) => type.startsWith("libvirt:"));
