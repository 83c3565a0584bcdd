// Who gets which address of an OpenStack node subnet.
import { hostAddress, sizeOf, toAddress, toNumber } from "./cidr";
import type { CheckedInput } from "../validation/inputs";

export interface AddressRange {
  start: string;
  end: string;
}

/** Neutron assigns the upper three quarters. The rest is for fixed addresses, which DHCP must never take. */
export function allocationPoolOf(network: {
  cidr: string;
  allocationPool?: CheckedInput<AddressRange>;
}): CheckedInput<AddressRange> {
  const { cidr, allocationPool } = network;
  const size = sizeOf(cidr);
  return allocationPool ?? { start: hostAddress(cidr, size / 4), end: hostAddress(cidr, size - 2) };
}

export function fixedAddress(firstAddress: string, number: number): string {
  return toAddress(toNumber(firstAddress) + number - 1);
}

export function inRange({ start, end }: AddressRange, address: string): boolean {
  return toNumber(start) <= toNumber(address) && toNumber(address) <= toNumber(end);
}

export interface NodeSubnet {
  cidr: string;
  gateway: string;
  pools: AddressRange[];
}

/** Why a group's fixed addresses don't fit the subnet, if they don't. */
export function misplacedAddresses({ cidr, gateway, pools }: NodeSubnet, first: string, numbers: number[]) {
  const hosts = { start: hostAddress(cidr, 1), end: hostAddress(cidr, sizeOf(cidr) - 2) };
  for (const number of numbers) {
    const address = fixedAddress(first, number);
    const gets = `node ${number} would get ${address}`;
    const pool = pools.find((range) => inRange(range, address));
    if (!inRange(hosts, address)) return `${gets}, which is no host of ${cidr}; choose an address inside it`;
    if (address === gateway) return `${gets}, which is the router's; start higher`;
    if (pool) {
      return `${gets}, which DHCP could take first; keep outside the allocation pool ${pool.start} to ${pool.end}`;
    }
  }
  return undefined;
}
