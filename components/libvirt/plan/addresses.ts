// Where a group's addresses start if it has no `firstAddress`. The addresses of running clusters come from this
// arithmetic, so it must never change.
import { createHash } from "node:crypto";
import { hostAddress, sizeOf, toAddress, toNumber } from "../../model/cidr";
import type { Role } from "../../model/node-group-args";

/** The first hosts of the range are reserved for the gateway, the virtual address and the balancers. */
const FIXED_HOSTS = 10;

/** Where each role's groups may start, as shares of the range. Workers have the rest to grow into. */
const REGIONS: Record<Role, [from: number, to: number]> = {
  "control-plane": [0, 1 / 8],
  infra: [1 / 8, 3 / 16],
  bootstrap: [3 / 16, 1 / 4],
  worker: [1 / 4, 5 / 8],
};

/**
 * The host number of a group's node 1: the start of a slot in its role's region, picked by its name.
 * A /16 has slots of 256, so that node 7 is 10.20.x.7. A larger group runs on into the next slots.
 */
export function defaultFirstHost(cidr: string, group: string, role: Role): number {
  const size = sizeOf(cidr);
  const slotSize = Math.max(size / 256, Math.min(8, size / 32), 1);
  const slotAt = (share: number) => Math.ceil((FIXED_HOSTS + share * (size - FIXED_HOSTS)) / slotSize);
  const [from, to] = REGIONS[role];
  const slots = Math.max(slotAt(to) - slotAt(from), 1);
  const slot = slotAt(from) + (createHash("sha256").update(group).digest().readUInt32BE() % slots);
  return slot * slotSize + 1;
}

/** The first address of `length` free hosts in a row, at a round number and with room to grow if there is one. */
export function freeAddress(cidr: string, taken: Set<number>, length: number): string | undefined {
  const lastHost = sizeOf(cidr) - 2;
  const isFree = (first: number, count: number) =>
    first + count - 1 <= lastHost && ![...taken].some((host) => host >= first && host < first + count);
  for (const step of [256, 16, 1]) {
    for (let first = 1; first <= lastHost; first += step) {
      if (first >= Math.min(step, FIXED_HOSTS) && isFree(first, Math.max(length, step)))
        return hostAddress(cidr, first);
    }
  }
  return undefined;
}

/**
 * A MAC that contains the IP address, and so is as unique on a network as the address is. Its first byte marks it as
 * locally administered.
 */
export function macOf(address: string): string {
  const hex = toNumber(address).toString(16).padStart(8, "0");
  return `52:54${hex.replace(/../g, ":$&")}`;
}

/** The inverse of `macOf`. */
export function addressOf(mac: string): string {
  return toAddress(parseInt(mac.split(":").slice(2).join(""), 16));
}

/** A range of consecutive addresses, as numbers. */
export interface AddressRun {
  first: number;
  last: number;
}

export function runsOf(addresses: string[]): AddressRun[] {
  const runs: AddressRun[] = [];
  for (const number of addresses.map(toNumber).sort((one, other) => one - other)) {
    const previous = runs.at(-1);
    if (previous && number <= previous.last + 1) previous.last = number;
    else runs.push({ first: number, last: number });
  }
  return runs;
}

/** The fewest ranges that hold a run and nothing else. */
export function cidrsOf({ first, last }: AddressRun): string[] {
  if (first > last) return [];
  let size = 1;
  while (first % (2 * size) === 0 && first + 2 * size - 1 <= last) size *= 2;
  return [`${toAddress(first)}/${32 - Math.log2(size)}`, ...cidrsOf({ first: first + size, last })];
}
