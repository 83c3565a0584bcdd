// What `protect` covers, and how it is lifted from one node or one disk.
import { entriesFor } from "./discarded-disks";
import { firstNameOf, type PlannedRun, type WantedCluster, type WantedGroup } from "./planned-run";
import { someOf } from "../../model/wording";

type ProtectableGroup = Pick<WantedGroup, "name" | "renamedFrom" | "role" | "protect" | "unprotectedNodes">;

export interface Protection {
  machine: boolean;
  disk: (name: string) => boolean;
}

export function protectionOf(group: ProtectableGroup, number: number, discardDisks: string[]): Protection {
  const { name, role, protect = false, unprotectedNodes = [] } = group;
  const isDiscarded = (disk: string) =>
    entriesFor([name, firstNameOf(group)], number, disk).some((entry) => discardDisks.includes(entry));
  return {
    machine: protect && role === "control-plane" && !unprotectedNodes.includes(number),
    disk: (disk) => protect && !isDiscarded(disk),
  };
}

export function protectedParts({ groups, discardDisks }: WantedCluster): string[] {
  return groups.flatMap((group) =>
    group.nodes.flatMap((number) => {
      const node = `${firstNameOf(group)}-${number}`;
      const { machine, disk } = protectionOf(group, number, discardDisks);
      const disks = Object.keys(group.dataDisks).filter(disk);
      return [...(machine ? [node] : []), ...disks.map((name) => `${node}.${name}`)];
    }),
  );
}

/**
 * Refuses the loss of a protected machine or disk, and says how to lift the protection. Pulumi deletes nothing that
 * the state has as protected, so a deletion needs an earlier run that lifts the protection. A replacement can happen
 * in the run that lifts it, unless the replacement first deletes another protected resource.
 */
export function protectedLosses(run: PlannedRun, rebuildsAtOnce: boolean): string[] {
  const now = new Set(protectedParts(run));
  const recorded = new Set(run.record?.protectedParts);
  // Release 0.1.0 left no record, so today's setting has to stand for it.
  const presumed = !run.record && run.groups.some(({ protect }) => protect);
  const wasProtected = (part: string) => presumed || recorded.has(part);

  const ofMachines = run.machines.flatMap(({ group, number, name, groupName, ...machine }) => {
    if (!machine.boot || !machine.isControlPlane) return [];
    const part = `${group}-${number}`;
    const lift = `write \`unprotectedNodes: [${number}]\` in nodeGroups.${groupName}`;
    const refusal = (verb: string, way: string) => [
      `${name} can't be ${verb}, as \`protect\` covers it. ${way}`,
    ];
    const inTwoRuns = `To lift that from this node alone, undo the change, ${lift}, and run \`pulumi up\` first.`;
    if (machine.removed && wasProtected(part)) return refusal("removed", inTwoRuns);
    if (!machine.rebuilt) return [];
    if (!rebuildsAtOnce) return now.has(part) || recorded.has(part) ? refusal("rebuilt", inTwoRuns) : [];
    return now.has(part) ? refusal("rebuilt", `To lift that from this node alone, ${lift}.`) : [];
  });

  const disks = run.machines.flatMap(({ group, number, name, lostDisks }) =>
    lostDisks.filter((disk) => wasProtected(`${group}-${number}.${disk}`)).map((disk) => `${name}.${disk}`),
  );
  const ofDisks =
    `${someOf(disks)} can't be deleted, as \`protect\` covers data disks. To lift that from single disks, ` +
    "undo the change, name them in `discardDisks`, and run `pulumi up` first.";
  return [...ofMachines, ...(disks.length > 0 ? [ofDisks] : [])];
}
