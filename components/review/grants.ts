// Who can reach what in a stack: its firewall rules, listeners and routes, in one form.
import { SUBNET_KINDS } from "./kinds";
import { EVERYONE } from "../validation/addresses";
import { type Component, type Stack, textOf, titleOf } from "./stack";
import { type Phrase, say } from "./words";

/** A sender or a target. Two parties with the same `key` are the same. */
export interface Party {
  key: string;
  phrase: Phrase;
  /** The keys of the wider targets that include this one. */
  within?: string[];
}

export interface GrantSender extends Party {
  cidr?: string;
  /** Whether the sender is a part of the cluster. */
  inside?: boolean;
  /** Whether the sender's range is a secret, or not known yet. */
  hidden?: boolean;
}

export interface GrantTraffic {
  /** Absent if every protocol is admitted. */
  protocol?: string;
  ports?: { first: number; last: number };
}

export interface Grant {
  from: GrantSender;
  to: Party;
  /** Absent for a route. */
  traffic?: GrantTraffic;
  /** The URN of the rule or listener. */
  source?: string;
}

export const HIDDEN: GrantSender = {
  key: "hidden",
  hidden: true,
  phrase: say`An address that is secret or not known yet`,
};

export function range(value: unknown, stack: Stack): GrantSender {
  const cidr = textOf(value);
  if (!cidr) return HIDDEN;
  if (cidr.endsWith("/0")) return { key: cidr, cidr, phrase: say`**Everyone** (${cidr})` };
  const own = stack.all(...SUBNET_KINDS).find(({ inputs }) => inputs.cidr === cidr);
  const phrase = own ? say`The subnet ${titleOf(own)}` : say`${cidr}`;
  return { key: cidr, cidr, phrase, inside: own !== undefined };
}

export function routeGrantsOf({ urn, summary }: Component, stack: Stack): Grant[] {
  const anyClient = { key: "ingress", cidr: EVERYONE, phrase: say`Whoever reaches the ingress` };
  return Object.entries(summary.routes ?? {}).flatMap(([match, { allowedCidrs }]) => {
    const to = { key: `${urn} ${match}`, phrase: say`the route ${match}` };
    return (allowedCidrs?.map((cidr) => range(cidr, stack)) ?? [anyClient]).map((from) => ({ from, to }));
  });
}
