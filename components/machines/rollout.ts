import * as pulumi from "@pulumi/pulumi";
import type { MachineState, Quorum } from "../runtime/changes";
import { afterCurrentCode, PerBatch } from "../runtime/declarations";
import { Guard } from "../runtime/guard";

type PendingStates = Record<string, pulumi.Input<MachineState>>;

/**
 * Machines of which only one may be down at a time. Each waits for the one before it. Where nothing can tell when a
 * machine is back, a guard refuses a run that takes down more than one.
 */
export class Rollout {
  private readonly guards: PerBatch<Guard>;
  private readonly machines: PendingStates = {};
  private awaited = true;
  private last: pulumi.Resource[] = [];

  constructor(name: string, kind: Pick<Quorum, "what" | "allowsDeletions">, parent: pulumi.Resource) {
    this.guards = new PerBatch((suffix) => {
      const declared = afterCurrentCode(() => ({
        ...kind,
        machines: { ...this.machines },
        awaited: this.awaited,
      }));
      const quorum = pulumi.output(declared);
      const guard = new Guard(`${name}-guard${suffix}`, { quorum }, { parent });
      new Guard(
        `${name}-built${suffix}`,
        { quorum },
        { parent, dependsOn: afterCurrentCode(() => this.last) },
      );
      return guard;
    });
  }

  /** Gives the guard of these machines. `awaited` says whether a step can tell when each of them is back. */
  add(machines: PendingStates, awaited: boolean): Guard {
    Object.assign(this.machines, machines);
    this.awaited &&= awaited || Object.keys(machines).length === 0;
    return this.guards.current;
  }

  /** `build` gets what its machine has to wait for, and returns what the next machine has to wait for. */
  next(build: (after: pulumi.Resource[]) => pulumi.Resource[]): void {
    this.last = build([this.guards.current, ...this.last]);
  }
}
