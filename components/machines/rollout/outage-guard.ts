import * as pulumi from "@pulumi/pulumi";
import type { MachineState, Quorum } from "../../runtime/changes";
import { afterCurrentCode, PerBatch } from "../../runtime/declarations";
import { Guard } from "../../runtime/guard";

type PendingStates = Record<string, pulumi.Input<MachineState>>;

/** Refuses a run that takes down more than one of some machines, if nothing can tell when each is back. */
export class OutageGuard {
  private readonly guards: PerBatch<Guard>;
  private readonly machines: PendingStates = {};
  private awaited = true;

  /** `last` gives the resources that are done once all the machines are. */
  constructor(
    name: string,
    kind: Pick<Quorum, "what" | "allowsDeletions">,
    last: () => pulumi.Resource[],
    parent: pulumi.Resource,
  ) {
    this.guards = new PerBatch((suffix) => {
      const declared = afterCurrentCode(() => ({
        ...kind,
        machines: { ...this.machines },
        awaited: this.awaited,
      }));
      const quorum = pulumi.output(declared);
      const guard = new Guard(`${name}-guard${suffix}`, { quorum }, { parent });
      new Guard(`${name}-built${suffix}`, { quorum }, { parent, dependsOn: afterCurrentCode(last) });
      return guard;
    });
  }

  /** Gives the guard of these machines. `awaited` says whether a step can tell when each of them is back. */
  add(machines: PendingStates, awaited: boolean): Guard {
    Object.assign(this.machines, machines);
    this.awaited &&= awaited || Object.keys(machines).length === 0;
    return this.guards.current;
  }
}
