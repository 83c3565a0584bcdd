// Who gets which address of a cloud's node subnet.
import { hostAddress, sizeOf, toAddress, toNumber } from "./cidr";
import type { CheckedInput } from "../validation/inputs";
import type { Problem } from "../validation/problems";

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

export interface AddressedGroup {
  nodes: number[];
  firstAddress?: string;
  addresses?: string[];
}

/** The address of each machine that has a fixed one, by the machine's number. */
export function plannedAddresses({ nodes, firstAddress, addresses }: AddressedGroup): Map<number, string> {
  const planned = nodes.map(
    (number) =>
      [number, firstAddress ? fixedAddress(firstAddress, number) : addresses?.[number - 1]] as const,
  );
  return new Map(planned.filter((entry): entry is [number, string] => entry[1] !== undefined));
}

/** The setting that gives a group's fixed addresses. */
export const addressKeyOf = ({ addresses }: AddressedGroup) => (addresses ? "addresses" : "firstAddress");

/** Paths start inside the group. */
export function* addressListProblems({ nodes, firstAddress, addresses }: AddressedGroup): Iterable<Problem> {
  if (!addresses) return;
  const last = nodes.at(-1) ?? 0;
  if (firstAddress) yield { path: ["addresses"], fix: "firstAddress is set too; keep one of the two" };
  if (addresses.length < last) {
    yield {
      path: ["addresses"],
      fix: `machine ${last} takes entry ${last} of the list; write ${last} addresses`,
      restsOn: [["nodes"]],
    };
  }
  if (new Set(addresses).size < addresses.length)
    yield { path: ["addresses"], fix: "an address is there twice; give each machine its own" };
}

export function inRange({ start, end }: AddressRange, address: string): boolean {
  return toNumber(start) <= toNumber(address) && toNumber(address) <= toNumber(end);
}

export interface NodeSubnet {
  cidr: string;
  gateway: string;
  pools: AddressRange[];
}

/** Why a group's fixed addresses don't fit the subnet, if they don't. The path starts inside the group. */
export function misplacedAddresses(subnet: NodeSubnet, group: AddressedGroup): Problem | undefined {
  const fix = whyMisplaced(subnet, plannedAddresses(group));
  return fix === undefined ? undefined : { path: [addressKeyOf(group)], fix };
}

function whyMisplaced({ cidr, gateway, pools }: NodeSubnet, addresses: Map<number, string>) {
  const hosts = { start: hostAddress(cidr, 1), end: hostAddress(cidr, sizeOf(cidr) - 2) };
  for (const [number, address] of addresses) {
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
