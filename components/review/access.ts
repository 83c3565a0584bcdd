// Who can newly reach what, and who no longer can.
import { isValidCIDR, parseCIDR } from "ipaddr.js";
import type { Preview } from "./preview";
import { type Grant, grantsOf, type GrantSender, type GrantTraffic } from "./grants";
import { keyAccessOf } from "./keys";
import { libvirtGrantsOf } from "./libvirt-grants";
import { groupBy, isHidden, type Stack, textOf, titleOf } from "./stack";
import { listed, named, ours, type Phrase, say } from "./words";

export interface Access {
  /** The widest first. */
  opened: Phrase[];
  /** The same between parts of the cluster. */
  openedInside: Phrase[];
  closed: Phrase[];
  /** Whether anything is newly open to all addresses. */
  opensToWorld: boolean;
}

const MOST_PORTS = 40;

const SERVICES: Record<number, string> = {
  22: "SSH",
  2379: "etcd",
  6443: "Kubernetes API",
  10250: "kubelet",
  22623: "machine config",
};

export function accessOf(preview: Preview): Access {
  const allOf = (stack: Stack) => [...libvirtGrantsOf(stack), ...grantsOf(stack)];
  const [before, after] = [allOf(preview.before), allOf(preview.after)];
  const changing = new Set(preview.changes.map(({ resource }) => resource.urn));
  // Two secrets look alike, so only the engine can tell whether one has changed.
  const isNew = ({ from, source = "" }: Grant) => !from.hidden || changing.has(source);
  const opened = beyond(after, before, (wide, narrow) => !wide.hidden && includes(wide, narrow)).filter(
    isNew,
  );
  const closed = beyond(before, after, (wide, narrow) => wide.hidden || includes(wide, narrow));
  const keys = keyAccessOf(preview);
  return {
    opened: [
      ...sentences(
        opened.filter(({ from }) => !from.inside),
        "can reach",
      ),
      ...publicAddresses(preview),
      ...memberships(preview),
      ...keys.opened,
    ],
    openedInside: sentences(
      opened.filter(({ from }) => from.inside),
      "can reach",
    ),
    closed: [...sentences(closed, "can no longer reach"), ...keys.closed],
    opensToWorld: opened.some(({ from }) => from.key.endsWith("/0")),
  };
}

/** The grants that none of `others` covers. So narrowing a range opens nothing. */
function beyond(
  grants: Grant[],
  others: Grant[],
  covers: (wide: GrantSender, narrow: GrantSender) => boolean,
): Grant[] {
  const byTarget = groupBy(others, ({ to }) => to.key);
  return grants.filter(
    ({ from, to, traffic }) =>
      ![to.key, ...(to.within ?? [])].some((key) =>
        byTarget.get(key)?.some((other) => carries(other.traffic, traffic) && covers(other.from, from)),
      ),
  );
}

function includes(wide: GrantSender, narrow: GrantSender): boolean {
  const [outer, inner] = [wide, narrow].map(({ cidr = "" }) =>
    isValidCIDR(cidr) ? parseCIDR(cidr) : undefined,
  );
  if (!outer || !inner) return wide.key === narrow.key;
  return outer[0].kind() === inner[0].kind() && outer[1] <= inner[1] && inner[0].match(...outer);
}

function carries({ protocol, ports }: GrantTraffic = {}, narrow: GrantTraffic = {}): boolean {
  if (protocol && protocol !== narrow.protocol) return false;
  return !ports || (!!narrow.ports && ports.first <= narrow.ports.first && ports.last >= narrow.ports.last);
}

/** One for each sender and set of targets. */
function sentences(grants: Grant[], verb: string): Phrase[] {
  const width = ({ from }: Grant) => Number(from.cidr?.split("/")[1] ?? 33);
  const widestFirst = grants.toSorted((one, other) => width(one) - width(other));
  const byTraffic = groupBy(widestFirst, ({ from, traffic }) => JSON.stringify([from.key, traffic]));
  const clauses = [...byTraffic.values()].map((some) => {
    const [{ from, traffic }] = some as [Grant];
    return { from, traffic, targets: new Map(some.map(({ to }) => [to.key, to.phrase])) };
  });
  const byTargets = groupBy(clauses, ({ from, targets }) => JSON.stringify([from.key, ...targets.keys()]));
  return [...byTargets.values()].map((some) => {
    const [{ from, targets }] = some as [(typeof some)[number]];
    const kinds = some.flatMap(({ traffic }) => (traffic ? describe(traffic) : []));
    const ports = kinds.length > 0 ? say` on ${listed(kinds, MOST_PORTS)}` : say``;
    return say`${from.phrase} ${ours(verb)} ${listed([...targets.values()])}${ports}.`;
  });
}

function describe({ protocol, ports }: GrantTraffic): Phrase {
  if (!protocol) return say`every port`;
  const isCommon = ["tcp", "udp", "icmp"].includes(protocol);
  const name = isCommon ? ours(protocol.toUpperCase()) : say`protocol ${protocol}`;
  if (!ports?.first) return protocol === "tcp" || protocol === "udp" ? say`every ${name} port` : name;
  if (ports.first !== ports.last) return say`${name} ${ports.first}–${ports.last}`;
  const service = protocol === "tcp" && SERVICES[ports.first];
  return say`${name} ${ports.first}${ours(service ? ` (${service})` : "")}`;
}

function publicAddresses({ after, changes }: Preview): Phrase[] {
  const targets = changes
    .filter(({ resource }) => resource.kind.startsWith("networking.FloatingIp") && resource.inputs.portId)
    .filter(({ action, keys }) => action === "create" || keys.includes("portId"))
    .map(({ resource }) => {
      const target = after.referent(resource, "portId", "loadbalancer.LoadBalancer", "networking.Port");
      return titleOf(target ?? resource);
    });
  return targets.length > 0 ? [say`A public address leads to ${named(targets)}.`] : [];
}

/** A machine that joins a security group is open to whomever that admits, though no rule changes. */
function memberships({ after, changes }: Preview): Phrase[] {
  const titles = new Map(after.all("networking.SecGroup").map((group) => [group.id, titleOf(group)]));
  const joins = changes
    .filter(({ resource, action }) => resource.kind === "networking.Port" && action !== "delete")
    .flatMap(({ resource, old }) => {
      const [had, has] = [old, resource].map((port) => [port?.inputs.securityGroupIds ?? []].flat());
      // The rules of the stack's own groups are what a new machine is expected to have.
      return (has ?? [])
        .filter((id) => (old ? !had?.includes(id) : !isHidden(id) && !titles.has(`${id}`)))
        .map((id) => ({ group: titles.get(`${id}`) ?? textOf(id) ?? "", name: titleOf(resource) }));
    });
  return [...groupBy(joins, ({ group }) => group)].map(([group, some]) => {
    const which = group ? say`the security group ${group}` : say`a security group that is not known yet`;
    return say`Whoever ${which} admits can reach ${named(some.map(({ name }) => name))}.`;
  });
}
