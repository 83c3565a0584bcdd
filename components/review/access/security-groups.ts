// Who can reach what through a cloud's security groups. OpenStack and STACKIT have the same ones under other names.
import { groupBy } from "../../model/group-by";
import { hasUnknowns } from "../../runtime/unknown";
import { EVERYONE } from "../../validation/addresses";
import { isMap } from "../../validation/shapes";
import type { Preview } from "../preview";
import { isHidden, type Resource, type Stack, textOf, titleOf } from "../stack";
import { named, type Phrase, say } from "../words";
import type { Grant, GrantSender, GrantTarget, GrantTraffic, Party } from "./grants";
import type { Ranges } from "./ranges";
import { describeTraffic } from "./sentences";

export type RuleFacts = Partial<
  Record<"direction" | "etherType" | "protocol" | "first" | "last" | "range", unknown>
>;

/** One cloud's kinds of resource, and how their inputs are read. */
export interface Dialect {
  group: string;
  rule: string;
  port: string;
  /** The inputs by which a rule admits the members of a group. */
  remoteGroups: string[];
  /** Further kinds of resource that have a group which a rule may admit. */
  otherRemotes?: string[];
  /** The id that the cloud's API has for a group or a rule. */
  idOf(resource: Resource): string | undefined;
  pairsOf(port: Resource): unknown[];
  /** The group of machines that a port is in, where a component has several. */
  groupOf?(port: Resource): string | undefined;
  read(inputs: Resource["inputs"]): RuleFacts;
}

export const mapsIn = (list: unknown) => [list].flat().filter(isMap);

/** A rule for a range that only the cloud knows is named after that range, as in `tcp-6443-from-balancer-subnet`. */
const ownRangeOf = ({ name, parent = "" }: Resource) =>
  parent.includes("kube-foundation:index:")
    ? /:[\w-]+?-from-(?!group-)([a-z][\w-]*)$/.exec(name)?.[1]
    : undefined;

/** The machines of a port's group, which all have the same security groups. */
export function machinesAt(port: Resource, stack: Stack, dialect: Dialect): Party {
  const owner = stack.ownerOf(port);
  const labelled = dialect.groupOf?.(port);
  const [group = labelled] = labelled ? [] : Object.keys(owner?.summary.groups ?? {});
  if (!owner || !group) return { key: port.urn, phrase: say`${titleOf(port)}` };
  return { key: labelled ? `${owner.urn} group ${group}` : owner.urn, phrase: say`the group ${group}` };
}

interface SecurityGroup extends GrantTarget {
  isOwn: boolean;
  /** The ranges of its members' address pairs. */
  pairs: string[];
}

class SecurityGroups {
  private readonly ports: Map<string, { port: Resource }[]>;
  private readonly known = new Map<string, SecurityGroup>();

  constructor(
    readonly stack: Stack,
    readonly dialect: Dialect,
  ) {
    const memberships = stack
      .all(dialect.port)
      .flatMap((port) =>
        stack.referents(port, "securityGroupIds", dialect.group).map(({ urn }) => ({ urn, port })),
      );
    this.ports = groupBy(memberships, ({ urn }) => urn);
  }

  /** What an input of a rule refers to: a group of the stack, or else a bare id. */
  of(rule: Resource, input: string): SecurityGroup {
    const found = this.stack.referent(rule, input, this.dialect.group, ...(this.dialect.otherRemotes ?? []));
    const key = found?.urn ?? textOf(rule.inputs[input]) ?? rule.name;
    const group = this.known.get(key) ?? this.describe(key, found);
    this.known.set(key, group);
    return group;
  }

  private describe(key: string, found: Resource | undefined): SecurityGroup {
    const ports = (this.ports.get(key) ?? []).map(({ port }) => port);
    const parts = new Map(
      ports.map((port) => machinesAt(port, this.stack, this.dialect)).map((part) => [part.key, part]),
    );
    const pairs = ports.flatMap((port) => this.dialect.pairsOf(port)).flatMap((pair) => textOf(pair) ?? []);
    return {
      key,
      phrase: say`${found ? titleOf(found) : key}`,
      parts: [...parts.values()],
      isOwn: found !== undefined,
      pairs: [...new Set(pairs)].map((pair) => (pair.includes("/") ? pair : `${pair}/32`)),
    };
  }
}

/** Neutron takes a protocol's number for its name. */
const PROTOCOLS: Record<string, string | undefined> = {
  0: undefined,
  any: undefined,
  1: "icmp",
  6: "tcp",
  17: "udp",
};

function trafficOf(rule: RuleFacts): GrantTraffic {
  const given = textOf(rule.protocol)?.toLowerCase() ?? "any";
  const protocol = given in PROTOCOLS ? PROTOCOLS[given] : given;
  const [first, last] = [Number(rule.first), Number(rule.last)];
  return { protocol, ports: first && last && protocol !== "icmp" ? { first, last } : undefined };
}

const rangeOf = ({ range, etherType }: RuleFacts) => range || (etherType === "IPv6" ? "::/0" : EVERYONE);

export function ruleGrants(stack: Stack, ranges: Ranges, dialect: Dialect): Grant[] {
  const rules = stack.all(dialect.rule).map((rule) => ({ rule, facts: dialect.read(rule.inputs) }));
  for (const { rule, facts } of rules) {
    const name = ownRangeOf(rule);
    if (name) ranges.claim(facts.range, say`The cluster's own ${name}`);
  }
  const groups = new SecurityGroups(stack, dialect);
  return rules.flatMap(({ rule, facts }) => {
    if (facts.direction === "egress") return [];
    const [to, traffic] = [groups.of(rule, "securityGroupId"), trafficOf(facts)];
    return sendersOf(rule, facts, groups, ranges).map((from) => ({ from, to, traffic, source: rule.urn }));
  });
}

function sendersOf(rule: Resource, facts: RuleFacts, groups: SecurityGroups, ranges: Ranges): GrantSender[] {
  const input = groups.dialect.remoteGroups.find((each) => rule.inputs[each]);
  if (!input) {
    const own = hasUnknowns(facts.range) && ownRangeOf(rule);
    return [
      own ? { key: own, inside: true, phrase: say`The cluster's own ${own}` } : ranges.sender(rangeOf(facts)),
    ];
  }
  const { key, phrase, isOwn, pairs } = groups.of(rule, input);
  const cidr = isOwn ? groups.stack.setting("network.cidr") : undefined;
  // Neutron counts the members' address pairs as members.
  const paired = pairs
    .map((pair) => ranges.sender(pair))
    .map((sender) =>
      sender.inside ? sender : { ...sender, phrase: say`${sender.phrase}, which is an address pair,` },
    );
  return [{ key, cidr, isMachines: true, inside: isOwn, phrase: say`The members of ${phrase}` }, ...paired];
}

export const titlesById = (stack: Stack, dialect: Dialect) =>
  new Map(stack.all(dialect.group).map((group) => [dialect.idOf(group), titleOf(group)]));

/** A machine that joins a security group is open to whomever the group admits, although no rule changes. */
export function memberships({ after, changes }: Preview, dialect: Dialect): Phrase[] {
  const titles = titlesById(after, dialect);
  const joins = changes
    .filter(
      ({ resource, action, isRepair }) => resource.kind === dialect.port && action !== "delete" && !isRepair,
    )
    .flatMap(({ resource, old }) => {
      const [had, has] = [old, resource].map((port) => [port?.inputs.securityGroupIds ?? []].flat());
      // A new machine is expected to be in the stack's own groups, so only its other groups are reported.
      return (has ?? [])
        .filter((id) => (old ? !had?.includes(id) : !isHidden(id) && !titles.has(`${id}`)))
        .map((id) => ({ group: titles.get(`${id}`) ?? textOf(id) ?? "", name: titleOf(resource) }));
    });
  return [...groupBy(joins, ({ group }) => group)].map(([group, some]) => {
    const which = group ? say`the security group ${group}` : say`a security group that is not known yet`;
    return say`Whoever ${which} admits can reach ${named(some.map(({ name }) => name))}.`;
  });
}

/** A rule as the cloud lists it. */
export interface ListedRule extends RuleFacts {
  id: string;
  groupId: string;
  remoteGroupId?: string | null;
  /** The command that deletes the rule. */
  removal: string;
}

/** The rules of the stack's security groups that the state lacks. Pulumi neither sees nor removes those. */
export function foreignRules(found: Stack, ranges: Ranges, dialect: Dialect, listed: ListedRule[]): Phrase[] {
  const titles = titlesById(found, dialect);
  const own = new Set(found.all(dialect.rule).map(dialect.idOf));
  return listed
    .filter(({ id, groupId }) => titles.has(groupId) && !own.has(id))
    .map((rule) => {
      const [group = "", traffic] = [titles.get(rule.groupId), describeTraffic(trafficOf(rule))];
      const members = rule.remoteGroupId && (titles.get(rule.remoteGroupId) ?? rule.remoteGroupId);
      const sender = members ? say`The members of ${members}` : ranges.sender(rangeOf(rule)).phrase;
      const effect =
        rule.direction === "egress"
          ? say`The members of ${group} may connect to ${members || `${rangeOf(rule)}`} on ${traffic}`
          : say`${sender} can reach ${group} on ${traffic}`;
      return say`${effect}, by a rule that ${"up"} leaves there. To remove it, run ${rule.removal}.`;
    });
}
