import type * as pulumi from "@pulumi/pulumi";
import { setImmediate as afterThisTick } from "node:timers/promises";
import type { Machines } from "../plan/changes";
import { refuse } from "./arguments";
import { Guard } from "./guard";

/**
 * Machines of which only one may be down at a time. They wait for one another, and where nothing can tell
 * when one is back, the guard refuses a run that takes down more than one.
 */
export class Turns {
  readonly guard: Guard;
  private readonly machines: Machines = {};
  private awaited = true;
  private closed = false;
  private last: pulumi.Resource[] = [];

  /** `what` names the machines in the plural. */
  constructor(
    name: string,
    private readonly what: string,
    parent: pulumi.Resource,
  ) {
    this.guard = new Guard(name, { quorum: this.quorum() }, { parent });
  }

  /** `awaited` says whether a step can tell when each of these machines is back. */
  enrol(machines: Machines, awaited: boolean): void {
    if (this.closed)
      refuse(`Make all ${this.what} of a cluster together, with no await or apply between them.`);
    Object.assign(this.machines, machines);
    this.awaited &&= awaited || Object.keys(machines).length === 0;
  }

  /** `build` gets what its machine has to wait for, and returns what the next one has to. */
  take(build: (after: pulumi.Resource[]) => pulumi.Resource[]): void {
    this.last = build([this.guard, ...this.last]);
  }

  private async quorum() {
    await afterThisTick();
    this.closed = true;
    return { what: this.what, machines: this.machines, awaited: this.awaited };
  }
}
