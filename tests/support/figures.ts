// What the drills measure. No test fails on a figure: `npm run bench` prints them all as a table at its end.
import { appendFileSync } from "node:fs";

export function figure(measure, result, goal = "") {
  const row = `| ${measure} | ${result} | ${goal} |\n`;
  process.stderr.write(row);
  if (process.env.FIGURES) appendFileSync(process.env.FIGURES, row);
}

/** The goal column for a figure that should stay at or below `most`. */
export const atMost = (most, value, unit = "") =>
  `${most}${unit} or less: ${value <= most ? "met" : "**missed**"}`;

/** The middle one of an odd number of values. */
export const median = (values) => values.toSorted((one, other) => one - other)[values.length >> 1];

export async function secondsOf(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}
