import * as pulumi from "@pulumi/pulumi";
import type { SshHost } from "../../model/ssh";
import { generationOf, nextGeneration } from "../../model/generations";
import {
  type BuiltMachine,
  type ClusterRecord,
  type MachineOutcome,
  type PlannedRun,
  firstNameOf,
  planRun,
  type WantedCluster,
  type WantedGroup,
} from "./planned-run";
import { checkSafety, recordOf, type SafetyContext } from "./safety";
import { type Protection, protectionOf } from "./protection";
import { refuse } from "../../runtime/arguments";
import { Guard } from "../../runtime/guard";
import { type StoredResource, storedResources } from "../../runtime/stack-state";
import { Declarations } from "../../runtime/declarations";
import { programEnded, requireRegistration } from "../../runtime/program";

export interface InventoryArgs
  extends Omit<WantedCluster, "groups" | "projectId" | "isPartial">, SafetyContext {
  cluster: string;
  /** Asks the cloud which project the credentials lead to. */
  projectId?(): Promise<string | undefined>;
  /** Picks this cluster's machines from the state. */
  builtIn(stored: StoredResource[]): BuiltMachine[];
}

function hasKubeadmMembers(stored: StoredResource[], cluster: string): boolean {
  return stored.some(
    ({ kind, outputs }) =>
      kind === "KubeadmMember" && (outputs.host as SshHost).name.startsWith(`${cluster}-`),
  );
}

/**
 * Compares the machines and disks in the state with those that the program declares, and stops a run that would lose
 * more than the settings allow. The check runs in the program and not in a resource: Pulumi asks no provider before
 * it deletes a resource, but it deletes nothing once the program has failed, whatever the run's options are.
 *
 * Each group is checked together with the groups before it, and its machines wait for that. Whether a group has left
 * the program shows only once the cluster is complete, which is still before Pulumi deletes anything.
 */
export class Inventory extends pulumi.ComponentResource {
  /** Complete once the cluster has all its groups. No resource waits for that, so it can wait for the very end. */
  readonly declarations = new Declarations(programEnded());
  /** The declared groups, each with its machines in the state, by number. */
  private readonly groups = new Map<WantedGroup, Promise<Map<number, MachineOutcome>>>();
  private readonly machines: pulumi.Resource[] = [];
  /** A check that has not begun yet, and so will see any group that is added now. */
  private nextCheck?: Promise<PlannedRun>;

  constructor(
    private readonly name: string,
    private readonly args: InventoryArgs,
    parent: pulumi.Resource,
  ) {
    // The component has no inputs, so Pulumi never updates it, and its stored outputs survive a run that fails.
    super("kube-foundation:index:Inventory", name, {}, { parent });
    const record = this.declarations.whenComplete(async () => {
      this.lock(parent);
      return { cluster: args.cluster, ...recordOf(await this.check()) };
    });
    this.registerOutputs(record);
  }

  /** Resolves once the run may go on with the groups that are declared so far. */
  async passed(): Promise<true> {
    await this.check();
    return true;
  }

  /** The built machines that this run is to delete, of the groups that are declared so far. */
  async removed(): Promise<MachineOutcome[]> {
    return (await this.check()).machines.filter(({ removed }) => removed);
  }

  add(group: WantedGroup): void {
    if (this.declarations.isComplete) {
      refuse(
        `${group.setting} comes too late: declare every component of the cluster before you ask for its outputs.`,
      );
    }
    const built = this.check().then(({ machines }) => {
      const own = machines.filter((machine) => machine.group === firstNameOf(group));
      return new Map(own.map((machine) => [machine.number, machine]));
    });
    this.groups.set(group, built);
  }

  /**
   * Names resources that a `destroy` must not delete while `protect` is set. Pass each machine's last resources, as
   * whatever they depend on is kept too.
   */
  keep(...resources: pulumi.Resource[]): void {
    this.machines.push(...resources);
    resources.forEach(requireRegistration);
  }

  /** What the state holds of a group's machines, by number. Resolves only if the run may go on. */
  async machinesOf(group: WantedGroup): Promise<Map<number, MachineOutcome>> {
    return (await this.groups.get(group)) ?? new Map();
  }

  /**
   * The machine's generation after this run, whose change replaces the machine. It is never lower than the one in the
   * state.
   */
  async generationOf(group: WantedGroup, number: number): Promise<string> {
    const built = (await this.machinesOf(group)).get(number);
    return nextGeneration(generationOf(group, number), built?.boot?.generation);
  }

  /** What a rollout needs to know of a machine from the state and the backend. */
  standingOf(group: WantedGroup, number: number) {
    return {
      built: this.machinesOf(group).then((built) => built.get(number)),
      isRunning: this.args.isRunning,
    };
  }

  protectionOf(group: WantedGroup, number: number): Protection {
    return protectionOf(group, number, this.args.discardDisks);
  }

  private check(): Promise<PlannedRun> {
    return (this.nextCheck ??= Promise.all([storedResources(), this.args.projectId?.()]).then(
      ([stored, projectId]) => {
        this.nextCheck = undefined;
        return this.requireSafe(this.plan(stored, projectId));
      },
    ));
  }

  private plan(stored: StoredResource[], projectId: string | undefined): PlannedRun {
    const { cluster, distribution, discardDisks, builtIn } = this.args;
    const records = stored.filter(({ kind, outputs }) => kind === "Inventory" && outputs.cluster);
    const own =
      records.find(({ name }) => name === this.name) ??
      records.find((each) => each.outputs.cluster === cluster);
    // Until `install` has started the cluster, whatever etcd the control planes hold is somebody else's.
    const hasStarted = hasKubeadmMembers(stored, cluster);
    const groups = [...this.groups.keys()].map((group) =>
      hasStarted ? group : { ...group, installed: false },
    );
    const wanted = {
      distribution,
      projectId,
      discardDisks,
      groups,
      isPartial: !this.declarations.isComplete,
    };
    return planRun(wanted, builtIn(stored), own?.outputs as ClusterRecord | undefined);
  }

  private async requireSafe(run: PlannedRun): Promise<PlannedRun> {
    const { refusals, warnings } = await checkSafety(run, this.args);
    if (refusals.length > 0) {
      refuse([`The cluster "${this.args.cluster}" is left as it is:`, ...refusals].join("\n  - "));
    }
    for (const warning of run.isPartial ? [] : warnings) void pulumi.log.warn(warning, this);
    return run;
  }

  /**
   * Registers a protected resource that depends on every machine. Without it, `destroy --skip-preview` would delete
   * all that no protected resource depends on, such as the workers.
   */
  private lock(parent: pulumi.Resource): void {
    const protect = [...this.groups.keys()].some((group) => group.protect);
    new Guard(`${this.name}-lock`, {}, { parent, ...(protect && { protect, dependsOn: this.machines }) });
  }
}
