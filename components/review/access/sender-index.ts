import { holds, type Span, spanOf } from "../../model/everyone";
import { groupBy } from "../../model/group-by";
import type { Grant, GrantSender, GrantTarget } from "./grants";

/** Among the grants to one target, finds those whose senders overlap a sender, without looking at the others. */
export class SenderIndex {
  readonly target: GrantTarget;
  private readonly byKey: Map<string, Grant[]>;
  /** In the order of their first addresses. */
  private readonly ranges: { span: Span; grants: Grant[] }[];
  private readonly sizes: bigint[];
  private readonly bySpan: Map<string, Grant[]>;

  constructor(grants: Grant[]) {
    this.target = (grants[0] as Grant).to;
    this.byKey = groupBy(grants, ({ from }) => (from.hidden ? "hidden" : from.key));
    this.ranges = [...this.byKey.values()]
      .flatMap((some) => {
        const { cidr = "", isMachines } = (some[0] as Grant).from;
        const span = isMachines ? undefined : spanOf(cidr);
        return span ? [{ span, grants: some }] : [];
      })
      .sort((one, other) => Number(one.span.first - other.span.first));
    this.sizes = [...new Set(this.ranges.map(({ span }) => span.last - span.first + 1n))];
    const alike = groupBy(this.ranges, ({ span }) => `${span.first} ${span.last}`);
    this.bySpan = new Map([...alike].map(([key, some]) => [key, some.flatMap(({ grants }) => grants)]));
  }

  overlapping(sender: GrantSender, matters: (grant: Grant) => boolean): Grant[] {
    const lists = [this.byKey.get(sender.key), this.byKey.get("hidden")];
    const span = spanOf(sender.cidr ?? "");
    if (span) {
      for (const size of this.sizes.filter((size) => size > span.last - span.first)) {
        const first = span.first - (span.first % size);
        lists.push(this.bySpan.get(`${first} ${first + size - 1n}`));
      }
      if (!sender.isMachines) lists.push(...this.within(span));
    }
    return [...new Set([...new Set(lists)].flatMap((grants = []) => grants.filter(matters)))];
  }

  private within(outer: Span): Grant[][] {
    let [low, high] = [0, this.ranges.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.ranges[middle]?.span.first ?? 0n) < outer.first) low = middle + 1;
      else high = middle;
    }
    const found: Grant[][] = [];
    for (let range; (range = this.ranges[low]) && range.span.first <= outer.last; low++) {
      if (holds(outer, range.span)) found.push(range.grants);
    }
    return found;
  }
}
