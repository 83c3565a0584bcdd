import { asOutput } from "../../runtime/arguments";
import { BalancerSetup } from "../../haproxy/balancer-setup";
import type { IngressSetup } from "../../haproxy/ingress-setup";
import type { IngressSite } from "../../haproxy/ingress-plan";
import { balancerAddress, type LibvirtPlan, type LibvirtSettings, type MachinePlan } from "../plan/cluster";
import { servedPorts } from "../../model/ports";
import { IN_SEQUENCE, Rollout } from "../../machines/rollout/rollout";
import type { LibvirtHost } from "./host";
import { buildMachine, inRollout, type LibvirtMachine, machineResourceName } from "./machine";
import { listenerFor } from "../../haproxy/balancer-plan";
import { KEEPALIVED_COMEBACK_SECONDS } from "../../haproxy/machine/keepalived";

function membersOf({ nodes }: LibvirtPlan, groups: string[]) {
  return nodes.filter(({ group }) => groups.includes(group)).map(({ name, address }) => ({ name, address }));
}

function planBalancer(settings: LibvirtSettings, cluster: LibvirtPlan, machine: MachinePlan) {
  const { name, address, number } = machine;
  const listeners = servedPorts(settings).map((port) =>
    listenerFor(port, membersOf(cluster, port.groups), settings.api),
  );
  const peer = balancerAddress(cluster.virtualAddress, number === 1 ? 2 : 1);
  const virtualAddress = { address: cluster.virtualAddress, peer, preferred: number === 1 };
  return { name, address, listeners, virtualAddress };
}

function planSite(
  { nodeGroups, network, ingress }: LibvirtSettings,
  cluster: LibvirtPlan,
): Omit<IngressSite, "peers"> {
  const { bridge, hosts, filter } = cluster.network;
  // On a bridge other computers share the range, so only the cluster's own addresses count as inside.
  const machines = bridge ? hosts.map(({ address }) => `${address}/32`) : [network.cidr];
  const insideCidrs = filter?.podCidr ? [...machines, filter.podCidr] : machines;
  return {
    groups: Object.fromEntries(Object.keys(nodeGroups).map((name) => [name, membersOf(cluster, [name])])),
    insideCidrs,
    allowedCidrs: [...(ingress?.allowedCidrs ?? []), ...insideCidrs],
  };
}

/** Registers the HAProxy machines. Each is rebuilt, restarted or reconfigured only once the one before serves. */
export function buildBalancers(
  libvirtHost: LibvirtHost,
  settings: LibvirtSettings,
  cluster: LibvirtPlan,
  ingressSetup: IngressSetup | undefined,
): LibvirtMachine[] {
  const ingress = ingressSetup?.plan(planSite(settings, cluster));
  const rollout = new Rollout(IN_SEQUENCE);
  const machines: LibvirtMachine[] = [];
  for (const plan of cluster.balancers) {
    const setup = new BalancerSetup(
      machineResourceName(libvirtHost, plan),
      {
        plan: asOutput({ ...planBalancer(settings, cluster, plan), ingress }),
        generation: libvirtHost.generationOf(plan),
      },
      libvirtHost.parent,
    );
    rollout.add((after) => {
      const machine = buildMachine(libvirtHost, plan, { cloudConfig: setup.cloudConfig, after });
      machines.push(machine);
      const pushed = setup.push({ ...machine.access, comebackSeconds: KEEPALIVED_COMEBACK_SECONDS }, [
        ...after,
        machine.booted,
      ]);
      return inRollout(libvirtHost, machine, [pushed]);
    });
  }
  return machines;
}
