// Only a higher generation rebuilds a machine.

export interface Generations {
  generation: number;
  nodeGenerations: Record<string, number>;
}

/**
 * A machine's generation: the group's number and the node's own, as in `2.1`. Both are always written, because Pulumi
 * ignores a replacement trigger that was absent before.
 */
export function generationOf(group: Generations, number: number): string {
  return `${group.generation}.${group.nodeGenerations[number] ?? 1}`;
}

function partsOf(generation: string) {
  const [ofGroup = 1, ofNode = 1] = generation.split(".").map(Number);
  return { ofGroup, ofNode };
}

/** The group's number counts first, so that a higher one lets the nodes' own numbers start again. */
export function isHigher(generation: string, than: string): boolean {
  const [one, other] = [partsOf(generation), partsOf(than)];
  return (one.ofGroup - other.ofGroup || one.ofNode - other.ofNode) > 0;
}

/** The generation that a machine has after the run. The machine is rebuilt if that differs from `built`. */
export function nextGeneration(wanted: string, built: string | undefined): string {
  return built === undefined || isHigher(wanted, built) ? wanted : built;
}

interface Comparison {
  /** The path of the group's settings. */
  setting: string;
  number: number;
  wanted: string;
  built: string;
}

/**
 * Refuses a lower group generation together with a higher node generation. That could be a request to rebuild the
 * node, or just a return to an older stack file.
 */
export function ambiguousGeneration({ setting, number, ...both }: Comparison): string | undefined {
  const [wanted, built] = [partsOf(both.wanted), partsOf(both.built)];
  if (wanted.ofGroup >= built.ofGroup || wanted.ofNode <= built.ofNode) return undefined;
  return (
    `${setting}.nodeGenerations.${number} is higher than when that machine was built, and ${setting}.generation ` +
    `is lower. To rebuild the machine, write \`generation: ${built.ofGroup}\`. To keep it, remove the entry.`
  );
}

/**
 * A warning for a generation that is written but lower than the machine's, as the user probably meant to rebuild. A
 * generation that was removed from the settings gets no warning.
 */
export function ineffectiveGeneration({ setting, number, ...both }: Comparison): string | undefined {
  const [wanted, built] = [partsOf(both.wanted), partsOf(both.built)];
  const idle = (key: string, given: number, last: number) =>
    given > 1 && given < last
      ? `${setting}.${key} is ${given}, which rebuilds nothing: the last rebuild was at ${last}, and only a ` +
        "higher number starts another."
      : undefined;
  return (
    idle("generation", wanted.ofGroup, built.ofGroup) ??
    (wanted.ofGroup > built.ofGroup
      ? undefined
      : idle(`nodeGenerations.${number}`, wanted.ofNode, built.ofNode))
  );
}
