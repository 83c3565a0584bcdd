// What becomes of each machine, on every backend and with either driver.
import { DISK_KINDS, MACHINE_KINDS } from "./kinds";
import type { LeaveInputs } from "../machines/rollout/step-providers";
import type { Job } from "../model/nodes";
import { type Change, destroys, type Preview } from "./preview";
import { type Resource, type Stack, textOf, titleOf } from "./stack";

/** `remade` is a machine that the stack should have, and that is gone. `started` is one that is switched off. */
export type MachineFate =
  "kept" | "added" | "remade" | "started" | "changed" | "restarted" | "rebuilt" | "deleted" | "released";

export interface MachineChange {
  name: string;
  resource: Resource;
  fate: MachineFate;
  /** The inputs that differ. */
  keys: string[];
  /** The machine's cluster and group. Absent if none of this package's components made the machine. */
  place?: { cluster: string; group: string; job: Job };
  /** Whether the stack waits for this machine to come back before it takes the next one down. */
  awaited: boolean;
  /** The inputs of the step that takes the machine down in its turn. Absent if the machine is in no rollout. */
  turn?: LeaveInputs;
  /** Whether the machine is gone or not running already. */
  isDown: boolean;
  /** Whether the change only undoes what somebody did by hand. */
  isRepair: boolean;
  /** The machine before the change. */
  old?: Resource;
}

/** Nova reinstalls a server for another image, which previews as a mere update. */
const REINSTALLING = ["imageId", "imageName"];

/** The inputs that can change while a machine runs. An update of any other input counts as a restart. */
const WHILE_RUNNING = [
  ...["name", "metadata", "tags", "securityGroups", "stopBeforeDestroy", "forceDelete"],
  ...["labels", "autostart", "shutdownSeconds", "uri"],
];

/** The keys that say whether a machine runs, on OpenStack and on libvirt, each with its value if it does. */
const RUNNING: Record<string, string> = { powerState: "active", state: "running" };

const isStopped = ({ outputs }: Resource) =>
  Object.entries(RUNNING).some(([key, value]) => textOf(outputs[key]) && outputs[key] !== value);

/** The provider driver's images are volumes too. They have a `source`, and hold nobody's data. */
export const isDisk = ({ kind, inputs }: Resource) => DISK_KINDS.includes(kind) && !inputs.source;

const bootDiskOf = (machine: Resource, stack: Stack) =>
  stack.sibling(machine, `${machine.name}-boot`, ...DISK_KINDS);

export function machinesOf({ before, found, after, changes }: Preview): MachineChange[] {
  const changeOf = new Map(changes.map((change) => [change.resource, change]));
  const leaving = found.all(...MACHINE_KINDS).filter((resource) => changeOf.has(resource));

  const describe = (stack: Stack) => (resource: Resource) => {
    const change = changeOf.get(resource);
    const bootDisk = bootDiskOf(resource, stack);
    const diskChange = bootDisk && changeOf.get(bootDisk);
    const keepsDisk = bootDisk !== undefined && (!diskChange || diskChange.action === "update");
    // A host key or a port outlives its machine, so it tells of one that a refresh has already taken out of the state.
    const hadParts =
      before.sibling(resource, `${resource.name}-host-key`, "tls.PrivateKey") ??
      before.sibling(resource, resource.name, "networking.Port");
    const isMissing =
      change?.action === "create" && (change.byHand?.isGone === true || Boolean(before.settings && hadParts));
    const leave = after.sibling(resource, resource.name, "RolloutLeave")?.inputs as LeaveInputs | undefined;
    return {
      turn: leave?.isDue ? leave : undefined,
      name: titleOf(resource),
      resource,
      old: change?.stored,
      isDown: isMissing || isStopped(change?.old ?? resource),
      isRepair: isMissing || change?.isRepair === true,
      fate: isMissing ? "remade" : fateOf(change, keepsDisk),
      keys: change?.keys ?? [],
      place: placeOf(resource, stack),
      awaited: [before, after].every((each) => each.sibling(resource, resource.name, "Readiness")),
    };
  };
  return [...after.all(...MACHINE_KINDS).map(describe(after)), ...leaving.map(describe(found))];
}

function onlyAddsDisks({ old, resource }: Change, key: string): boolean {
  const disksOf = (machine?: Resource) => Object.keys(machine?.inputs.dataDisks ?? {});
  return key === "dataDisks" && disksOf(old).every((disk) => disksOf(resource).includes(disk));
}

function fateOf(change: Change | undefined, keepsDisk: boolean): MachineFate {
  switch (change?.action) {
    case undefined:
      return "kept";
    case "create":
      return "added";
    case "delete":
      return "deleted";
    case "release":
      return "released";
    // The provider driver replaces a domain to change its hardware.
    case "replace":
      return keepsDisk ? "restarted" : "rebuilt";
    case "update":
      if (change.keys.some((key) => REINSTALLING.includes(key))) return "rebuilt";
      if (change.old && isStopped(change.old)) return "started";
      return change.keys.every((key) => WHILE_RUNNING.includes(key) || onlyAddsDisks(change, key))
        ? "changed"
        : "restarted";
  }
}

/** A component with several groups names its machines `<component>-<group>-<number>`. */
function placeOf(machine: Resource, stack: Stack): MachineChange["place"] {
  const owner = stack.ownerOf(machine);
  if (!owner) return undefined;
  const groups = Object.entries(owner.summary.groups ?? {});
  const stem = machine.name.replace(/-\d+$/, "");
  const stemOf = (group: string) => `${owner.name}-${owner.summary.renamedFrom?.[group] ?? group}`;
  const found = groups.find(([group]) => groups.length === 1 || stem === stemOf(group));
  return found && { cluster: owner.summary.cluster, group: found[0], job: found[1] };
}

export const withFate = (machines: MachineChange[], ...fates: MachineFate[]) =>
  machines.filter(({ fate }) => fates.includes(fate));

/** The disks that are deleted or replaced, except the boot disks of machines that are already reported as lost. */
export function lostDisks({ found, changes }: Preview, machines: MachineChange[]): Resource[] {
  const gone = withFate(machines, "rebuilt", "deleted");
  const bootDisks = new Set(gone.map(({ resource }) => bootDiskOf(resource, found)));
  return changes
    .filter(destroys)
    .flatMap(({ old }) => (old && isDisk(old) && !bootDisks.has(old) ? old : []));
}

/** A disk's name without the stack's owner id, which libvirt's volume names include and no reader would recognize. */
export function diskTitle(disk: Resource): string {
  return titleOf(disk).replace(/-[0-9a-f]{8}(-(?:data-.+|boot))\.qcow2$/, "$1");
}
