// Which configuration a balancer boots with, and when a newer one may rebuild it.
import { createHash } from "node:crypto";
import { isMap } from "../../validation/shapes";
import type { BalancerPlan } from "../balancer-plan";

export interface BootInputs {
  /** The machine's generation. A change of it always rebuilds the machine. */
  generation: string;
  /** The revision that a machine built now would boot with. A new version of this package can change it. */
  wanted: string;
  /**
   * A digest of the plan from which that revision is rendered. Only the user's settings change it, and no new release
   * does.
   */
  settings: string;
  /**
   * A fingerprint of the other balancers, given only if new settings rebuild the machine. It changes in a run that
   * builds, restarts or deletes another balancer, and this machine is then not rebuilt for new settings in the same
   * run. States store it under this name.
   */
  surroundings?: string;
}

export interface BootState extends BootInputs {
  /** The revision that the machine has from its first boot, unless pushes have overwritten it. */
  revision: string;
  /** The `settings` with which the machine first booted. States of release 0.1.0 lack this key. */
  builtFrom?: string;
  /** How often new settings have rebuilt the machine. Raising the number is what replaces the machine. */
  rebuilds: number;
}

const PUSHED = "pushed";

/** The same text for the same data, whatever the order of its keys and lists. */
function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).sort().join()}]`;
  if (!isMap(value)) return JSON.stringify(value);
  const given = Object.entries(value).filter(([, each]) => each !== undefined);
  const fields = given.map(([key, each]) => `${JSON.stringify(key)}:${canonical(each)}`);
  return `{${fields.sort().join()}}`;
}

/**
 * The digest of a plan. If a release changed it for the same settings, machines would be rebuilt, so a test pins it.
 */
export function digestOf(plan: BalancerPlan): string {
  return createHash("sha256").update(canonical(plan)).digest("hex");
}

export function nextBoot(last: BootState | undefined, inputs: BootInputs): BootState {
  const upToDate = { ...inputs, revision: inputs.wanted, builtFrom: inputs.settings };
  // A new machine boots with today's files.
  if (!last) return { ...upToDate, rebuilds: 0 };
  const { revision, rebuilds } = last;
  // So does a machine that a new generation rebuilds. One whose files have not changed is up to date already.
  if (last.generation !== inputs.generation || revision === inputs.wanted) return { ...upToDate, rebuilds };
  // A push delivers the new files, so the machine stays, and no longer runs what it booted with.
  if (inputs.surroundings === undefined) return { ...inputs, revision: PUSHED, builtFrom: PUSHED, rebuilds };

  // A record from 0.1.0 has no digest. If its machine was up to date then, the machine is taken to have today's
  // settings.
  const builtFrom = last.builtFrom ?? (revision === last.wanted ? inputs.settings : revision);
  // New settings rebuild the machine, unless another balancer changes in this run. Then the rebuild waits for the
  // next run.
  return builtFrom !== inputs.settings && inputs.surroundings === last.surroundings
    ? { ...upToDate, rebuilds: rebuilds + 1 }
    : { ...inputs, revision, builtFrom, rebuilds };
}
