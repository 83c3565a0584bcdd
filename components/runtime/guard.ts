import type * as pulumi from "@pulumi/pulumi";
import type { DataDisks } from "../model/data-disks";
import { fieldOf } from "../validation/inputs";
import { afterCurrentCode, PerBatch } from "./declarations";
import { type DynamicArgs, DynamicResource } from "./dynamic";
import type { GuardInputs } from "./guard-provider";
import { requireRegistration } from "./program";

export type GuardArgs = DynamicArgs<GuardInputs>;

/**
 * Remembers settings in the state, and refuses in preview the changes to them that are not safe. A program can't
 * see its earlier inputs, but Pulumi shows a resource its own. Whatever depends on a guard changes only if it passes.
 *
 * Pulumi stores a guard's new inputs as soon as the guard has passed, although the run may fail before any machine
 * has them. The next run would then compare with settings that were never built: it would refuse to set a disk back
 * to the size that the disk still has, or let two control planes restart that each seem to be done. So a second guard,
 * whose name ends in `-built`, depends on the machines. Pulumi stores its inputs only once those are as described.
 */
export class Guard extends DynamicResource<GuardInputs> {
  constructor(name: string, args: GuardArgs, opts: pulumi.CustomResourceOptions) {
    super("Guard", name, args, opts);
  }
}

/** A guard's `disks`, for the group whose settings are at the path `setting`. */
export function diskSizesOf(setting: string, dataDisks: DataDisks): GuardArgs["disks"] {
  return Object.fromEntries(
    Object.entries(dataDisks).map(([disk, given]) => [
      disk,
      { sizeGiB: fieldOf(given, "sizeGiB"), setting: `${setting}.dataDisks.${disk}.sizeGiB` },
    ]),
  );
}

/** Lets many resources wait for many guards through one dependency each, so that the state grows with their sum. */
export class GuardBarrier {
  private readonly batches: PerBatch<{ guards: Guard[]; barrier: Guard }>;

  constructor(name: string, parent: pulumi.Resource) {
    let previous: Guard[] = [];
    this.batches = new PerBatch((suffix) => {
      const guards = [...previous];
      const barrier = new Guard(name + suffix, {}, { parent, dependsOn: afterCurrentCode(() => guards) });
      requireRegistration(barrier);
      previous = [barrier];
      return { guards, barrier };
    });
  }

  /** Exists once every guard has passed that was added before the program's next `await`. */
  get passed(): pulumi.Resource {
    return this.batches.current.barrier;
  }

  add(guard: Guard): Guard {
    this.batches.current.guards.push(guard);
    return guard;
  }
}
