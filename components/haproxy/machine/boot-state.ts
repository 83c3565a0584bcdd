// Which configuration a balancer boots with, and when a newer one may rebuild it.
import { createHash } from "node:crypto";
import { isMap } from "../../validation/shapes";
import type { BalancerPlan } from "../balancer-plan";

export interface BootInputs {
  /** A change rebuilds the machine, whatever else holds. */
  generation: string;
  /** The revision that a machine built now would boot with. A new version of this package can change it. */
  wanted: string;
  /** A digest of the plan behind that revision, which only the user's settings change. */
  settings: string;
  /**
   * Given only where new settings rebuild the machine. It differs from the last run's whenever another
   * balancer is built, restarted or deleted in this one.
   */
  surroundings?: string;
}

export interface BootState extends BootInputs {
  /** The revision that the machine has from its first boot, unless pushes have overwritten it. */
  revision: string;
  /** The digest of the settings that it has from its first boot. The state of release 0.1.0 lacks it. */
  builtFrom?: string;
  /** How often new settings have rebuilt it. */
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

/** A release that changed this for the same settings would rebuild machines, so a test pins it. */
export function digestOf(plan: BalancerPlan): string {
  return createHash("sha256").update(canonical(plan)).digest("hex");
}

export function nextBoot(last: BootState | undefined, inputs: BootInputs): BootState {
  const upToDate = { ...inputs, revision: inputs.wanted, builtFrom: inputs.settings };
  if (!last) return { ...upToDate, rebuilds: 0 };
  const { revision, rebuilds } = last;
  if (last.generation !== inputs.generation || revision === inputs.wanted) return { ...upToDate, rebuilds };
  if (inputs.surroundings === undefined) return { ...inputs, revision: PUSHED, builtFrom: PUSHED, rebuilds };

  // Without a digest, a machine that was not behind is taken to have today's settings.
  const builtFrom = last.builtFrom ?? (revision === last.wanted ? inputs.settings : revision);
  return builtFrom !== inputs.settings && inputs.surroundings === last.surroundings
    ? { ...upToDate, rebuilds: rebuilds + 1 }
    : { ...inputs, revision, builtFrom, rebuilds };
}
