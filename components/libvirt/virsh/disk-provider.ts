import { basename } from "node:path/posix";
import { hasUnknowns, type Provider } from "../../runtime/provider";
import { lostImage, lostVolume, orphanedOverlay } from "./disk-faults";
import { findOwnDomain, hasDataDisks, laterGeneration, uses } from "./domain-definition";
import { removeDomain } from "./domain-power";
import { HostView } from "./host-view";
import { removeRetiredImages } from "./image-provider";
import { diffOf, GONE, isRaised, readResult, checkResult } from "./lifecycle";
import { requireNoSnapshot, snapshotRefusal } from "./snapshots";
import { type InPool, Storage, type VolumeFacts } from "./storage";

export interface DiskInputs extends InPool {
  domain: string;
  sizeGiB: number;
  /** The setting that gives the size. */
  setting?: string;
  /** For a boot disk: the backing image to use if the disk is created now. */
  base?: { path: string; format: string; bytes?: number };
  /** Only a boot disk has a generation. */
  generation?: string;

  /** Set by a refresh: why the disk can't be used as it is. */
  fault?: string;
  /** Set by a refresh: the path of a boot disk's backing image, if that image is gone. */
  missingBase?: string;
  /** Set by a refresh: why the machine must not be rebuilt. States store the reason under this name. */
  obstacle?: string;
}

const GIB = 2 ** 30;
const ORPHAN_SHUTDOWN_SECONDS = 60;

function shrinking({ domain, sizeGiB, setting = "The size" }: DiskInputs, realGiB: number) {
  if (sizeGiB >= realGiB) return undefined;
  const least = Math.ceil(realGiB);
  return (
    `${setting} can't shrink from ${least} to ${sizeGiB} GiB, as that would cut data off the disk of ${domain}. ` +
    `Write ${least} or more, also if the disk was grown by hand`
  );
}

function tooSmallForImage({ base, domain, sizeGiB }: DiskInputs) {
  if (typeof base?.bytes !== "number" || base.bytes <= sizeGiB * GIB) return undefined;
  const needed = Math.ceil(base.bytes / GIB);
  return `the boot disk of ${domain} has ${sizeGiB} GiB, but its image needs ${needed}: raise diskGiB`;
}

async function grow(storage: Storage, inputs: DiskInputs, disk: VolumeFacts) {
  const { virsh, pool } = storage;
  const { name, mark: ownerId, domain, sizeGiB, setting = "The size" } = inputs;
  const bytes = sizeGiB * GIB;
  if (bytes === disk.bytes) return;
  const refusal = shrinking(inputs, disk.bytes / GIB);
  if (refusal) throw new Error(`${refusal}.`);
  const user = await findOwnDomain(virsh, domain, ownerId);
  if (user) requireNoSnapshot(user, { mark: ownerId });

  // A size beyond the pool's is refused, as a disk can't shrink back. A disk that exceeds its pool already is taken
  // to do so on purpose.
  const poolBytes = await storage.capacity();
  if (bytes > poolBytes && disk.bytes <= poolBytes) {
    throw new Error(
      `${setting} is ${sizeGiB}, but the whole pool ${pool} holds ${Math.floor(poolBytes / GIB)} GiB. Write less.`,
    );
  }

  // QEMU locks the disks of a running domain, so it has to grow them itself.
  const attached = (await virsh.isActive("domain", domain)) ? await virsh.lines("domblklist", domain) : [];
  if (attached.some((row) => row.endsWith(disk.path))) {
    await virsh.run("blockresize", domain, disk.path, `${bytes}B`);
  } else {
    await virsh.run("vol-resize", name, `${bytes}B`, pool);
  }
}

export const diskProvider: Provider<DiskInputs> = {
  // These checks can't wait for `create`, since a rebuild has deleted the old disk by then.
  async check(olds, news) {
    const isNew = olds.name === undefined || isRaised(olds.generation, news.generation);
    if (isNew) return checkResult(news, olds.obstacle, tooSmallForImage(news));
    // An image's name includes its digest, so an image that is fetched again under the missing one's name is the same
    // image.
    const { missingBase } = olds;
    const lacksImage = missingBase && !hasUnknowns(news.base) && news.base?.path !== missingBase;
    return checkResult(
      news,
      olds.fault,
      lacksImage && lostImage(news, missingBase),
      shrinking(news, olds.sizeGiB),
    );
  },

  diff: diffOf(["uri", "sizeGiB"], ["generation"]),

  async create(inputs) {
    const { name, mark: ownerId, domain, sizeGiB, base } = inputs;
    const storage = new Storage(inputs);
    const user = await findOwnDomain(storage.virsh, domain, ownerId);
    return storage.withPoolLock(async () => {
      const leftOver = await storage.find(name);
      const fault = !leftOver && lostVolume(inputs, user);
      if (fault) throw new Error(`${fault}.`);
      if (leftOver) await grow(storage, inputs, leftOver);
      else await storage.create({ name, format: "qcow2", bytes: sizeGiB * GIB, base });
      const outs = { ...inputs, ...laterGeneration(user, inputs.generation) };
      return { id: (await storage.describe(name)).path, outs };
    });
  },

  async read(id, olds: DiskInputs) {
    const host = HostView.of(olds);
    const [disk, domain] = await Promise.all([host.volume(olds), host.domain(olds.domain)]);
    const user = domain?.stored;
    const built = { ...olds, ...laterGeneration(user, olds.generation) };
    if (disk === "hidden") return readResult(id, built);
    if (!disk) {
      const fault = lostVolume(olds, user);
      return fault ? readResult(id, built, { fault }) : GONE;
    }

    const { basePath, neighbours } = disk;
    const fault = await orphanedOverlay(host, olds.pool, disk, user);
    const reason = olds.generation && user && snapshotRefusal(user, { mark: olds.mark, bootDisk: id });
    return readResult<DiskInputs>(
      id,
      { ...built, sizeGiB: disk.bytes / GIB },
      {
        ...(fault && { fault }),
        ...(reason && { obstacle: reason }),
        ...(basePath && !neighbours.has(basename(basePath)) && { missingBase: basePath }),
      },
    );
  },

  async update(_id, { generation, base }, news) {
    const storage = new Storage(news);
    await storage.withPoolLock(async () => {
      const disk = await storage.find(news.name);
      if (!disk) throw storage.virsh.missing(`The disk ${news.name}`);
      await grow(storage, news, disk);
    });
    return { outs: { ...news, ...(generation && { generation, base }) } };
  },

  async delete(id, olds) {
    const { name, mark: ownerId, domain, generation } = olds;
    const storage = new Storage(olds);
    const user = await findOwnDomain(storage.virsh, domain, ownerId);
    if (user && generation) {
      // Pulumi deletes a domain before its boot disk. A domain that still exists here is therefore missing from the
      // state.
      requireNoSnapshot(user, { mark: ownerId, bootDisk: id });
      await removeDomain(storage.virsh, domain, hasDataDisks(user) ? ORPHAN_SHUTDOWN_SECONDS : 0);
    } else if (uses(user, name)) {
      throw new Error(`The disk ${name} was not deleted, as ${domain} still uses it.`);
    }
    await storage.withPoolLock(async () => {
      if (!(await storage.open())) return;
      await storage.remove(name);
      await removeRetiredImages(storage, ownerId);
    });
  },
};
