// How old each control plane's newest snapshot of etcd is.
import { snapshotsOn } from "../../kubeadm/backups/fetch";
import type { TimersInputs } from "../../kubeadm/steps/timers-provider";
import type { SshHost } from "../../model/ssh";
import type { Stack } from "../../review/stack";
import { accessesOf } from "./kubernetes";
import { type Item, orUnknown, type Probe } from "./part";

const HOUR = 3_600_000;

async function newestOn(cluster: TimersInputs, host: SshHost, seconds: number): Promise<Item[]> {
  const { name } = host;
  const newest = (await snapshotsOn(cluster, host, seconds)).at(-1);
  if (!newest) return [{ name, health: "attention", state: "has no snapshot" }];
  const hours = Math.max(Date.now() - +newest.taken, 0) / HOUR;
  const age = hours < 2 ? `${Math.floor(hours * 60)} min` : `${Math.floor(hours)} h`;
  // One missed run is forgiven, as the control plane may have been restarting.
  const health = hours > 2 * cluster.backups.everyHours ? "attention" : "healthy";
  return [
    {
      name,
      health,
      state: `the newest snapshot is ${age} old`,
      facts: { taken: newest.taken.toISOString() },
    },
  ];
}

export function backupProbes(stack: Stack, seconds: number): Probe[] {
  return accessesOf(stack).flatMap((access) => {
    const timers = stack.all("KubeadmTimers").find(({ inputs }) => inputs.clusterId === access.clusterId);
    const cluster = { ...timers?.inputs, ...access } as unknown as TimersInputs;
    if (timers && cluster.backups.keep === 0) return [];
    const look = async () => {
      if (!timers) throw new Error("The control planes take no snapshots until the next `pulumi up`.");
      const lists = access.controlPlanes.map((host) =>
        orUnknown(host.name, newestOn(cluster, host, seconds)),
      );
      const items = (await Promise.all(lists)).flat();
      const dated = items.filter(({ facts }) => facts);
      const newest = dated
        .sort((one, other) => `${one.facts?.taken}`.localeCompare(`${other.facts?.taken}`))
        .at(-1);
      return { summary: newest ? `${newest.state as string}, on ${newest.name}` : "", items };
    };
    return [{ name: "Backups", look }];
  });
}
