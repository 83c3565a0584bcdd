// A data disk is deleted only if `discardDisks` names it.
import { BOOT_DISK, type MachineOutcome, type PlannedRun } from "./planned-run";
import { someOf } from "../../model/wording";

/** The entries of `discardDisks` that would name a node's disk. `groups` are the names that its group has had. */
export function entriesFor(groups: string[], number: number, disk: string): string[] {
  return groups.flatMap((group) => [`${group}.${disk}`, `${group}-${number}.${disk}`]);
}

/**
 * Returns a function that finds the entries for a machine's disk. `a-1.data` means node 1 of the group `a` if that
 * node exists, and otherwise the group `a-1`.
 */
function entriesIn({ discardDisks, machines }: PlannedRun) {
  const given = new Set(discardDisks);
  const nodes = new Set(machines.map(({ name }) => name));
  return ({ group, groupName, number }: MachineOutcome, disk: string) =>
    entriesFor([groupName, group], number, disk).filter(
      (entry) => given.has(entry) && !(entry === `${groupName}.${disk}` && nodes.has(groupName)),
    );
}

/** Tells whether `discardDisks` names a machine's disk. */
export function discardedIn(run: PlannedRun): (machine: MachineOutcome, disk: string) => boolean {
  const entries = entriesIn(run);
  return (machine, disk) => entries(machine, disk).length > 0;
}

export function unnamedDisks(run: PlannedRun): string[] {
  const isDiscarded = discardedIn(run);
  const lost = run.machines.flatMap((machine) =>
    machine.lostDisks.filter((disk) => !isDiscarded(machine, disk)).map((disk) => ({ ...machine, disk })),
  );
  if (lost.length === 0) return [];

  const nodes = new Set(run.machines.map(({ name }) => name));
  const entries = lost.map(({ name, groupName, wanted, removed, disk }) => {
    // The group's entry would also cover the nodes that keep the disk.
    const isOfGroup = !wanted || !removed || wanted.nodes.length === 0;
    return `${isOfGroup && !nodes.has(groupName) ? groupName : name}.${disk}`;
  });
  const gone = lost.find(({ wanted }) => !wanted);
  const names = lost.map(({ name, disk }) => `${name}.${disk}`);
  return [
    `This run would delete the data ${names.length > 1 ? "disks" : "disk"} ${someOf(names)}. ` +
      "To keep the data, undo the change" +
      (gone ? `, or give a group that was only renamed \`renamedFrom: ${gone.group}\`` : "") +
      `. To delete the data, write \`discardDisks: [${[...new Set([...run.discardDisks, ...entries])].join(", ")}]\`.`,
  ];
}

/**
 * Warns of entries of `discardDisks` that this run does not use. They would let a later run delete a disk without a
 * refusal.
 */
export function unusedEntries(run: PlannedRun): string[] {
  const entries = entriesIn(run);
  const used = new Set(
    run.machines.flatMap((machine) => {
      const boot = machine.rebuilt || machine.removed ? [BOOT_DISK] : [];
      return [...boot, ...machine.lostDisks].flatMap((disk) => entries(machine, disk));
    }),
  );
  const spent = run.discardDisks.filter((entry) => !used.has(entry));
  if (spent.length === 0 || run.machines.length === 0) return [];
  return [
    `discardDisks names ${someOf(spent)}, but this run deletes no such disk. Remove each entry that you no ` +
      "longer need, because a later run could delete its disk with no refusal.",
  ];
}
