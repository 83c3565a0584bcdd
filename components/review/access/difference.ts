// What one set of grants admits and another does not, however their rules are cut.
import { addressesIn, spanOf } from "../../model/everyone";
import { groupBy } from "../../model/group-by";
import type { Grant, GrantSender, GrantTarget, GrantTraffic } from "./grants";
import { SenderIndex } from "./sender-index";

export interface Difference extends Grant {
  /** The parts of the sender that both sets admit. */
  except: GrantSender[];
}

/** Stands for every protocol but those that a split has named. */
export const OTHER_PROTOCOLS = "other";

type Kind = "opening" | "closing";

const ALL_PORTS = { first: 1, last: 65_535 };

const keyOf = ({ from, to, traffic }: Grant) =>
  `${from.key} ${to.key} ${traffic?.protocol} ${traffic?.ports?.first} ${traffic?.ports?.last}`;

const partsOf = (target: GrantTarget) => (target.parts?.length ? target.parts : [target]);
const hasPart = (target: GrantTarget, { key }: GrantTarget) =>
  target.key === key || partsOf(target).some((part) => part.key === key);

/**
 * What `grants` admit beyond `others`. An opening errs on the side of saying more: a hidden sender covers nothing, and
 * a range that is newly admitted in part is named whole. A closing errs on the side of saying less.
 */
export function beyond(grants: Grant[], others: Grant[], kind: Kind): Difference[] {
  const usable = others.filter(({ from }) => kind === "closing" || !from.hidden);
  const known = new Set(usable.map(keyOf));
  const changed = [...new Map(grants.map((grant) => [keyOf(grant), grant]))].filter(
    ([key]) => !known.has(key),
  );
  if (changed.length === 0) return [];

  const indexes = [...groupBy(usable, ({ to }) => to.key).values()].map((some) => new SenderIndex(some));
  const keysOf = (target: GrantTarget) => [...new Set([target, ...partsOf(target)].map(({ key }) => key))];
  const byPart = groupBy(
    indexes.flatMap((index) => keysOf(index.target).map((key) => ({ key, index }))),
    ({ key }) => key,
  );

  return changed.flatMap(([, grant]) => {
    const sharing = keysOf(grant.to).flatMap((key) => byPart.get(key)?.map(({ index }) => index) ?? []);
    const rivals = [...new Set(sharing)].flatMap((index) =>
      index.candidatesFor(grant).filter((other) => overlap(other.traffic, grant.traffic)),
    );
    const covers = (rival: Grant, part: GrantTarget) =>
      rival.to.key === grant.to.key || hasPart(rival.to, part);
    const isWhole = rivals.every((rival) => partsOf(grant.to).every((part) => covers(rival, part)));
    if (isWhole) return remainderOf(grant, rivals, kind);
    return partsOf(grant.to).flatMap((part) =>
      remainderOf(
        { ...grant, to: part },
        rivals.filter((rival) => covers(rival, part)),
        kind,
      ),
    );
  });
}

const namesOf = (senders: GrantSender[] = []) => senders.map(({ key }) => key).join();

/** `rivals` are grants to the same target that overlap this one. */
function remainderOf(grant: Grant, rivals: Grant[], kind: Kind): Difference[] {
  const remainder: Difference[] = [];
  for (const traffic of pieces(grant.traffic, rivals)) {
    const senders = rivals.filter((rival) => overlap(rival.traffic, traffic)).map(({ from }) => from);
    if (isCovered(grant.from, senders)) continue;
    const except =
      kind === "opening" ? [] : [...new Map(senders.map((sender) => [sender.key, sender])).values()];
    const last = remainder.at(-1);
    const [earlier, ports] = [last?.traffic?.ports, traffic?.ports];
    const isAlike =
      last?.traffic?.protocol === traffic?.protocol && namesOf(last?.except) === namesOf(except);
    if (earlier && ports && isAlike && earlier.last + 1 === ports.first) earlier.last = ports.last;
    else remainder.push({ ...grant, traffic, except });
  }
  return remainder;
}

function isCovered(sender: GrantSender, others: GrantSender[]): boolean {
  if (others.some(({ key, hidden }) => key === sender.key || hidden)) return true;
  const span = spanOf(sender.cidr ?? "");
  const spans = others.flatMap(({ cidr = "", isMachines }) => (isMachines ? [] : (spanOf(cidr) ?? [])));
  return span !== undefined && spans.length > 0 && addressesIn([span, ...spans]) === addressesIn(spans);
}

function overlap(one: GrantTraffic = {}, other: GrantTraffic = {}): boolean {
  if (one.protocol && other.protocol && one.protocol !== other.protocol) return false;
  return (
    !one.ports || !other.ports || (one.ports.first <= other.ports.last && other.ports.first <= one.ports.last)
  );
}

/** Cuts traffic into pieces, each of which a rival admits either wholly or not at all. */
function pieces(traffic: GrantTraffic | undefined, rivals: Grant[]): (GrantTraffic | undefined)[] {
  if (!traffic || rivals.length === 0) return [traffic];
  const named = [...new Set(rivals.flatMap((rival) => rival.traffic?.protocol ?? []))];
  const split =
    named.length > 0 ? [...new Set(["tcp", "udp", "icmp", ...named]), OTHER_PROTOCOLS] : [undefined];
  return (traffic.protocol ? [traffic.protocol] : split).flatMap((protocol): GrantTraffic[] => {
    const { first, last } = traffic.ports ?? ALL_PORTS;
    const cuts = rivals
      .flatMap(({ traffic: { protocol: theirs, ports } = {} }) =>
        ports && theirs === protocol ? [ports.first, ports.last + 1] : [],
      )
      .filter((port) => port > first && port <= last);
    if (cuts.length === 0) return [{ protocol, ports: traffic.ports && { first, last } }];
    const starts = [...new Set([first, ...cuts])].sort((one, other) => one - other);
    return starts.map((start, i) => ({
      protocol,
      ports: { first: start, last: (starts[i + 1] ?? last + 1) - 1 },
    }));
  });
}
