import type * as pulumi from "@pulumi/pulumi";
import { renderK0sctl, renderKubeadm, renderKubeOne, renderKubespray, type SshAccess } from ".";
import { type ApiHosts, type ClusterDescription, describeApi, type NodeDescription } from "../model/cluster";
import { renderKnownHosts, renderSshConfig, type SshHost } from "../model/ssh";
import { asOutput } from "../runtime/arguments";
import type { IngressOutputs } from "../haproxy/ingress-setup";
import type { ClusterLogin } from "../machines/cluster-login";

/**
 * What a backend knows of the cluster that it built.
 * @internal
 */
export interface ClusterParts extends Pick<ClusterDescription, "backend" | "cni" | "podCidr"> {
  name: pulumi.Input<string>;
  login: ClusterLogin;
  api: { [Key in keyof ApiHosts]: pulumi.Input<ApiHosts[Key]> };
  /** Whether the nodes can call the API where clients outside do. Default: true. */
  nodesReachApiEndpoint?: boolean;
  ingressAddress?: pulumi.Input<string>;
  ingress?: IngressOutputs;
  networkMtu: pulumi.Input<number>;
  podMtu: pulumi.Input<number>;
  nodes: pulumi.Input<NodeDescription>[];
  /** Every machine that takes the stack's key, nodes or not. */
  sshHosts: pulumi.Input<SshHost>[];
  /** The nodes take no login, so no installer that needs one gets a hand-off. */
  withoutSsh?: boolean;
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
  /** The file for `kubeone --tfjson`. It names the same key files as `sshConfig`, and is absent if nodes have no SSH. */
  kubeone?: pulumi.Output<string>;
  /** An Ansible inventory for Kubespray. Absent if nodes have no SSH. */
  kubespray?: pulumi.Output<string>;
  /** A `k0sctl.yaml`. Absent if nodes have no SSH. */
  k0sctl?: pulumi.Output<string>;
  /** The file for `kubeadm init --config`. */
  kubeadm: pulumi.Output<string>;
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
  sshHosts,
  withoutSsh,
  ingress,
  nodesReachApiEndpoint = true,
  ...parts
}: ClusterParts): ClusterOutputs {
  const cluster = asOutput(parts).apply(({ api, ...rest }) => ({ ...rest, ...describeApi(api) }));
  const access = accessTo(parts.name, sshHosts);
  const overSsh = (render: (cluster: ClusterDescription, access: SshAccess) => string) =>
    asOutput({ cluster, access }).apply(({ cluster, access }) => render(cluster, access));
  // KubeOne takes one endpoint for both the nodes and its kubeconfig, so the nodes must be able to reach it.
  const forKubeOne = (cluster: ClusterDescription) =>
    nodesReachApiEndpoint ? cluster : { ...cluster, apiEndpoint: cluster.internalApiEndpoint };

  return {
    cluster,
    ...loginOutputs(parts.name, login, sshHosts, access),
    // These keys are left out altogether, as Pulumi warns about each output that is undefined.
    ...(!withoutSsh && {
      kubeone: overSsh((cluster, access) => renderKubeOne(forKubeOne(cluster), access)),
      kubespray: overSsh(renderKubespray),
      k0sctl: overSsh(renderK0sctl),
    }),
    kubeadm: cluster.apply(renderKubeadm),
    ...ingress,
  };
}
