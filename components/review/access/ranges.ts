// What each range is: everyone, a part of the cluster, or what the user has called it.
import { holds, spanOf } from "../../model/everyone";
import { SUBNET_KINDS } from "../kinds";
import { type Stack, textOf, titleOf } from "../stack";
import { type Phrase, say } from "../words";
import { type GrantSender, HIDDEN } from "./grants";

export class Ranges {
  /** The cluster's own ranges, each with its label. */
  private readonly own = new Map<string, Phrase>();

  constructor(private readonly stack: Stack) {
    for (const subnet of stack.all(...SUBNET_KINDS))
      this.claim(subnet.inputs.cidr, say`The subnet ${titleOf(subnet)}`);
    const pods = stack.setting("network.podCidr");
    this.claim(pods, say`The pods' range ${pods ?? ""}`);
  }

  /** Marks a range as the cluster's own, unless it has a label already. */
  claim(value: unknown, label: Phrase): void {
    const cidr = textOf(value);
    if (cidr && !this.own.has(cidr)) this.own.set(cidr, label);
  }

  get inside(): string[] {
    return [...this.own.keys()];
  }

  sender(value: unknown): GrantSender {
    const cidr = textOf(value);
    if (!cidr) return HIDDEN;
    if (cidr.endsWith("/0")) return { key: cidr, cidr, phrase: say`**Everyone** (${cidr})` };
    const own = this.own.get(cidr);
    if (own) return { key: cidr, cidr, phrase: own, inside: true };
    const description = this.stack.setting(`rangeDescriptions[${cidr}]`);
    return { key: cidr, cidr, phrase: description ? say`${cidr} (${description})` : say`${cidr}` };
  }
}

/** The addresses that are in both lists, as ranges. */
export function common(some: string[], others: string[]): string[] {
  const spans = (cidrs: string[]) =>
    cidrs.flatMap((cidr) => [spanOf(cidr) ?? []].flat().map((span) => ({ cidr, span })));
  const second = spans(others);
  const shared = spans(some).flatMap((one) =>
    second.some(({ span }) => holds(span, one.span))
      ? [one.cidr]
      : second.filter(({ span }) => holds(one.span, span)).map(({ cidr }) => cidr),
  );
  return [...new Set(shared)];
}
