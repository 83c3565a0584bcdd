import * as pulumi from "@pulumi/pulumi";
import type { MachineState, Quorum } from "../runtime/changes";
import { onceDeclared, refuse } from "../runtime/arguments";
import { Guard } from "../runtime/guard";

type Machines = Record<string, pulumi.Input<MachineState>>;

/**
 * Machines of which only one may be down at a time. They wait for one another, and where nothing can tell
 * when one is back, the guard refuses a run that takes down more than one.
 */
export class Turns {
  readonly guard: Guard;
  private readonly machines: Machines = {};
  private awaited = true;
  private installed?: true;
  private closed = false;
  private last: pulumi.Resource[] = [];

  /** `what` names the machines in the plural. */
  constructor(
    name: string,
    private readonly what: string,
    parent: pulumi.Resource,
  ) {
    const declared = onceDeclared(() => {
      this.closed = true;
      return { what, machines: this.machines, awaited: this.awaited, installed: this.installed };
    });
    const quorum = pulumi.output(declared);
    this.guard = new Guard(`${name}-guard`, { quorum }, { parent });
    // After a run that failed half way, only this one still knows which machines have their turn to come.
    new Guard(`${name}-built`, { quorum }, { parent, dependsOn: onceDeclared(() => this.last) });
  }

  enrol(machines: Machines, { awaited, installed }: Pick<Quorum, "awaited" | "installed">): void {
    if (this.closed)
      refuse(`Make all ${this.what} of a cluster together, with no await or apply between them.`);
    Object.assign(this.machines, machines);
    if (installed) this.installed = true;
    this.awaited &&= awaited || Object.keys(machines).length === 0;
  }

  /** `build` gets what its machine has to wait for, and returns what the next one has to. */
  take(build: (after: pulumi.Resource[]) => pulumi.Resource[]): void {
    this.last = build([this.guard, ...this.last]);
  }
}
