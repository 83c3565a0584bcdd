// What a run would do to the machines and disks that a cluster has.
import { type Generations, generationOf, nextGeneration } from "../../model/generations";
import type { Job } from "../../model/nodes";

/** The name by which `discardDisks` means a machine's boot disk. */
export const BOOT_DISK = "boot";

/** What the state holds of a machine. */
export interface BuiltMachine {
  /** The group's name in the machine's host name. */
  group: string;
  number: number;
  /** The role as the state has it. It is used only if the group is no longer in the settings. */
  isControlPlane: boolean;
  /**
   * Absent if only data disks are left. `id` is the server's id or the domain's name. A server from release 0.1.0 has
   * no recorded generation.
   */
  boot?: { id: string; generation?: string };
  dataDisks: string[];
  /** The stored outputs of the server or domain, by which a rollout tells whether the machine will restart. */
  outputs?: Record<string, unknown>;
}

export interface WantedGroup extends Generations {
  name: string;
  renamedFrom?: string;
  /** The path of the group's settings. */
  setting: string;
  role: Job;
  nodes: number[];
  dataDisks: Record<string, unknown>;
  protect?: boolean;
  unprotectedNodes?: number[];
  /** Whether `install` takes the group's control planes out of etcd, and joins them again. */
  installed?: boolean;
}

export interface WantedCluster {
  distribution: string;
  /** The cloud's project that this run's credentials lead to. */
  projectId?: string;
  discardDisks: string[];
  groups: WantedGroup[];
  /** Whether the program may yet declare more groups. The machines of an unknown group then count as staying. */
  isPartial?: boolean;
}

/** What a run stores for the next one, beyond what can be read from the machines' own resources. */
export interface ClusterRecord {
  distribution: string;
  projectId?: string;
  /** Each group's `renamedFrom`, by the group's name. */
  renamedFrom: Record<string, string>;
  /**
   * The protected machines and disks, as `<group>-<number>` and `<group>-<number>.<disk>`, with the groups' first
   * names.
   */
  protectedParts: string[];
}

export interface MachineOutcome extends BuiltMachine {
  /** The group's name in the settings, or its last name there if the group has been removed. */
  groupName: string;
  /** `<groupName>-<number>`. */
  name: string;
  /** Absent if the group has left the settings. */
  wanted?: WantedGroup;
  removed: boolean;
  rebuilt: boolean;
  lostDisks: string[];
}

export interface PlannedRun extends WantedCluster {
  /** Absent in a new stack, and in a state from release 0.1.0. */
  record?: ClusterRecord;
  machines: MachineOutcome[];
}

/** Machines keep the group's name that they were built under. */
export const firstNameOf = (group: { name: string; renamedFrom?: string }) => group.renamedFrom ?? group.name;

export function planRun(cluster: WantedCluster, built: BuiltMachine[], record?: ClusterRecord): PlannedRun {
  const groups = new Map(cluster.groups.map((group) => [firstNameOf(group), group]));
  const numbers = new Map(cluster.groups.map((group) => [group, new Set(group.nodes)]));
  const lastNames = new Map(Object.entries(record?.renamedFrom ?? {}).map(([name, first]) => [first, name]));

  const machines = built.map((machine): MachineOutcome => {
    const { number, boot, dataDisks } = machine;
    const wanted = groups.get(machine.group);
    const groupName = wanted?.name ?? lastNames.get(machine.group) ?? machine.group;
    const stays = Boolean(wanted ? numbers.get(wanted)?.has(number) : cluster.isPartial);
    const last = boot?.generation;
    return {
      ...machine,
      groupName,
      name: `${groupName}-${number}`,
      wanted,
      isControlPlane: wanted ? wanted.role === "control-plane" : machine.isControlPlane,
      removed: !stays,
      rebuilt:
        wanted !== undefined &&
        stays &&
        last !== undefined &&
        nextGeneration(generationOf(wanted, number), last) !== last,
      lostDisks: dataDisks.filter((disk) => !stays || (wanted && !Object.hasOwn(wanted.dataDisks, disk))),
    };
  });
  machines.sort((one, other) => one.groupName.localeCompare(other.groupName) || one.number - other.number);
  return { ...cluster, record, machines };
}
