// The status as text that fits on one screen, however large the cluster is.
import { groupBy } from "../../model/group-by";
import { someOf } from "../../model/wording";
import type { Part, Status } from ".";
import { HEALTHS } from "./part";

const MOST_LINES_OF_A_PART = 4;

const VERDICTS = {
  healthy: "is healthy",
  attention: "works, and needs attention",
  unknown: "could not be checked in full",
  unhealthy: "is unhealthy",
};

/** Items in the same state share a line, and the worst come first. */
function problemsOf({ items }: Part): string[] {
  const problems = items
    .filter(({ health }) => health !== "healthy")
    .sort((one, other) => HEALTHS.indexOf(other.health) - HEALTHS.indexOf(one.health));
  const lines = [...groupBy(problems, ({ state }) => state)].map(([state, some]) =>
    [someOf(some.map(({ name }) => name).filter(Boolean)), state].filter(Boolean).join(": "),
  );
  if (lines.length <= MOST_LINES_OF_A_PART) return lines;
  const shown = lines.slice(0, MOST_LINES_OF_A_PART - 1);
  return [...shown, `… and ${lines.length - shown.length} more, which --json lists`];
}

export function screenOf({ stack, health, parts }: Status): string {
  const width = Math.max(...parts.map(({ name }) => name.length));
  const rows = parts.flatMap((part) => {
    const start = `${part.name.padEnd(width)}  ${part.health.padEnd("unhealthy".length)}  `;
    const lines = [part.summary, ...problemsOf(part)].filter(Boolean);
    return lines.map((line, i) => (i === 0 ? start : " ".repeat(start.length)) + line);
  });
  return [`The stack ${stack} ${VERDICTS[health]}.`, "", ...rows, ""].join("\n");
}
