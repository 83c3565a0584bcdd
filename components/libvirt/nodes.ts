import type { LibvirtPlan, MachinePlan } from "../plan/libvirt";
import { Readiness } from "../remote/readiness";
import { BOOTED, CONTROL_PLANE_BACK } from "../remote/wait";
import type { Ground } from "./ground";
import { buildMachine, type Machine } from "./machine";

/**
 * When a control plane that was found stopped is back. If any of the `later` ones is down too, its API server
 * may lack a quorum until they are started, so it is not awaited.
 */
function backFromStop(later: MachinePlan[]): string {
  if (later.length === 0) return BOOTED;
  const allAnswer = later.map(({ address }) => `timeout 10 bash -c ': </dev/tcp/${address}/22'`).join(" && ");
  return `if ${allAnswer}; then\n${CONTROL_PLANE_BACK}\nelse ${BOOTED}; fi`;
}

/** Registers the nodes. A control plane is rebuilt or restarted only once the one before it is back. */
export function buildNodes(ground: Ground, { nodes }: LibvirtPlan, protect: boolean): Machine[] {
  const controlPlanes = nodes.filter(({ labels }) => labels.role === "control-plane");
  let after: Readiness[] = [];
  return nodes.map((plan) => {
    if (!controlPlanes.includes(plan)) return buildMachine(ground, plan, { protectData: protect });

    const machine = buildMachine(ground, plan, { after, protect, protectData: protect });
    const later = controlPlanes.slice(controlPlanes.indexOf(plan) + 1);
    const command = machine.wasStopped.apply((stopped) =>
      stopped ? backFromStop(later) : CONTROL_PLANE_BACK,
    );
    after = [new Readiness(machine.resourceName, { ...machine.access, command }, { parent: ground.parent })];
    return machine;
  });
}
