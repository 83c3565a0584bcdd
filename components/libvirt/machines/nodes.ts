import { balancedPortsOf } from "../../haproxy/balanced-ports";
import type { KubeadmCluster } from "../../kubeadm/kubeadm-cluster";
import type { KubeadmNode } from "../../kubeadm/node";
import type { LibvirtPlan, LibvirtSettings, MachinePlan } from "../plan/cluster";
import { Readiness } from "../../machines/rollout/readiness";
import { IN_SEQUENCE, Rollout } from "../../machines/rollout/rollout";
import type { NodeGroupSettings } from "../../model/node-group";
import { labelsOf } from "../../model/node-labels";
import { BOOTED, CONTROL_PLANE_BACK } from "../../runtime/wait";
import type { LibvirtHost } from "./host";
import { buildMachine, inRollout, type LibvirtMachine } from "./machine";

/**
 * The command that succeeds once a control plane that was found stopped is back. If one of the `later` control planes
 * is down too, etcd may lack a quorum until that one is started, so the command then does not wait for the API
 * server.
 */
function backFromStop(later: MachinePlan[]): string {
  if (later.length === 0) return BOOTED;
  const allAnswer = later.map(({ address }) => `timeout 10 bash -c ': </dev/tcp/${address}/22'`).join(" && ");
  return `if ${allAnswer}; then\n${CONTROL_PLANE_BACK}\nelse ${BOOTED}; fi`;
}

function asNode(machine: LibvirtMachine, { maxUnavailable, labels, taints }: NodeGroupSettings): KubeadmNode {
  const { plan, generation, access, diskId, equipped } = machine;
  return {
    key: `${plan.labels.group}-${plan.number}`,
    isControlPlane: plan.labels.role === "control-plane",
    maxUnavailable,
    generation,
    labels: labelsOf(plan.group, labels),
    taints,
    host: access.host,
    machineId: diskId,
    incarnation: access.incarnation,
    after: equipped,
  };
}

function awaitControlPlane(
  { parent }: LibvirtHost,
  machine: LibvirtMachine,
  later: MachinePlan[],
): Readiness {
  const command = machine.wasStopped.apply((stopped) => (stopped ? backFromStop(later) : CONTROL_PLANE_BACK));
  return new Readiness(machine.resourceName, { ...machine.access, command }, { parent });
}

/** Registers the nodes. The control planes of all groups share one rollout. */
export function buildNodes(
  libvirtHost: LibvirtHost,
  settings: LibvirtSettings & { kubernetes?: KubeadmCluster },
  { nodes }: LibvirtPlan,
): LibvirtMachine[] {
  const { kubernetes, nodeGroups } = settings;
  const controlPlanes = nodes.filter(({ labels }) => labels.role === "control-plane");
  const ofControlPlanes = new Rollout(IN_SEQUENCE);
  const machines: LibvirtMachine[] = [];

  for (const [name, group] of Object.entries(nodeGroups)) {
    const isControlPlane = group.role === "control-plane";
    const rollout = isControlPlane ? ofControlPlanes : new Rollout(group.maxUnavailable);
    const ports = Promise.resolve(balancedPortsOf(name, settings));
    for (const plan of nodes.filter((each) => each.group === name)) {
      rollout.add((turn) => {
        const machine = buildMachine(libvirtHost, plan, {
          after: [...(kubernetes?.preparations ?? []), ...turn],
        });
        machines.push(machine);
        const later = isControlPlane && controlPlanes.slice(controlPlanes.indexOf(plan) + 1);
        const back = later ? [awaitControlPlane(libvirtHost, machine, later)] : machine.equipped;
        const rolled = { ...inRollout(libvirtHost, machine, back), ports };
        return kubernetes?.addNode(asNode(machine, group), rolled) ?? rolled;
      });
    }
  }
  return machines;
}
