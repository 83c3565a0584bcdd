// What "everyone" means to the policies. The summary of a preview means the same, and a test holds both to that.
import { isValid, isValidCIDR, parse, parseCIDR } from "ipaddr.js";

type Range = ReturnType<typeof parseCIDR>;

const PRIVATE =
  "10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16 fc00::/7 fe80::/10"
    .split(" ")
    .map(parseCIDR);

/** The prefix length of the widest range that one organisation has. */
const WIDEST = { ipv4: 8, ipv6: 16 };

const isWithin = ([start, prefix]: Range, outer: Range) =>
  start.kind() === outer[0].kind() && outer[1] <= prefix && start.match(...outer);

/** Neutron takes a bare address of zeros for every address. */
function rangeOf(text: string): Range | undefined {
  if (isValidCIDR(text)) return parseCIDR(text);
  const isZero =
    isValid(text) &&
    parse(text)
      .toByteArray()
      .every((byte) => byte === 0);
  return isZero ? [parse(text), 0] : undefined;
}

/** Whether the ranges together hold more public addresses than one organisation has. */
export function admitsEveryone(texts: string[]): boolean {
  const ranges = texts
    .map((text) => rangeOf(text.trim()))
    .filter(
      (range): range is Range => range !== undefined && !PRIVATE.some((outer) => isWithin(range, outer)),
    )
    .sort(([, one], [, other]) => one - other);
  return (["ipv4", "ipv6"] as const).some((kind) => {
    const ofKind = ranges.filter(([start]) => start.kind() === kind);
    const apart = ofKind.filter((range, i) => !ofKind.slice(0, i).some((wider) => isWithin(range, wider)));
    const sizeOf = (prefix: number) => 1n << BigInt(128 - prefix);
    return apart.reduce((sum, [, prefix]) => sum + sizeOf(prefix), 0n) > sizeOf(WIDEST[kind]);
  });
}
