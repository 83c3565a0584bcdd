// What a libvirt host says of a stack's machines, and of its own memory and pools.
import { Virsh } from "../../libvirt/virsh/virsh";
import { groupBy } from "../../model/group-by";
import { type Resource, type Stack, textOf, titleOf } from "../../review/stack";
import { type Item, item, orUnknown, type Probe } from "./part";
import { defaultUri } from "../../libvirt/default-uri";

/** A host needs attention with less than this share of its memory, or of a pool, free. */
const LEAST_FREE = 0.1;

/** The provider driver keeps the URI in its provider. */
function byHost(stack: Stack, resources: Resource[]): [Virsh, Resource[]][] {
  const uriOf = ({ inputs, provider = "" }: Resource) =>
    textOf(inputs.uri ?? stack.resources.find(({ urn }) => provider.startsWith(`${urn}::`))?.inputs.uri) ??
    defaultUri();
  return [...groupBy(resources, uriOf)].map(([uri, some]) => [new Virsh(uri), some]);
}

export async function libvirtMachines(stack: Stack): Promise<Item[]> {
  const lists = byHost(stack, stack.all("LibvirtDomain", "libvirt.Domain")).map(async ([virsh, domains]) => {
    const rows = (await virsh.lines("list", "--all")).map((row) => /^\S+\s+(\S+)\s+(.+)$/.exec(row) ?? []);
    const states = new Map(rows.map(([, name, state]) => [name, state]));
    return domains.map((domain) => {
      const state = states.get(titleOf(domain)) ?? "gone";
      return item(titleOf(domain), state === "running", state);
    });
  });
  return (await Promise.all(lists)).flat();
}

export function libvirtProbes(stack: Stack): Probe[] {
  const hosts = byHost(stack, stack.all("LibvirtDisk", "libvirt.Volume"));
  const look = async () => {
    const lists = hosts.flatMap(([virsh, disks]) => [
      orUnknown("memory", memoryOf(virsh)),
      ...[...new Set(disks.map(({ inputs }) => `${inputs.pool}`))].map((pool) =>
        orUnknown(`pool ${pool}`, spaceOf(virsh, pool)),
      ),
    ]);
    const items = (await Promise.all(lists)).flat();
    const known = items.filter(({ facts }) => facts);
    return { summary: known.map(({ name, state }) => `${name}: ${state as string}`).join(", "), items };
  };
  return hosts.length > 0 ? [{ name: "Host", look }] : [];
}

function room(name: string, freeBytes: number, totalBytes: number): Item[] {
  if (!(totalBytes > 0)) throw new Error("libvirt does not tell its size");
  const gib = (bytes: number) => (bytes / 2 ** 30).toFixed(1);
  const health = freeBytes >= totalBytes * LEAST_FREE ? "healthy" : "attention";
  return [
    {
      name,
      health,
      state: `${gib(freeBytes)} of ${gib(totalBytes)} GiB free`,
      facts: { freeBytes, totalBytes },
    },
  ];
}

const numberAfter = (label: string, printed: string) =>
  Number(new RegExp(`^${label}\\s*:\\s*(\\d+)`, "m").exec(printed)?.[1] ?? 0);

/** The kernel gives up its caches when a machine needs the memory. */
async function memoryOf(virsh: Virsh): Promise<Item[]> {
  const printed = await virsh.run("nodememstats");
  const bytes = (label: string) => numberAfter(label, printed) * 1024;
  return room("memory", bytes("free") + bytes("buffers") + bytes("cached"), bytes("total"));
}

async function spaceOf(virsh: Virsh, pool: string): Promise<Item[]> {
  if (!(await virsh.isActive("pool", pool))) return [item(`pool ${pool}`, false, "not running, or gone")];
  const printed = await virsh.run("pool-info", "--bytes", pool);
  return room(`pool ${pool}`, numberAfter("Available", printed), numberAfter("Capacity", printed));
}
