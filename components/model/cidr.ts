// Arithmetic on IPv4 ranges that have already been checked.
import { fromByteArray, IPv4 } from "ipaddr.js";

export function toNumber(address: string): number {
  return Buffer.from(IPv4.parse(address).toByteArray()).readUInt32BE();
}

export function toAddress(number: number): string {
  return fromByteArray([24, 16, 8, 0].map((shift) => (number >>> shift) & 255)).toString();
}

export function prefixLength(cidr: string): number {
  return IPv4.parseCIDR(cidr)[1];
}

/** How many addresses the range spans, with its network and broadcast addresses. */
export function sizeOf(cidr: string): number {
  return 2 ** (32 - prefixLength(cidr));
}

function startOf(cidr: string): number {
  return toNumber(IPv4.parseCIDR(cidr)[0].toString());
}

/** Host 0 is the network's own address. */
export function hostAddress(cidr: string, host: number): string {
  return toAddress(startOf(cidr) + host);
}

/** The inverse of `hostAddress`: negative, or past the size, for an address outside the range. */
export function hostNumber(cidr: string, address: string): number {
  return toNumber(address) - startOf(cidr);
}

export function contains(cidr: string, address: string): boolean {
  return IPv4.parse(address).match(IPv4.parseCIDR(cidr));
}

export function overlap(one: string, other: string): boolean {
  return contains(one, hostAddress(other, 0)) || contains(other, hostAddress(one, 0));
}

/** The fewest ranges that together hold every address outside `cidr`, the widest first. */
export function rangesOutside(cidr: string): string[] {
  return Array.from({ length: prefixLength(cidr) }, (_, bit) => {
    const size = 2 ** (31 - bit);
    const sibling = Math.floor(startOf(cidr) / size) ^ 1;
    return `${toAddress(sibling * size)}/${bit + 1}`;
  });
}
