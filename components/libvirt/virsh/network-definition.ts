import { IPv4 } from "ipaddr.js";
import type { OwnerMetadata } from "./ownership";
import type { Virsh } from "./virsh";

export interface DnsEntry {
  ip: string;
  hostname: string[];
}

export interface DhcpEntry {
  ip?: string;
  mac?: string;
}

/** The parts of a network's XML that the driver reads. */
export interface NetworkDefinition extends OwnerMetadata {
  forward?: { mode?: string };
  bridge?: { name: string };
  mac?: { address: string };
  dns?: { enable?: string; host?: DnsEntry[]; forwarder?: { addr: string }[]; txt?: { name: string }[] };
  ip?: {
    family?: string;
    address: string;
    netmask?: string;
    prefix?: string;
    dhcp?: { host?: DhcpEntry[] };
  }[];
}

/** A network as it is stored, which is how it will start, or as it runs now. */
export type NetworkVersion = "config" | "live";

export function describeNetwork(virsh: Virsh, name: string, version: NetworkVersion = "config") {
  return virsh.xml<NetworkDefinition>("net-dumpxml", name, ...(version === "config" ? ["--inactive"] : []));
}

export async function findNetwork(virsh: Virsh, name: string): Promise<NetworkDefinition | undefined> {
  return (await virsh.has("network", name)) ? describeNetwork(virsh, name) : undefined;
}

/** Each IPv4 range of a network, with the host's own address in it. */
export function rangesOf({ ip = [] }: NetworkDefinition) {
  return ip
    .filter(({ family }) => family !== "ipv6")
    .map(({ address, netmask = "255.255.255.0", prefix, dhcp }) => {
      const length = prefix ?? IPv4.parse(netmask).prefixLengthFromSubnetMask();
      const cidr = `${IPv4.networkAddressFromCIDR(`${address}/${length}`).toString()}/${length}`;
      return { cidr, gateway: address, dhcp };
    });
}
