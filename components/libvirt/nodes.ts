import type { LibvirtPlan } from "../plan/libvirt";
import { Readiness } from "../remote/readiness";
import { BOOTED, CONTROL_PLANE_BACK } from "../remote/wait";
import type { Ground } from "./ground";
import { buildMachine, type Machine } from "./machine";

/** Registers the nodes. A control plane is rebuilt or restarted only once the one before it is back. */
export function buildNodes(ground: Ground, { nodes }: LibvirtPlan, protect: boolean): Machine[] {
  let after: Readiness[] = [];
  return nodes.map((plan) => {
    if (plan.labels.role !== "control-plane") return buildMachine(ground, plan, { protectData: protect });

    const machine = buildMachine(ground, plan, { after, protect, protectData: protect });
    // When several were stopped, no API server can answer before the others are started too.
    const command = machine.wasStopped.apply((stopped) => (stopped ? BOOTED : CONTROL_PLANE_BACK));
    after = [new Readiness(machine.resourceName, { ...machine.access, command }, { parent: ground.parent })];
    return machine;
  });
}
