import { BalancerSetup } from "../core/balancer-setup";
import type { BalancerPlan } from "../plan/balancer";
import { balancerAddress, type LibvirtPlan, type LibvirtSettings, type MachinePlan } from "../plan/libvirt";
import { servedPorts } from "../plan/ports";
import type { Push } from "../remote/push";
import type { Ground } from "./ground";
import { buildMachine, type Machine, machineResourceName } from "./machine";

function planBalancer(settings: LibvirtSettings, cluster: LibvirtPlan, machine: MachinePlan): BalancerPlan {
  const { name, address, number } = machine;
  // No listener has an allow-list: NAT or the network filter has already kept strangers out.
  const listeners = servedPorts(settings).map(({ port, targetPort, groups, healthCheck, proxyProtocol }) => ({
    port,
    memberPort: targetPort,
    members: cluster.nodes
      .filter(({ labels }) => groups.includes(labels.group))
      .map(({ name, address }) => ({ name, address })),
    healthCheck,
    proxyProtocol,
  }));
  const peer = balancerAddress(cluster.virtualAddress, number === 1 ? 2 : 1);
  const virtualAddress = { address: cluster.virtualAddress, peer, preferred: number === 1 };
  return { name, address, listeners, virtualAddress };
}

/** Registers the HAProxy machines. Each is rebuilt, restarted or reconfigured only once the one before serves. */
export function buildBalancers(ground: Ground, settings: LibvirtSettings, cluster: LibvirtPlan): Machine[] {
  let after: Push[] = [];
  return cluster.balancers.map((plan) => {
    const setup = new BalancerSetup(
      machineResourceName(ground, plan),
      { plan: planBalancer(settings, cluster, plan), generation: plan.generation },
      ground.parent,
    );
    const machine = buildMachine(ground, plan, { cloudConfig: setup.cloudConfig, after });
    after = [setup.push(machine.access, after)];
    return machine;
  });
}
