// The network of a cluster on libvirt: its names, and who may reach its machines.
import { HTTP_PORT, HTTPS_PORT } from "../spec/ingress-ports";
import { hostAddress } from "./cidr";
import type { LibvirtSettings } from "./libvirt";
import { macOf } from "./libvirt-addresses";
import { servedPorts } from "./ports";

export interface NetworkHost {
  address: string;
  mac: string;
  /** In full, with the domain. */
  names: string[];
}

/** Who may reach the guarded TCP ports of any machine. */
export interface Admissions {
  /** Ranges that may reach all of them. */
  cluster: string[];
  ports: { port: number; allowed: string[] }[];
}

export interface NetworkPlan {
  name: string;
  mode: "nat" | "route" | "bridge";
  /** The stack only adds `hosts` to it, and neither makes nor deletes it. */
  existing: boolean;
  /** In `bridge` mode, the host's bridge. There is no libvirt network then, and nothing serves `hosts`. */
  bridge?: string;
  cidr: string;
  gateway: string;
  domain: string;
  /** Where the network sends the queries that it can't answer. None means the host's resolvers. */
  forwarders: string[];
  /** What the machines ask. */
  nameservers: string[];
  hosts: NetworkHost[];
  /** Absent behind NAT, where only the host reaches the machines. */
  admissions?: Admissions;
}

const SSH_PORT = 22;

export function gatewayOf({ network, libvirt }: LibvirtSettings): string {
  return libvirt.gateway ?? hostAddress(network.cidr, 1);
}

export function planNetwork(
  settings: LibvirtSettings,
  name: string,
  members: { name: string; address: string }[],
): NetworkPlan {
  const { clusterName, network, libvirt } = settings;
  const { mode, bridge, domain = `${clusterName}.internal` } = libvirt;
  const gateway = gatewayOf(settings);
  const hosts = members.map(({ name, address }) => ({
    address,
    mac: macOf(address),
    names: [`${name}.${domain}`],
  }));
  return {
    name: libvirt.network ?? name,
    mode,
    existing: libvirt.network !== undefined,
    bridge,
    cidr: network.cidr,
    gateway,
    domain,
    forwarders: network.nameservers ?? [],
    nameservers: bridge && network.nameservers?.length ? network.nameservers : [gateway],
    hosts,
    admissions: mode === "nat" ? undefined : planAdmissions(settings, hosts),
  };
}

function planAdmissions(settings: LibvirtSettings, hosts: NetworkHost[]): Admissions {
  const { allowedCidrs, network, libvirt, ingress } = settings;
  // On a bridge the range is shared with strangers.
  const machines = libvirt.bridge ? hosts.map(({ address }) => `${address}/32`) : [network.cidr];
  // A port is guarded on every machine, so that nobody gets around the balancer.
  const allowed = new Map([[SSH_PORT, allowedCidrs]]);
  for (const served of servedPorts(settings)) {
    for (const port of [served.port, served.targetPort]) {
      allowed.set(port, [...new Set([...(allowed.get(port) ?? []), ...served.allowedCidrs])]);
    }
  }
  for (const { group, port } of ingress?.routes.toSorted((one, other) => one.port - other.port) ?? []) {
    // The balancers listen on these two themselves.
    const clients = [HTTP_PORT, HTTPS_PORT].includes(port) ? ingress?.allowedCidrs : allowedCidrs;
    if (group && clients && !allowed.has(port)) allowed.set(port, clients);
  }
  return {
    cluster: network.podCidr ? [...machines, network.podCidr] : machines,
    ports: [...allowed].map(([port, allowed]) => ({ port, allowed })),
  };
}
