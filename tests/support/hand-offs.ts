// A cluster's description and its SSH access, for the hand-offs.
export const files = { privateKey: "k.key", knownHosts: "k.known_hosts" };

const sshHost = (name, address) => ({
  name,
  address,
  user: "kube",
  hostKey: `ssh-ed25519 ${Buffer.from(name).toString("base64")}`,
});

export const bastion = sshHost("k-bastion-1", "203.0.113.11");

const roles = { control: "control-plane", added: "control-plane", infra: "infra", bootstrap: "bootstrap" };

/** The arguments of a hand-off, for nodes such as "control-1". `route` goes on each node's SSH host. */
export function described(nodeNames, { route = {}, ...changes } = {}) {
  const nodes = nodeNames.map((name, i) => {
    const [group] = name.split("-");
    return { name: `k-${name}`, group, role: roles[group] ?? "worker", address: `10.0.0.${11 + i}` };
  });
  const cluster = {
    name: "k",
    backend: "openstack",
    apiEndpoint: "https://api.k.test:6443",
    internalApiEndpoint: "https://api-int.k.test:6443",
    certSans: ["api.k.test", "api-int.k.test", "203.0.113.10", "10.0.0.5"],
    networkMtu: 1450,
    podMtu: 1400,
    nodes,
    ...changes,
  };
  return [
    cluster,
    { files, hosts: nodes.map(({ name, address }) => ({ ...sshHost(name, address), ...route })) },
  ];
}
