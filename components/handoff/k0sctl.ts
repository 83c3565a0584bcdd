import { type CloudAccess, cloudSecretOf } from "../model/cloud-config";
import type { ClusterDescription } from "../model/cluster";
import {
  assignments,
  connectionId,
  kubeletLabelsOf,
  unlessEmpty,
  hostOf,
  type InstallerNode,
  membersOf,
  proxyCommandOf,
  type SshAccess,
} from "./installer";
import { toYaml } from "../model/yaml";
import { SSH_PORT, type SshFiles, type SshHost } from "../model/ssh";
import type { CniName } from "../model/network-args";

/** A `k0sctl.yaml`. It names no version of k0s, so k0sctl picks one. With `cloud` it holds a Secret for k0sctl to apply. */
export function renderK0sctl(cluster: ClusterDescription, access: SshAccess, cloud?: CloudAccess): string {
  const { controlPlanes, workers } = membersOf(cluster, access);
  const alone = workers.length === 0;
  const host = (node: InstallerNode) => ({
    hostname: node.name,
    privateAddress: node.address,
    // A controller has no kubelet, unless it is a worker too.
    installFlags: alone || node.role !== "control-plane" ? kubeletFlags(node) : undefined,
    ...connection(node.ssh, access.files),
  });
  const controller = alone ? { role: "controller+worker", noTaints: true } : { role: "controller" };

  const ofCluster = toYaml({
    apiVersion: "k0sctl.k0sproject.io/v1beta1",
    kind: "Cluster",
    metadata: { name: cluster.name },
    spec: {
      hosts: [
        ...controlPlanes.map((member) => ({ ...controller, ...host(member) })),
        ...workers.map((member) => ({ role: "worker", ...host(member) })),
      ],
      k0s: {
        config: {
          apiVersion: "k0s.k0sproject.io/v1beta1",
          kind: "ClusterConfig",
          spec: {
            // Nodes join and tunnel through this address, on ports that are closed at the public one.
            api: { externalAddress: hostOf(cluster.internalApiEndpoint), sans: cluster.certSans },
            network: network(cluster),
          },
        },
      },
    },
  });
  // k0sctl expands environment variables in this file. Base64 has no dollar sign.
  return cloud ? `${ofCluster}---\n${toYaml(cloudSecretOf(cloud))}` : ofCluster;
}

function kubeletFlags(node: InstallerNode): string[] | undefined {
  const { address, taints = [], providerId } = node;
  return unlessEmpty([
    ...Object.entries({ labels: assignments(kubeletLabelsOf(node)), taints })
      .filter(([, values]) => values.length > 0)
      .map(([flag, values]) => `--${flag}=${values.join()}`),
    // With a cloud provider, k0sctl no longer passes `privateAddress` on.
    ...(providerId
      ? ["--enable-cloud-provider", `--kubelet-extra-args="--node-ip=${address} --provider-id=${providerId}"`]
      : []),
  ]);
}

/**
 * Makes k0sctl use OpenSSH. Its built-in client trusts the first host key that it meets, and `k0sctl.yaml` can't pin
 * one.
 */
function connection(host: SshHost, files: SshFiles) {
  const { address, user } = host;
  const options = {
    // k0sctl expands environment variables in this file, so a dollar sign is doubled.
    ProxyCommand: proxyCommandOf(host, files)?.replaceAll("$", () => "$$"),
    UserKnownHostsFile: `"${files.knownHosts}"`,
    StrictHostKeyChecking: true,
    IdentitiesOnly: true,
    ControlPath: `~/.ssh/k0sctl-${connectionId([host])}`,
  };
  return { openSSH: { address, user, port: SSH_PORT, keyPath: files.privateKey, options } };
}

const calicoModes: Partial<Record<CniName, object>> = {
  calico: { mode: "vxlan" },
  "calico-vxlan": { mode: "vxlan" },
  "calico-wireguard": { mode: "vxlan", wireguard: true },
  "calico-ipip": { mode: "bird", overlay: "Always" },
  "calico-native": { mode: "bird", overlay: "Never" },
};

/**
 * Calico is the default here. k0s's own default, kube-router, sends packets from pod addresses, which OpenStack
 * drops.
 */
function network({ cni = "calico", podCidr, podMtu }: ClusterDescription) {
  const mode = calicoModes[cni];
  return { provider: mode ? "calico" : "custom", calico: mode && { ...mode, mtu: podMtu }, podCIDR: podCidr };
}
