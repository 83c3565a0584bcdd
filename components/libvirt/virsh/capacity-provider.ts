// Refuses more memory than the host has, before any machine is stopped. Like a guard, it never shows as a change.
import type { Provider } from "../../runtime/provider";
import { checkResult } from "./lifecycle";
import { Virsh, VirshError } from "./virsh";

/** Each domain's memory, and the path of the setting that gives it. */
export type MemorySizes = Record<string, { memoryMiB: number; setting: string }>;

export interface CapacityInputs {
  uri: string;
  machines: MemorySizes;
}

const sum = (sizes: Iterable<number>) => [...sizes].reduce((total, size) => total + size, 0);

async function hostMemoryMiB(virsh: Virsh): Promise<number> {
  const [, kib] = /^total\s*:\s*(\d+)/m.exec(await virsh.run("nodememstats")) ?? [];
  return Math.floor(Number(kib) / 1024);
}

async function runningSizes(virsh: Virsh): Promise<Map<string, number>> {
  const stats = await virsh.run("domstats", "--balloon", "--list-active", "--nowait");
  const found = stats.matchAll(/^Domain: '(.*)'\n(?: .*\n)*? +balloon\.maximum=(\d+)/gm);
  return new Map([...found].map(([, name = "", kib]) => [name, Number(kib) / 1024]));
}

/** Why the host can't hold these machines beside its other ones, if it can't. */
export async function memoryRefusal(virsh: Virsh, machines: MemorySizes): Promise<string | undefined> {
  const [hostMiB, running] = await Promise.all([hostMemoryMiB(virsh), runningSizes(virsh)]);
  const wanted = Object.entries(machines);
  const after = new Map([...running, ...wanted.map(([name, { memoryMiB }]) => [name, memoryMiB] as const)]);
  const neededMiB = sum(after.values());
  // A host that is overcommitted already is taken to be so on purpose.
  const overflows = neededMiB > hostMiB && sum(running.values()) <= hostMiB;
  const culprits = wanted
    .filter(([name, { memoryMiB }]) => memoryMiB > (running.get(name) ?? hostMiB))
    .filter(([, { memoryMiB }]) => overflows || memoryMiB > hostMiB)
    .map(([, { setting, memoryMiB }]) => `${setting} is ${memoryMiB}`);
  if (culprits.length === 0) return undefined;
  return (
    `${[...new Set(culprits)].join(" and ")}, so the host's machines would need ${neededMiB} MiB of its ` +
    `${hostMiB} MiB: write a smaller size, or stop other machines first`
  );
}

export const capacityProvider: Provider<CapacityInputs, object> = {
  async check(olds, news) {
    const before = new Map(Object.entries(olds.machines ?? {}));
    const grows = Object.entries(news.machines).some(
      ([name, { memoryMiB }]) => memoryMiB > (before.get(name)?.memoryMiB ?? Infinity),
    );
    if (!grows) return checkResult(news);
    try {
      return checkResult(news, await memoryRefusal(new Virsh(news.uri), news.machines));
    } catch (error) {
      // A preview must work without the daemon. Nothing is lost, as each domain checks the memory again before it
      // stops.
      if (error instanceof VirshError) return checkResult(news);
      throw error;
    }
  },
  create: async () => ({ id: "capacity", outs: {} }),
  diff: async () => ({ changes: false }),
};
