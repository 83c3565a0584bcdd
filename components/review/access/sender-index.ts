import { holds, type Span, spanOf } from "../../model/everyone";
import { groupBy } from "../../model/group-by";
import type { Grant, GrantTarget } from "./grants";

const onlyPortOf = ({ traffic: { ports } = {} }: Grant) =>
  ports?.first === ports?.last ? ports?.first : undefined;

/** The grants of one sender, which may have thousands for single ports. */
class PortIndex {
  private readonly byPort: Map<number | undefined, Grant[]>;

  constructor(readonly grants: Grant[]) {
    this.byPort = groupBy(grants, onlyPortOf);
  }

  /** Leaves out grants that can't share a port with this one. */
  candidatesFor(grant: Grant): Grant[] {
    const port = onlyPortOf(grant);
    if (port === undefined) return this.grants;
    return [port, undefined].flatMap((key) => this.byPort.get(key) ?? []);
  }
}

/** Among the grants to one target, finds those whose senders overlap a grant's, without looking at the others. */
export class SenderIndex {
  readonly target: GrantTarget;
  private readonly byKey: Map<string, PortIndex>;
  /** In the order of their first addresses. */
  private readonly ranges: { span: Span; index: PortIndex }[];
  private readonly sizes: bigint[];
  private readonly bySpan: Map<string, { index: PortIndex }[]>;

  constructor(grants: Grant[]) {
    this.target = (grants[0] as Grant).to;
    const byKey = groupBy(grants, ({ from }) => (from.hidden ? "hidden" : from.key));
    this.byKey = new Map([...byKey].map(([key, some]) => [key, new PortIndex(some)]));
    this.ranges = [...this.byKey.values()]
      .flatMap((index) => {
        const { cidr = "", isMachines } = (index.grants[0] as Grant).from;
        const span = isMachines ? undefined : spanOf(cidr);
        return span ? [{ span, index }] : [];
      })
      .sort((one, other) => Number(one.span.first - other.span.first));
    this.sizes = [...new Set(this.ranges.map(({ span }) => span.last - span.first + 1n))];
    this.bySpan = groupBy(this.ranges, ({ span }) => `${span.first} ${span.last}`);
  }

  /** The result may hold grants whose traffic does not overlap. */
  candidatesFor(grant: Grant): Grant[] {
    const { from: sender } = grant;
    const indexes = [this.byKey.get(sender.key), this.byKey.get("hidden")];
    const span = spanOf(sender.cidr ?? "");
    if (span) {
      for (const size of this.sizes.filter((size) => size > span.last - span.first)) {
        const first = span.first - (span.first % size);
        const holding = this.bySpan.get(`${first} ${first + size - 1n}`) ?? [];
        indexes.push(...holding.map(({ index }) => index));
      }
      if (!sender.isMachines) indexes.push(...this.within(span));
    }
    return [...new Set(indexes)].flatMap((index) => index?.candidatesFor(grant) ?? []);
  }

  private within(outer: Span): PortIndex[] {
    let [low, high] = [0, this.ranges.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.ranges[middle]?.span.first ?? 0n) < outer.first) low = middle + 1;
      else high = middle;
    }
    const found: PortIndex[] = [];
    for (let range; (range = this.ranges[low]) && range.span.first <= outer.last; low++) {
      if (holds(outer, range.span)) found.push(range.index);
    }
    return found;
  }
}
