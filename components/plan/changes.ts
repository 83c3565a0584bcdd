// Which changes between two runs are not safe. Each function returns its refusals.

/** A value that can't change once resources stand on it. */
export interface FixedValue {
  value: string;
  /** What a change would do, and the way to get there safely. */
  wayOut: string;
}

export interface DiskSize {
  sizeGiB: number;
  /** The setting that gives this size. */
  setting: string;
}

export interface MachineState {
  /** A change rebuilds the machine. */
  generation: string;
  /** A change restarts the machine. */
  size: string;
}

export type Machines = Record<string, MachineState>;

/** The entries that both runs have, as `[key, before, after]`. */
function kept<T>(olds: Record<string, T>, news: Record<string, T>): [string, T, T][] {
  return Object.entries(news).flatMap(([key, after]) => {
    const before = Object.hasOwn(olds, key) ? olds[key] : undefined;
    return before === undefined ? [] : [[key, before, after]];
  });
}

export function changedFixedValues(olds: Record<string, FixedValue>, news: Record<string, FixedValue>) {
  return kept(olds, news)
    .filter(([, before, after]) => before.value !== after.value)
    .map(
      ([setting, before, after]) =>
        `${setting} can't change from ${before.value} to ${after.value}: ${after.wayOut}`,
    );
}

export function shrunkDisks(olds: Record<string, DiskSize>, news: Record<string, DiskSize>) {
  return kept(olds, news)
    .filter(([, before, after]) => after.sizeGiB < before.sizeGiB)
    .map(
      ([, before, after]) =>
        `${after.setting} can't shrink from ${before.sizeGiB} to ${after.sizeGiB} GiB, as that would cut ` +
        `data off: set it back to ${before.sizeGiB}, or make a new, smaller disk and move the data`,
    );
}

/** Obstacles count only in a run that creates a machine, or changes one of its `aspects`. */
export function blocked(
  olds: Machines,
  news: Machines,
  aspects: (keyof MachineState)[],
  obstacles: string[],
) {
  const names = Object.keys(news).filter((name) =>
    aspects.some((aspect) => olds[name]?.[aspect] !== news[name]?.[aspect]),
  );
  const some = names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${names.length - 3} more` : "");
  return names.length === 0 ? [] : obstacles.map((why) => `can't set up ${some}: ${why}`);
}

/**
 * Only one of `machines` may be down at a time. Deletions run side by side after everything else, so there
 * can be just one. Restarts and rebuilds can be many only if each is `awaited` before the next step.
 */
export function simultaneousOutages(olds: Machines, news: Machines, awaited: boolean, what: string) {
  const deleted = Object.keys(olds).filter((name) => !(name in news));
  const restarted = kept(olds, news)
    .filter(([, before, after]) => before.generation !== after.generation || before.size !== after.size)
    .map(([name]) => name);

  if (deleted.length > 1) {
    return [`this would delete the ${what} ${deleted.join(", ")} together: remove one in each \`pulumi up\``];
  }
  if (deleted.length === 1 && Object.keys(olds).length === 1) {
    return [
      `this would delete ${deleted[0]}, the last of the ${what}: add its successor in one \`pulumi up\` first`,
    ];
  }
  if (awaited || deleted.length + restarted.length <= 1) return [];
  return [
    `this would take down the ${what} ${[...restarted, ...deleted].join(", ")} in one run, and without SSH ` +
      "nothing can tell when each is back: change one in each `pulumi up` (see nodeGenerations and " +
      "nodeFlavors), or first give the stack SSH access, with bastion or network.directSsh",
  ];
}
