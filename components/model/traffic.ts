import type { z } from "zod";
import { cidr, cidrs, withCommas } from "../validation/addresses";
import { description, field, groupName, Refusal } from "../validation/fields";
import type { Problem } from "../validation/problems";
import { section, set } from "../validation/shapes";
import type { Traffic } from "./network-args";

// Neutron takes a protocol's name and its number for the same rule, and reads `ipip` as 94 where Calico means 4.
const SPELLINGS: Record<string, string> = {
  ...{ "1": "icmp", "6": "tcp", "17": "udp", "132": "sctp", "0": "any", all: "any" },
  ...{ ipip: "4", gre: "47", esp: "50", ah: "51", vrrp: "112" },
};
const WITH_PORTS = ["tcp", "udp", "sctp"];

const protocol = field("write tcp, udp, sctp, icmp, any, or an IP protocol's number", (value) => {
  const given = value.toLowerCase().replace(/^0+(?=\d)/, "");
  const name = Object.hasOwn(SPELLINGS, given) ? `${SPELLINGS[given]}` : given;
  const known = [...WITH_PORTS, "icmp", "any"].includes(name) || (/^\d+$/.test(name) && Number(name) <= 255);
  return known ? name : undefined;
});

const ports = field("write a port from 1 to 65535, or a range such as 8000-8100", (value) => {
  const [, first, last = first] = /^(\d+)(?:\s*[-:]\s*(\d+))?$/.exec(value) ?? [];
  const [low, high] = [Number(first), Number(last)];
  if (low === 0) return new Refusal("Neutron has no port 0; leave ports out to mean all of them");
  if (!(low <= high && high <= 65535)) return undefined;
  return low === high ? `${low}` : `${low}-${high}`;
});

const ruleShape = {
  protocol: protocol.default("tcp"),
  ports: (ports as z.ZodType<string, string | number>).optional(),
  from: cidrs.optional(),
  description: description.optional(),
};

export const firewallRule = section(ruleShape);
export type FirewallRule = z.output<typeof firewallRule>;

/** Whether an entry of a rule's `from` is a range, and not the name of a node group. */
export const isRange = (sender: string) => /[./:]/.test(sender);

const sender = field("write an IPv4 range, such as 198.51.100.0/24, or the name of a node group", (given) => {
  if (!isRange(given)) return groupName.safeParse(given).data;
  const { data, error } = cidr.safeParse(given);
  return data ?? new Refusal(`${error?.issues[0]?.message}`);
});

/** A rule of one node group, whose senders may be groups too. */
export const groupRule = section({ ...ruleShape, from: withCommas(set(sender, 200)).optional() });

export function describeRule({ protocol, ports, from, description }: FirewallRule): string {
  const rule = `${protocol}${ports ? ` ${ports}` : ""} from ${from?.join(", ") ?? "the nodes"}`;
  return description ? `${rule} (${description})` : rule;
}

export function* firewallRuleProblems({ protocol, ports }: Traffic): Iterable<Problem> {
  if (ports !== undefined && !WITH_PORTS.includes(protocol)) {
    yield { path: ["ports"], fix: `protocol ${protocol} has no ports; remove this, or use tcp or udp` };
  }
}

export const tcp = (ports: number | string): Traffic => ({ protocol: "tcp", ports: `${ports}` });
export const udp = (ports: number | string): Traffic => ({ protocol: "udp", ports: `${ports}` });
export const ICMP: Traffic = { protocol: "icmp" };
export const VRRP: Traffic = { protocol: "112" };
export const ANYTHING: Traffic = { protocol: "any" };
