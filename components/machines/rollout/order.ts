// Which machine waits for which, so that no more of a group are down at once than the settings allow.

export interface Standing {
  /** Whether this run restarts or rebuilds the machine. */
  isDue: boolean;
  /** Whether the machine is out of service when the run begins. */
  isDown: boolean;
}

/** For each machine that takes part in a rollout, the machines that must be back before it goes down. */
export type Order<Machine> = Map<Machine, Machine[]>;

function inLanes<Machine>(machines: Machine[], lanes: number, first: Machine[] = []) {
  return machines.map(
    (machine, i) => [machine, i < lanes ? first : [machines[i - lanes] as Machine]] as const,
  );
}

/**
 * Machines that are down go first, and use up their share of `atOnce`. They take turns too, since a whole group seems
 * down when only the way to it is broken.
 */
export function orderInLanes<Machine extends Standing>(machines: Machine[], atOnce: number): Order<Machine> {
  const down = machines.filter(({ isDown }) => isDown);
  const serving = machines.filter(({ isDue, isDown }) => isDue && !isDown);
  const spare = atOnce - down.length;
  const awaited = spare > 0 || serving.length === 0 ? [] : down;
  return new Map([
    ...awaited.map((machine) => [machine, [] as Machine[]] as const),
    ...inLanes(
      down.filter(({ isDue }) => isDue),
      atOnce,
    ),
    ...inLanes(serving, spare > 0 ? spare : atOnce, awaited),
  ]);
}

/** The order for machines that always go one after another, as they are declared. */
export function orderAsDeclared<Machine extends Standing>(machines: Machine[]): Order<Machine> {
  const last = machines.findLastIndex(({ isDue }) => isDue);
  const taking = machines.slice(0, last + 1).filter(({ isDue, isDown }) => isDue || isDown);
  return new Map(inLanes(taking, 1));
}

/** A serving machine that `orderAsDeclared` would take down, and the later machines that would still be down then. */
export function overlapAsDeclared<Machine extends Standing>(machines: Machine[]) {
  const first = machines.findIndex(({ isDue, isDown }) => isDue && !isDown);
  const down = first < 0 ? [] : machines.slice(first + 1).filter(({ isDown }) => isDown);
  return down.length > 0 ? { serving: machines[first] as Machine, down } : undefined;
}
