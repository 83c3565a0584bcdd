import * as pulumi from "@pulumi/pulumi";
import type { SshHost } from "../../model/ssh";
import { generationOf, nextGeneration } from "../../model/generations";
import {
  type BuiltMachine,
  type ClusterRecord,
  type Fate,
  firstNameOf,
  planRun,
  type WantedCluster,
  type WantedGroup,
} from "./planned-run";
import { judge, recordOf, type Site } from "./safety";
import { type Protection, protectionOf } from "./protection";
import { onceDeclared, refuse } from "../../runtime/arguments";
import { Guard } from "../../runtime/guard";
import { type StoredResource, storedResources } from "../../runtime/stack-state";

export interface InventoryArgs extends Omit<WantedCluster, "groups" | "projectId">, Site {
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
 * Compares the machines and disks in the state with those that the program declares, and stops a run that
 * would lose more than the settings name. The program judges, and no resource does: Pulumi asks nobody before
 * it deletes a resource, but deletes none once the program has failed, whatever the run's options are.
 */
export class Inventory extends pulumi.ComponentResource {
  /** The built machines, by group and number. Resolves only if the run may go on. */
  private readonly built: Promise<Map<string, Map<number, BuiltMachine>>>;
  /** The built machines that this run is to delete. */
  readonly removed: Promise<Fate[]>;
  private readonly groups: WantedGroup[] = [];
  private readonly machines: pulumi.Resource[] = [];
  private closed = false;

  constructor(
    name: string,
    private readonly args: InventoryArgs,
    parent: pulumi.Resource,
  ) {
    // Without inputs it is never updated, so its outputs outlast a run that fails.
    super("kube-foundation:index:Inventory", name, {}, { parent });
    const declared = onceDeclared(() => {
      this.closed = true;
      this.lock(name, parent);
    });
    const run = Promise.all([storedResources(), declared]).then(([stored]) => this.pass(name, stored));

    this.built = run.then(({ machines }) => {
      const byGroup = new Map(machines.map(({ group }) => [group, new Map<number, BuiltMachine>()]));
      for (const machine of machines) byGroup.get(machine.group)?.set(machine.number, machine);
      return byGroup;
    });
    this.removed = run.then(({ machines }) => machines.filter(({ removed }) => removed));
    this.registerOutputs(run.then((passed) => ({ cluster: args.cluster, ...recordOf(passed) })));
  }

  /** Resolves once the run may go on. */
  async passed(): Promise<true> {
    await this.built;
    return true;
  }

  enrol(group: WantedGroup): void {
    if (this.closed)
      refuse("Make all components of a cluster together, with no await or apply between them.");
    this.groups.push(group);
  }

  /** Under `protect`, these outlast a `destroy`. They should be the last resources of each machine. */
  keep(...resources: pulumi.Resource[]): void {
    this.machines.push(...resources);
  }

  /** What the state holds of a group's machines, by number. */
  async machinesOf(group: WantedGroup): Promise<Map<number, BuiltMachine>> {
    return (await this.built).get(firstNameOf(group)) ?? new Map();
  }

  /** What replaces a machine when it changes. It never goes down. */
  async generationOf(group: WantedGroup, number: number): Promise<string> {
    const built = (await this.machinesOf(group)).get(number);
    return nextGeneration(generationOf(group, number), built?.boot?.generation);
  }

  protectionOf(group: WantedGroup, number: number): Protection {
    return protectionOf(group, number, this.args.discardDisks);
  }

  private async pass(name: string, stored: StoredResource[]) {
    const { cluster, distribution, discardDisks, builtIn } = this.args;
    const records = stored.filter(({ kind, outputs }) => kind === "Inventory" && outputs.cluster);
    const own =
      records.find((each) => each.name === name) ?? records.find((each) => each.outputs.cluster === cluster);
    const record = own?.outputs as ClusterRecord | undefined;
    // Until `install` has started the cluster, whatever etcd the control planes hold is somebody else's.
    const groups = hasKubeadmMembers(stored, cluster)
      ? this.groups
      : this.groups.map((group) => ({ ...group, installed: false }));
    const projectId = await this.args.projectId?.();
    const run = planRun({ distribution, projectId, discardDisks, groups }, builtIn(stored), record);

    const { refusals, warnings } = await judge(run, this.args);
    if (refusals.length > 0) {
      refuse([`The cluster "${cluster}" is left as it is:`, ...refusals].join("\n  - "));
    }
    for (const warning of warnings) void pulumi.log.warn(warning, this);
    return run;
  }

  /** `destroy --skip-preview` deletes whatever no protected resource depends on, such as the workers. */
  private lock(name: string, parent: pulumi.Resource): void {
    const protect = this.groups.some((group) => group.protect);
    new Guard(`${name}-lock`, {}, { parent, ...(protect && { protect, dependsOn: this.machines }) });
  }
}
