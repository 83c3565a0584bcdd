import { hasUnknowns, type Provider } from "../../core/provider";
import { removeRetiredImages } from "./image-provider";
import { diffOf, GONE, seen } from "./lifecycle";
import { type InPool, Storage, type VolumeFacts } from "./storage";

export interface DiskInputs extends InPool {
  domain: string;
  sizeGiB: number;
  /** Of a boot disk: what it stands on if it is made now. */
  base?: { path: string; format: string; bytes: number };
  /** Of a boot disk. */
  generation?: string;
}

const GIB = 2 ** 30;

/** QEMU locks the disks of a running domain, so it has to grow them itself. */
async function grow(storage: Storage, { name, domain, sizeGiB }: DiskInputs, disk: VolumeFacts) {
  const { virsh, pool } = storage;
  const bytes = sizeGiB * GIB;
  if (bytes < disk.bytes) {
    throw new Error(
      `The disk ${name} has ${disk.bytes / GIB} GiB, and can't shrink to ${sizeGiB} GiB without losing data. ` +
        `Set its size to ${Math.ceil(disk.bytes / GIB)} or more.`,
    );
  }
  if (bytes === disk.bytes) return;
  const attached = (await virsh.isActive("domain", domain)) ? await virsh.lines("domblklist", domain) : [];
  if (attached.some((row) => row.endsWith(disk.path))) {
    await virsh.run("blockresize", domain, disk.path, `${bytes}B`);
  } else {
    await virsh.run("vol-resize", name, `${bytes}B`, pool);
  }
}

export const diskProvider: Provider<DiskInputs> = {
  // Here and not in `create`, as a rebuild would have deleted the old disk by then.
  async check(olds, news) {
    const { base, domain, sizeGiB, generation } = news;
    const stays = olds.generation === generation;
    if (stays || !base || hasUnknowns(base) || base.bytes <= sizeGiB * GIB) return { inputs: news };
    const needed = Math.ceil(base.bytes / GIB);
    const reason = `the boot disk of ${domain} has ${sizeGiB} GiB, but its image needs ${needed}: raise diskGiB`;
    return { inputs: news, failures: [{ property: "", reason }] };
  },

  diff: diffOf(["uri", "sizeGiB"], ["generation"]),

  async create(inputs) {
    const { name, sizeGiB, base } = inputs;
    const storage = new Storage(inputs);
    return storage.inTurn(async () => {
      const leftOver = await storage.find(name);
      if (leftOver) await grow(storage, inputs, leftOver);
      else await storage.create({ name, format: "qcow2", bytes: sizeGiB * GIB, base });
      return { id: (await storage.describe(name)).path, outs: inputs };
    });
  },

  async read(id, olds: DiskInputs) {
    const disk = await new Storage(olds).observe(olds.name);
    if (!disk) return GONE;
    return seen(id, disk === "hidden" ? olds : { ...olds, sizeGiB: disk.bytes / GIB });
  },

  async update(_id, _olds, news) {
    const storage = new Storage(news);
    await storage.inTurn(async () => {
      const disk = await storage.find(news.name);
      if (!disk) throw storage.virsh.missing(`The disk ${news.name}`);
      await grow(storage, news, disk);
    });
    return { outs: news };
  },

  async delete(_id, olds) {
    const storage = new Storage(olds);
    await storage.inTurn(async () => {
      if (!(await storage.open())) return;
      await storage.remove(olds.name);
      await removeRetiredImages(storage, olds.mark);
    });
  },
};
