export const SSH_PORT = 22;

interface SshAudience {
  allowedCidrs: string[];
  sshAllowedCidrs?: string[];
}

/** The ranges that may reach SSH. */
export const sshCidrsOf = ({ allowedCidrs, sshAllowedCidrs }: SshAudience) => sshAllowedCidrs ?? allowedCidrs;

/** The setting that gives those ranges, for messages. */
export const sshCidrsKeyOf = ({ sshAllowedCidrs }: SshAudience) =>
  sshAllowedCidrs ? "sshAllowedCidrs" : "allowedCidrs";

/** The account that the stack itself logs in to. */
export const STACK_USER = "kube-foundation";

/** A machine as SSH sees it. */
export interface SshHost {
  /** The machine's host name. */
  name: string;
  /** The address that SSH connects to. */
  address: string;
  /** The account that the stack logs in to. */
  user: string;
  /** The machine's public host key: its type and its base64 text. */
  hostKey: string;
  /** The host that this one is reached through. */
  via?: SshHost;
  /** A `ProxyCommand` in place of `via`, for a jump host that takes the user's own login and not the stack's key. */
  proxyCommand?: string;
}

/** Where SSH finds the stack's keys. */
export interface SshFiles {
  /** The path of the file that holds the output `sshPrivateKey`. */
  privateKey: string;
  /** The path of the file that holds the output `knownHosts`. */
  knownHosts: string;
}

/** The hosts and their jump hosts without duplicates, each jump host before the hosts behind it. */
function withJumpHosts(hosts: SshHost[]): SshHost[] {
  const route = (host: SshHost): SshHost[] => (host.via ? [...route(host.via), host] : [host]);
  return [...new Map(hosts.flatMap(route).map((host) => [host.name, host])).values()];
}

/** A configuration for `ssh -F` that trusts only the host keys in `files.knownHosts`. */
export function renderSshConfig(hosts: SshHost[], files: SshFiles): string {
  const block = ({ name, address, user, via, proxyCommand }: SshHost) => [
    `Host ${name}`,
    `  HostName ${address}`,
    `  HostKeyAlias ${name}`,
    `  User ${user}`,
    ...(via ? [`  ProxyJump ${via.name}`] : []),
    ...(proxyCommand ? [`  ProxyCommand ${proxyCommand}`] : []),
    `  IdentityFile "${files.privateKey}"`,
    `  UserKnownHostsFile "${files.knownHosts}"`,
    "  IdentitiesOnly yes",
    "  StrictHostKeyChecking yes",
    "  UpdateHostKeys no",
    "",
  ];
  return withJumpHosts(hosts).flatMap(block).join("\n");
}

export function renderKnownHosts(hosts: SshHost[]): string {
  return withJumpHosts(hosts)
    .map(({ name, address, hostKey }) => `${name},${address} ${hostKey}\n`)
    .join("");
}
