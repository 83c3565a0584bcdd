// What "everyone" means to the checks and to the summary. policy/everyone.ts means the same, and a test holds it to that.
import { IPv4, IPv6 } from "ipaddr.js";

/** The addresses of a range, as numbers. IPv6 addresses come after all IPv4 addresses. */
export interface Span {
  first: bigint;
  last: bigint;
}

const FIRST_IPV6 = 1n << 128n;

export function spanOf(cidr: string): Span | undefined {
  // Left to choose, the library tries IPv6 first, and the error that it then catches is slow.
  const family = cidr.includes(":") ? IPv6 : IPv4;
  if (!cidr || !family.isValidCIDR(cidr)) return undefined;
  const [address, prefix] = family.parseCIDR(cidr);
  const bytes = address.toByteArray();
  const size = 1n << BigInt(bytes.length * 8 - prefix);
  const number = bytes.reduce((sum, byte) => sum * 256n + BigInt(byte), 0n);
  const first = number - (number % size) + (address.kind() === "ipv6" ? FIRST_IPV6 : 0n);
  return { first, last: first + size - 1n };
}

export const holds = (outer: Span, inner: Span) => outer.first <= inner.first && inner.last <= outer.last;

/** How many addresses the ranges hold together. Two ranges are either apart, or one holds the other. */
export function addressesIn(spans: Span[]): bigint {
  const sorted = spans.toSorted((one, other) => Number(one.first - other.first || other.last - one.last));
  let [sum, end] = [0n, -1n];
  for (const { first, last } of sorted) {
    if (last > end) [sum, end] = [sum + last - first + 1n, last];
  }
  return sum;
}

const PRIVATE = [
  ...["10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.168.0.0/16"],
  ...["fc00::/7", "fe80::/10"],
].flatMap((cidr) => spanOf(cidr) ?? []);

/** Whether the ranges together hold more public addresses than one organisation has: an IPv4 /8, or an IPv6 /16. */
export function admitsEveryone(cidrs: string[]): boolean {
  const spans = cidrs
    .flatMap((cidr) => spanOf(cidr) ?? [])
    .filter((span) => !PRIVATE.some((range) => holds(range, span)));
  const ipv4 = spans.filter(({ first }) => first < FIRST_IPV6);
  const ipv6 = spans.filter(({ first }) => first >= FIRST_IPV6);
  return addressesIn(ipv4) > 1n << 24n || addressesIn(ipv6) > 1n << 112n;
}
