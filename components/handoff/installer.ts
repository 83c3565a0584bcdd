// What the hand-offs for all installers share.
import { createHash } from "node:crypto";
import { quoteIfNeeded } from "../model/shell";
import type { ClusterDescription, NodeDescription } from "../model/cluster";
import { kubeletMaySet } from "../model/node-labels";
import type { SshFiles, SshHost } from "../model/ssh";

/** How an installer logs in to the nodes. */
export interface SshAccess {
  /** One host for each node, under the node's name. Hosts that are not nodes are ignored. */
  hosts: SshHost[];
  /** Where the installer will find the `sshPrivateKey` and `knownHosts` outputs. */
  files: SshFiles;
}

export interface InstallerNode extends NodeDescription {
  ssh: SshHost;
}

const numberOf = ({ name }: NodeDescription) => Number(/-(\d+)$/.exec(name)?.[1] ?? 0);

/**
 * The nodes that join the cluster. Installers treat the first control plane specially, so the order goes by
 * number before name: a node with a higher number comes last, whichever group it is in.
 */
export function joiningNodesOf({ nodes }: ClusterDescription): NodeDescription[] {
  return nodes
    .filter(({ role }) => role !== "bootstrap")
    .sort((one, other) => numberOf(one) - numberOf(other) || (one.name < other.name ? -1 : 1));
}

export function byRole<Node extends NodeDescription>(nodes: Node[]) {
  return {
    controlPlanes: nodes.filter(({ role }) => role === "control-plane"),
    workers: nodes.filter(({ role }) => role !== "control-plane"),
  };
}

/** The nodes that join the cluster, each with its SSH host. */
export function membersOf(cluster: ClusterDescription, { hosts }: SshAccess) {
  const byName = new Map(hosts.map((host) => [host.name, host]));
  const members = joiningNodesOf(cluster).map((node): InstallerNode => {
    const ssh = byName.get(node.name);
    if (ssh) return { ...node, ssh };
    throw new Error(`The node ${node.name} is not among the SSH hosts, so no installer could log in to it.`);
  });
  return byRole(members);
}

/** The labels that a node's kubelet may register with. */
export const kubeletLabelsOf = ({ labels = {} }: NodeDescription) =>
  Object.entries(labels).filter(([key]) => kubeletMaySet(key));

/** Pairs such as labels or flags, each as `name=value`. */
export const assignments = (pairs: [string, string][]) => pairs.map((pair) => pair.join("="));

/** Leaves an empty list out of a file. */
export const unlessEmpty = <T>(list: T[] = []) => (list.length > 0 ? list : undefined);

export const hostOf = (endpoint: string) => new URL(endpoint).hostname;

/** The options that make `ssh` trust the stack's host keys and no others. */
export function strictOptions({ knownHosts }: SshFiles): string {
  const file = /\s/.test(knownHosts) ? `"${knownHosts}"` : knownHosts;
  return `-o ${quoteIfNeeded(`UserKnownHostsFile=${file}`)} -o StrictHostKeyChecking=yes -o IdentitiesOnly=yes`;
}

/** A bastion is reached by `ProxyCommand` too, because `ProxyJump` would not use the stack's key and known hosts. */
export function proxyCommandOf({ via, proxyCommand }: SshHost, files: SshFiles): string | undefined {
  if (!via) return proxyCommand;
  return `ssh -i ${quoteIfNeeded(files.privateKey)} ${strictOptions(files)} -W %h:%p ${via.user}@${via.address}`;
}

/**
 * Makes the path of a shared SSH connection unique to these hosts. Installers name that path by address, so they
 * would otherwise reuse an open connection to another cluster with the same addresses, and check no host key.
 */
export function connectionId(hosts: SshHost[]): string {
  const keys = hosts.map(({ hostKey }) => hostKey).sort();
  return createHash("sha256").update(keys.join()).digest("hex").slice(0, 16);
}
