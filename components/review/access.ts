// Who can newly reach what, and who no longer can.
import { isValidCIDR, parseCIDR } from "ipaddr.js";
import { backendReviews } from "./backends";
import { groupBy } from "../model/group-by";
import type { Preview } from "./preview";
import { type Grant, type GrantSender, type GrantTraffic, routeGrantsOf } from "./grants";
import { keyAccessOf } from "./keys";
import type { Stack } from "./stack";
import { listed, ours, type Phrase, say } from "./words";

export interface Access {
  /** What senders outside the cluster can newly reach, with the widest range first. */
  opened: Phrase[];
  /** What parts of the cluster can newly reach among themselves. */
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
  const allOf = (stack: Stack) => [
    ...backendReviews.flatMap((backend) => backend.grantsOf(stack)),
    ...stack.components().flatMap((component) => routeGrantsOf(component, stack)),
  ];
  const [before, after] = [allOf(preview.before), allOf(preview.after)];
  const changing = new Set(preview.changes.map(({ resource }) => resource.urn));
  // A preview shows every secret as "[secret]", so only the engine's step tells whether a secret range has changed.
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
      ...backendReviews.flatMap((backend) => backend.otherOpenings?.(preview) ?? []),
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

/**
 * The grants that none of `others` covers. A range that is narrowed is covered by its old self, and so opens nothing.
 */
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

/** One sentence for each sender and set of targets. */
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
