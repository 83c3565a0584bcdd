// The network of a cluster on libvirt, and its names.
import { hostAddress } from "../../model/cidr";
import type { LibvirtSettings } from "./cluster";
import { macOf } from "./addresses";
import type { FilterPlan } from "./filter";
import { type CheckedInput, mapInput } from "../../validation/inputs";

export interface NetworkHost {
  address: string;
  mac: string;
  /** The host's fully qualified names. */
  names: string[];
}

export interface NetworkPlan {
  name: CheckedInput<string>;
  mode: "nat" | "route" | "bridge";
  /** Whether the network exists already. The stack then only adds `hosts` to it, and neither makes nor deletes it. */
  existing: boolean;
  /** In `bridge` mode, the host's bridge. There is no libvirt network then, and nothing serves `hosts`. */
  bridge?: CheckedInput<string>;
  cidr: string;
  gateway: string;
  domain: CheckedInput<string>;
  /** Absent if the network has Ethernet's usual MTU. */
  mtu?: CheckedInput<number>;
  /** Where the network sends the queries that it can't answer. None means the host's resolvers. */
  forwarders: CheckedInput<string[]>;
  /** The name servers that the machines use. */
  nameservers: CheckedInput<string[]>;
  hosts: (Omit<NetworkHost, "names"> & { names: CheckedInput<string[]> })[];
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
  const forwarders = network.nameservers ?? [];
  const hosts = members.map(({ name, address }) => ({
    address,
    mac: macOf(address),
    names: mapInput(domain, (known) => [`${name}.${known}`]),
  }));
  return {
    name: libvirt.network ?? name,
    mode,
    existing: libvirt.network !== undefined,
    bridge,
    cidr: network.cidr,
    gateway,
    domain,
    mtu: network.mtu,
    forwarders,
    nameservers: bridge ? mapInput(forwarders, (all) => (all.length > 0 ? all : [gateway])) : [gateway],
    hosts,
  };
}
