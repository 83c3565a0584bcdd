// Holds the tables in tests/reach, which docs/security.md shows, to real connections.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { checkout, succeed } from "./stack";

export interface Sender {
  /** The start of a command that runs where the sender is. */
  within: string[];
  /** The address to send from. Default: the one that the route gives. */
  source?: string;
}

export interface Target {
  address: string;
  port: number;
  tls?: boolean;
  /** For the Host header and SNI. */
  host?: string;
  /** By sender, where one has to call another address. */
  addressFor?: Record<string, string>;
}

/** Enough for a balancer to pick each of two members, but for once in 128 runs. */
const CALLS = 8;

/** The senders that each target answers, from the table `title` in `tests/reach/<backend>.yaml`. */
export function reachTable(backend, title): { senders: string[]; targets: Record<string, string[]> } {
  return parse(readFileSync(join(checkout, "tests/reach", `${backend}.yaml`), "utf8"), { merge: true })[
    title
  ];
}

/** How many calls each target answered. */
export async function answersTo({ within, source }: Sender, targets, { calls = CALLS, seconds = 5 } = {}) {
  const input = JSON.stringify({ targets, source, calls, seconds });
  return JSON.parse(await succeed([...within, process.execPath, join(__dirname, "call.js")], { input }));
}

/** Calls every target from every sender. A sender with only some calls answered fits no table. */
export async function measureReach(senders: Record<string, Sender>, targets: Record<string, Target>) {
  const seenBy = (sender) =>
    Object.fromEntries(
      Object.entries(targets).map(([name, { addressFor, address, ...rest }]) => [
        name,
        { ...rest, address: addressFor?.[sender] ?? address },
      ]),
    );
  const counts = await Promise.all(
    Object.entries(senders).map(([name, sender]) => answersTo(sender, seenBy(name))),
  );
  const answered = (target) =>
    Object.keys(senders).flatMap((sender, index) => {
      const count = counts[index][target];
      if (count === 0) return [];
      return count === CALLS ? sender : `${sender} (${count} of ${CALLS} calls)`;
    });
  return {
    senders: Object.keys(senders),
    targets: Object.fromEntries(Object.keys(targets).map((target) => [target, answered(target)])),
  };
}
