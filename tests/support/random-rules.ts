// Random firewall settings, whose ranges and ports overlap in every way.
import fc from "fast-check";
import { changedCount, claimsOf, untruthsIn } from "./claims";

export const RULE_PORTS = [9099, 9100, 9101];

/** `ranges` should hold the senders in different combinations. */
export function randomRules(ranges, numRuns) {
  const from = fc.subarray(ranges, { minLength: 1, maxLength: 2 });
  const rule = fc.oneof(
    {
      weight: 4,
      arbitrary: fc.record({ ports: fc.constantFrom("9100", "9099-9100", "9100-9200", "1024-65535"), from }),
    },
    { weight: 1, arbitrary: fc.record({ protocol: fc.constantFrom("any", "udp"), from }) },
  );
  const settings = fc.record({
    rules: fc.array(rule, { minLength: 1, maxLength: 3 }),
    nodePorts: fc.subarray(ranges, { maxLength: 1 }),
  });
  return fc.sample(settings, { numRuns, seed: 9100 });
}

/** Applies each edit, and gives the summary's untruths and the number of probes whose outcome has changed. */
export async function tryEdits(edits, { stack, configure, probes, measure }) {
  const untruths = [];
  let [before, changed] = [await measure(), 0];
  for (const edit of edits) {
    configure(edit);
    const claims = await claimsOf(stack);
    await stack.up();
    const after = await measure();
    untruths.push(
      ...untruthsIn(claims, probes, before, after).map((line) => `${line} after ${JSON.stringify(edit)}`),
    );
    changed += changedCount(before, after);
    before = after;
  }
  return { untruths, changed };
}
