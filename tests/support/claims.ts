// Holds what a summary claims about access to what real connections show before and after the change.
import { contains } from "../../components/model/cidr";
import { differencesOf } from "../../components/review/access";
import { readPreview } from "../../components/review/preview";
import { AS_JSON } from "../../components/cli/programs";
import { succeed } from "./stack";

export async function claimsOf(stack) {
  return differencesOf(readPreview(JSON.parse(await succeed(...stack.command(["preview", ...AS_JSON])))));
}

/** Whether a claim is about a TCP call from the probe's `source` address to its `port`, at a target that `isAt`. */
function isAbout({ from, except, to, traffic = {} }, { source, port, isAt }) {
  const holds = ({ cidr, isMachines }) => cidr && !isMachines && contains(cidr, source);
  const { protocol = "tcp", ports = { first: 0, last: 65535 } } = traffic;
  const carries = protocol === "tcp" && (!port || (ports.first <= port && port <= ports.last));
  return (
    holds(from) && !except.some(holds) && carries && [to, ...(to.parts ?? [])].some(({ key }) => isAt(key))
  );
}

/**
 * `before` and `after` say by a probe's name whether it got through. Gives a line for each claim that is false, and
 * for each change that no claim names.
 */
export function untruthsIn({ opened, closed }, probes, before, after) {
  return probes.flatMap((probe) => {
    const [was, is] = [before[probe.name], after[probe.name]];
    const [opens, closes] = [opened, closed].map((claims) => claims.some((claim) => isAbout(claim, probe)));
    return [
      opens && !is && "is said to open, and is closed",
      closes && (is || !was) && "is said to close, and does not",
      !was && is && !opens && "opens in silence",
      was && !is && !closes && "closes in silence",
    ].flatMap((fault) => (fault ? `${probe.name} ${fault}` : []));
  });
}

export const changedCount = (before, after) =>
  Object.keys(after).filter((name) => before[name] !== after[name]).length;
