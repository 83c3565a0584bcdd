import type * as pulumi from "@pulumi/pulumi";
import type { KubeadmCluster, KubeadmNode } from "../../kubeadm/kubeadm-cluster";
import type { LibvirtPlan, MachinePlan } from "../plan/cluster";
import { Readiness } from "../../machines/readiness";
import { BOOTED, CONTROL_PLANE_BACK } from "../../runtime/wait";
import type { LibvirtHost } from "./host";
import { buildMachine, type LibvirtMachine } from "./machine";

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

function asNode({
  plan,
  generation,
  access: { host, incarnation },
  diskId,
  booted,
}: LibvirtMachine): KubeadmNode {
  const { labels, number } = plan;
  const key = `${labels.group}-${number}`;
  const isControlPlane = labels.role === "control-plane";
  return { key, isControlPlane, generation, host, machineId: diskId, incarnation, after: [booted] };
}

/** Registers the nodes. A control plane is rebuilt or restarted only once the one before it is back. */
export function buildNodes(
  libvirtHost: LibvirtHost,
  { nodes }: LibvirtPlan,
  kubernetes?: KubeadmCluster,
): LibvirtMachine[] {
  const controlPlanes = nodes.filter(({ labels }) => labels.role === "control-plane");
  const first = kubernetes?.preparations ?? [];
  const addNode = (machine: LibvirtMachine) => (kubernetes ? [kubernetes.addNode(asNode(machine))] : []);
  let after: pulumi.Resource[] = first;
  return nodes.map((plan) => {
    if (!controlPlanes.includes(plan)) {
      const worker = buildMachine(libvirtHost, plan, { after: first });
      addNode(worker);
      return worker;
    }

    const machine = buildMachine(libvirtHost, plan, { after });
    const later = controlPlanes.slice(controlPlanes.indexOf(plan) + 1);
    const command = machine.wasStopped.apply((stopped) =>
      stopped ? backFromStop(later) : CONTROL_PLANE_BACK,
    );
    const back = new Readiness(
      machine.resourceName,
      { ...machine.access, command },
      { parent: libvirtHost.parent },
    );
    after = [back, ...addNode(machine)];
    return machine;
  });
}
