// Which changes between two runs are not safe. Each function returns its refusals.
import { someOf } from "../model/wording";
import { type AddressedGroup, plannedAddresses } from "../model/subnet";

/** The fewest etcd members of which a majority is left when one is gone. */
export const FEWEST_FOR_A_REBUILD = 3;

/** A value that can't change once resources have been built from it. */
export interface FixedValue {
  value: string;
  /** What a change would break, and the remedy. States store it under this name. */
  wayOut: string;
  /** The setting's path today. Given if the value's key differs from that path, because the group has been renamed. */
  setting?: string;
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
  /**
   * The id of the flavor that `size` names, if that still exists. Editing a flavor makes a new one with the same
   * name.
   */
  flavorId?: string;
  /**
   * Given for a server without a recorded generation: whether a rebuild could lose etcd's data. States store it under
   * this name.
   */
  untold?: { holdsEtcd: boolean };
}

export type MachineStates = Record<string, MachineState>;

/** The entries that both runs have, as `[key, before, after]`. */
export function kept<T>(olds: Record<string, T>, news: Record<string, T>): [string, T, T][] {
  return Object.entries(news).flatMap(([key, after]) => {
    const before = Object.hasOwn(olds, key) ? olds[key] : undefined;
    return before === undefined ? [] : [[key, before, after]];
  });
}

export function changedFixedValues(olds: Record<string, FixedValue>, news: Record<string, FixedValue>) {
  return kept(olds, news)
    .filter(([, before, after]) => before.value !== after.value)
    .map(
      ([key, before, after]) =>
        `${after.setting ?? key} can't change from ${before.value} to ${after.value}: ${after.wayOut}`,
    );
}

/** A group's fixed values by key, under keys that outlast a renaming. */
export function fixedOfGroup(
  { setting, renamedFrom }: { setting: string; renamedFrom?: string },
  values: Record<string, FixedValue>,
): Record<string, FixedValue> {
  const entries = Object.entries(values).map(([key, value]) =>
    renamedFrom
      ? [`nodeGroups.${renamedFrom}.${key}`, { ...value, setting: `${setting}.${key}` }]
      : [`${setting}.${key}`, value],
  );
  return Object.fromEntries(entries);
}

/** The fixed values that keep a group's machines at their addresses. */
export function fixedAddressesOf(group: AddressedGroup): Record<string, FixedValue> {
  const wayOut =
    "running nodes would lose their addresses. Set it back, or add a new group and empty this one";
  const listed = group.addresses ? [...plannedAddresses(group)] : [];
  return {
    firstAddress: { value: group.firstAddress ?? "none", wayOut },
    addresses: { value: group.addresses ? "a list" : "none", wayOut },
    ...Object.fromEntries(listed.map(([number, value]) => [`addresses[${number - 1}]`, { value, wayOut }])),
  };
}

/** For a component that is new to the state, while the state has machines of its names. */
export const movedComponent = (name: string) =>
  `the component "${name}" has another name or parent than before, so its machines and disks would be deleted ` +
  "and made anew: set it back, or give it Pulumi's option `aliases`";

export function shrunkDisks(olds: Record<string, DiskSize>, news: Record<string, DiskSize>) {
  return kept(olds, news)
    .filter(([, before, after]) => after.sizeGiB < before.sizeGiB)
    .map(
      ([, before, after]) =>
        `${after.setting} can't shrink from ${before.sizeGiB} to ${after.sizeGiB} GiB, as that would cut ` +
        `data off: set it back to ${before.sizeGiB}, or make a new, smaller disk and move the data`,
    );
}

function isResized(before: MachineState, after: MachineState): boolean {
  if (before.flavorId && after.flavorId) return before.flavorId !== after.flavorId;
  return after.size !== before.size && after.size !== before.flavorId;
}

/** Machines, and the reasons why none can be built or resized now. States store the reasons under these names. */
export interface Builds {
  machines: MachineStates;
  obstacles: string[];
  /** The reasons that apply to one size only, by size. */
  sizeObstacles?: Record<string, string>;
}

/**
 * Refuses a run that builds or resizes a machine while a reason speaks against that. Unchanged machines are never
 * refused.
 */
export function blocked(
  olds: MachineStates,
  { machines, obstacles: reasons, sizeObstacles: reasonsBySize = {} }: Builds,
) {
  const where = (test: (after: MachineState, before?: MachineState) => boolean) =>
    Object.entries(machines).flatMap(([name, after]) => (test(after, olds[name]) ? [name] : []));
  const isBuilt = (after: MachineState, before?: MachineState) => before?.generation !== after.generation;
  const needing = (size: string) =>
    where(
      (after, before) =>
        after.size === size && (!before || isBuilt(after, before) || isResized(before, after)),
    );
  const refusal = (names: string[], why: string) =>
    names.length === 0 ? [] : [`can't set up ${someOf(names)}: ${why}`];
  return [
    ...reasons.flatMap((why) => refusal(where(isBuilt), why)),
    ...Object.entries(reasonsBySize).flatMap(([size, why]) => refusal(needing(size), why)),
  ];
}

function remadeFlavors(olds: MachineStates, news: MachineStates): string[] {
  const hints = kept(olds, news)
    .filter(([, before, after]) => before.size === after.size && isResized(before, after))
    .map(
      ([, { size, flavorId }]) =>
        `the flavor "${size}" has been made anew, which resizes its machines: to leave them as they are, write ` +
        `its old id, ${flavorId}, in its place`,
    );
  return [...new Set(hints)];
}

/**
 * Pulumi runs deletions in parallel at the end of a run, so only one machine of a rollout can be deleted in each run.
 */
export function simultaneousDeletions(before: string[], after: string[], what: string): string[] {
  const deleted = before.filter((name) => !after.includes(name));
  if (deleted.length > 1) {
    return [`this would delete the ${what} ${deleted.join(", ")} together: remove one in each \`pulumi up\``];
  }
  if (deleted.length === 1 && before.length === 1) {
    return [
      `this would delete ${deleted[0]}, the last of the ${what}: add its successor in one \`pulumi up\` first`,
    ];
  }
  return [];
}

/** Machines of which only one may be down at a time. */
export interface Quorum {
  /** What messages call the machines, in the plural. */
  what: string;
  machines: MachineStates;
  /** Whether a step can tell when each machine is back. Only then may one run restart or rebuild several. */
  awaited: boolean;
  /** Whether the guard leaves deletions alone, because the cluster's `Inventory` judges them. */
  allowsDeletions?: boolean;
}

export function simultaneousOutages(
  olds: MachineStates,
  { what, machines: news, awaited, allowsDeletions }: Quorum,
) {
  const deleted = Object.keys(olds).filter((name) => !(name in news));
  const restarted = kept(olds, news)
    .filter(([, before, after]) => before.generation !== after.generation || isResized(before, after))
    .map(([name]) => name);

  const deletions = allowsDeletions ? [] : simultaneousDeletions(Object.keys(olds), Object.keys(news), what);
  if (deletions.length > 0) return deletions;
  if (awaited || restarted.length === 0 || deleted.length + restarted.length <= 1) return [];
  return [
    `this would take down the ${what} ${[...restarted, ...deleted].join(", ")} in one run, and without SSH ` +
      "nothing can tell when each is back: change one in each `pulumi up` (see nodeGenerations and " +
      "nodeFlavors), or first give the stack SSH access, with bastion or network.directSsh",
    ...remadeFlavors(olds, news),
  ];
}
