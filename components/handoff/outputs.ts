import type * as pulumi from "@pulumi/pulumi";
import {
  type RancherHandOff,
  renderCloudConfig,
  renderK0sctl,
  renderKubeadm,
  renderKubeOne,
  renderKubeOneCredentials,
  renderKubespray,
  renderRancher,
  renderRancherScript,
  renderTalos,
  renderTalosScript,
  type SshAccess,
  type TalosHandOff,
} from ".";
import type { CloudAccess } from "../model/cloud-config";
import type { DistributionName } from "../model/cluster-args";
import { labelsOf } from "../model/node-labels";
import type { NodeGroupSettings } from "../model/node-group";
import { type ApiHosts, type ClusterDescription, describeApi, type NodeDescription } from "../model/cluster";
import { renderKnownHosts, renderSshConfig, type SshHost } from "../model/ssh";
import { asOutput } from "../runtime/arguments";
import type { DynamicArgs } from "../runtime/dynamic";
import type { IngressOutputs } from "../haproxy/ingress-setup";
import type { ClusterLogin } from "../machines/cluster-login";

/**
 * What a backend knows of the cluster that it built.
 * @internal
 */
export interface ClusterParts extends Pick<ClusterDescription, "backend" | "cni" | "podCidr"> {
  name: pulumi.Input<string>;
  distribution: DistributionName;
  login: ClusterLogin;
  api: { [Key in keyof ApiHosts]: pulumi.Input<ApiHosts[Key]> };
  /** Whether the nodes can call the API where clients outside do. Default: true. */
  nodesReachApiEndpoint?: boolean;
  ingressAddress?: pulumi.Input<string>;
  ingress?: IngressOutputs;
  networkMtu: pulumi.Input<number>;
  podMtu: pulumi.Input<number>;
  nodes: DynamicArgs<NodeDescription[]>;
  /** These are kept out of `nodes`, so that a preview with a new disk still knows the hand-offs. */
  volumes: ReturnType<typeof describeVolumes>;
  /** Every machine that takes the stack's key, nodes or not. */
  sshHosts: pulumi.Input<SshHost>[];
  /** The nodes take no login, so no installer that needs one gets a hand-off. */
  withoutSsh?: boolean;
  bastion?: pulumi.Input<SshHost>;
  openstack?: pulumi.Input<ClusterDescription["openstack"]>;
  /** Present with `cloudProvider`. It is a secret. */
  cloud?: pulumi.Output<CloudAccess>;
}

/**
 * What the nodes of a group have in common in the `cluster` output.
 * @internal
 */
export function describeGroup(
  group: string,
  { role, labels, taints }: Pick<NodeGroupSettings, "role" | "labels" | "taints">,
) {
  return { group, role, labels: labelsOf(group, labels), ...(taints.length > 0 && { taints }) };
}

/**
 * A node's data disks, for `ClusterParts`.
 * @internal
 */
export function describeVolumes<Volume>(
  node: pulumi.Input<string>,
  volumes: Record<string, Volume>,
  idOf: (volume: Volume) => pulumi.Input<string>,
) {
  return Object.entries(volumes).map(([disk, volume]) => ({ node, disk, id: idOf(volume) }));
}

function idsByNode(volumes: { node: string; disk: string; id: string }[]) {
  const ids: Record<string, Record<string, string>> = {};
  for (const { node, disk, id } of volumes) (ids[node] ??= {})[disk] = id;
  return ids;
}

/** The outputs with which `ssh` logs in to a stack's machines. */
export interface LoginOutputs {
  /** The stack's private key, which is a secret. `sshConfig` looks for it in `<clusterName>.key`, in the current folder. */
  sshPrivateKey: pulumi.Output<string>;
  /** A configuration for `ssh -F`, with an entry for each machine. */
  sshConfig: pulumi.Output<string>;
  /** The machines' host keys. `sshConfig` looks for them in `<clusterName>.known_hosts`, in the current folder. */
  knownHosts: pulumi.Output<string>;
}

/** The stack's outputs, the same on every backend. */
export interface ClusterOutputs extends LoginOutputs, Partial<IngressOutputs> {
  /** The cluster's endpoints and nodes. */
  cluster: pulumi.Output<ClusterDescription>;
  /** The data disks' ids, by the node's name and then the disk's. On libvirt an id is a path. Absent without data disks. */
  volumeIds?: pulumi.Output<Record<string, Record<string, string>>>;
  /** The file for `kubeone --tfjson`. It names the same key files as `sshConfig`, and is absent if nodes have no SSH. */
  kubeone?: pulumi.Output<string>;
  /** An Ansible inventory for Kubespray. It is a secret with `cloudProvider`, and absent if nodes have no SSH. */
  kubespray?: pulumi.Output<string>;
  /** A `k0sctl.yaml`. It is a secret with `cloudProvider`, and absent if nodes have no SSH. */
  k0sctl?: pulumi.Output<string>;
  /** The file for `kubeadm init --config`. */
  kubeadm: pulumi.Output<string>;
  /** With the distribution `k3s`: each node's configuration. */
  k3s?: pulumi.Output<RancherHandOff>;
  /** With the distribution `rke2`: each node's configuration. */
  rke2?: pulumi.Output<RancherHandOff>;
  /** With the distribution `talos`: the arguments of `talosctl gen config`. It is a secret with `cloudProvider`. */
  talos?: pulumi.Output<TalosHandOff>;
  /** With one of those three distributions: a bash script that installs it. It is a secret with `cloudProvider`. */
  installScript?: pulumi.Output<string>;
  /** With `cloudProvider`: the text of `cloud.conf`. It is a secret. */
  cloudConfig?: pulumi.Output<string>;
  /** With `cloudProvider`: the file for `kubeone --credentials`. It is a secret, and absent if nodes have no SSH. */
  kubeoneCredentials?: pulumi.Output<string>;
  /** An administrator's kubeconfig, for `kubectl` or a Kubernetes provider. It is a secret, and absent without `install`. */
  kubeconfig?: pulumi.Output<string>;
}

/** The outputs of a cluster in a cloud. */
export interface CloudOutputs extends ClusterOutputs {
  /** With `dns`: the zone's name servers, for the NS records that delegate it. */
  nameServers?: pulumi.Output<string[]>;
  /** With `bastion`: its public address. */
  bastionAddress?: pulumi.Output<string>;
}

/** The outputs of a stack that has an ingress tier and no cluster. */
export interface IngressTierOutputs extends LoginOutputs, IngressOutputs {
  /** The address at which clients reach the tier. */
  ingressAddress: pulumi.Output<string>;
  /** With `dns`: the zone's name servers, for the NS records that delegate it. */
  nameServers?: pulumi.Output<string[]>;
  /** With `bastion`: its public address. */
  bastionAddress?: pulumi.Output<string>;
}

function accessTo(name: pulumi.Input<string>, hosts: pulumi.Input<SshHost>[]) {
  return asOutput({ name, hosts }).apply(({ name, hosts }) => ({
    hosts,
    files: { privateKey: `${name}.key`, knownHosts: `${name}.known_hosts` },
  }));
}

/** @internal */
export function loginOutputs(
  name: pulumi.Input<string>,
  login: ClusterLogin,
  hosts: pulumi.Input<SshHost>[],
  access = accessTo(name, hosts),
): LoginOutputs {
  return {
    sshPrivateKey: login.privateKey,
    sshConfig: access.apply(({ hosts, files }) => renderSshConfig(hosts, files)),
    knownHosts: access.apply(({ hosts }) => renderKnownHosts(hosts)),
  };
}

/** @internal */
export function clusterOutputs({
  login,
  distribution,
  volumes,
  sshHosts,
  withoutSsh,
  bastion,
  ingress,
  cloud,
  nodesReachApiEndpoint = true,
  ...parts
}: ClusterParts): ClusterOutputs {
  const cluster = asOutput(parts).apply(
    ({ api, ...rest }) => ({ ...rest, ...describeApi(api) }) as ClusterDescription,
  );
  const access = accessTo(parts.name, sshHosts);
  const all = asOutput({ cluster, access, cloud });
  const overSsh = (
    renderer: (cluster: ClusterDescription, access: SshAccess, cloud?: CloudAccess) => string,
  ) => all.apply(({ cluster, access, cloud }) => renderer(cluster, access, cloud));
  // KubeOne takes one endpoint for both the nodes and its kubeconfig, so the nodes must be able to reach it.
  const forKubeOne = (cluster: ClusterDescription) =>
    nodesReachApiEndpoint ? cluster : { ...cluster, apiEndpoint: cluster.internalApiEndpoint };

  // Keys are left out altogether, as Pulumi warns about each output that is undefined.
  return {
    cluster,
    ...(volumes.length > 0 && { volumeIds: asOutput(volumes).apply(idsByNode) }),
    ...loginOutputs(parts.name, login, sshHosts, access),
    ...(!withoutSsh && {
      kubeone: asOutput({ cluster, access }).apply(({ cluster, access }) =>
        renderKubeOne(forKubeOne(cluster), access),
      ),
      ...(cloud && { kubeoneCredentials: cloud.apply(renderKubeOneCredentials) }),
      kubespray: overSsh(renderKubespray),
      k0sctl: overSsh(renderK0sctl),
    }),
    kubeadm: cluster.apply(renderKubeadm),
    ...((distribution === "k3s" || distribution === "rke2") && {
      [distribution]: cluster.apply((known) => renderRancher(distribution, known)),
      ...(!withoutSsh && {
        installScript: overSsh((...given) => renderRancherScript(distribution, ...given)),
      }),
    }),
    ...(distribution === "talos" && {
      talos: all.apply(({ cluster, cloud }) => renderTalos(cluster, cloud)),
      installScript: asOutput({ all, bastion }).apply(({ all: { cluster, access, cloud }, bastion }) =>
        renderTalosScript(cluster, { bastion, files: access.files }, cloud),
      ),
    }),
    ...(cloud && { cloudConfig: cloud.apply(renderCloudConfig) }),
    ...ingress,
  };
}
