import type * as pulumi from "@pulumi/pulumi";
import {
  type ApiHosts,
  type ClusterDescription,
  describeApi,
  type NodeDescription,
} from "../handoff/cluster";
import { renderKnownHosts, renderSshConfig, type SshHost } from "../handoff/ssh";
import type { Later } from "../spec/later";
import { settle } from "./arguments";
import type { IngressOutputs } from "./ingress-setup";
import type { ClusterLogin } from "./login";

/** What a backend knows of the cluster that it built. */
export interface ClusterParts {
  name: Later<string>;
  backend: ClusterDescription["backend"];
  login: ClusterLogin;
  api: { [Key in keyof ApiHosts]: Later<ApiHosts[Key]> };
  ingressAddress?: Later<string>;
  ingress?: IngressOutputs;
  networkMtu: Later<number>;
  podMtu: Later<number>;
  nodes: Later<NodeDescription>[];
  /** Every machine that takes the stack's key, nodes or not. */
  sshHosts: Later<SshHost>[];
}

/** The stack's outputs, the same on either backend. */
export interface ClusterOutputs extends Partial<IngressOutputs> {
  cluster: pulumi.Output<ClusterDescription>;
  /** A secret. `sshConfig` looks for it in `<clusterName>.key`, in the current folder. */
  sshPrivateKey: pulumi.Output<string>;
  /** For `ssh -F`. */
  sshConfig: pulumi.Output<string>;
  /** `sshConfig` looks for it in `<clusterName>.known_hosts`, in the current folder. */
  knownHosts: pulumi.Output<string>;
}

export function clusterOutputs({ login, sshHosts, ingress, ...cluster }: ClusterParts): ClusterOutputs {
  return {
    cluster: settle(cluster).apply(({ api, ...rest }) => ({ ...rest, ...describeApi(api) })),
    sshPrivateKey: login.privateKey,
    sshConfig: settle({ name: cluster.name, sshHosts }).apply(({ name, sshHosts }) =>
      renderSshConfig(sshHosts, { privateKey: `${name}.key`, knownHosts: `${name}.known_hosts` }),
    ),
    knownHosts: settle(sshHosts).apply(renderKnownHosts),
    ...ingress,
  };
}
