// The network of a cluster on libvirt, and its names.
import { hostAddress } from "../../model/cidr";
import type { LibvirtSettings } from "./cluster";
import { macOf } from "./addresses";
import type { FilterPlan } from "./filter";

export interface NetworkHost {
  address: string;
  mac: string;
  /** The host's fully qualified names. */
  names: string[];
}

export interface NetworkPlan {
  name: string;
  mode: "nat" | "route" | "bridge";
  /** Whether the network exists already. The stack then only adds `hosts` to it, and neither makes nor deletes it. */
  existing: boolean;
  /** In `bridge` mode, the host's bridge. There is no libvirt network then, and nothing serves `hosts`. */
  bridge?: string;
  cidr: string;
  gateway: string;
  domain: string;
  /** Where the network sends the queries that it can't answer. None means the host's resolvers. */
  forwarders: string[];
  /** The name servers that the machines use. */
  nameservers: string[];
  hosts: NetworkHost[];
  /** Absent behind NAT, where only the host reaches the machines. */
  filter?: FilterPlan;
}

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
  };
}
