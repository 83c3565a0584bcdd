// An image's volume is named by the digest of its content, so the backing file of existing disks can never be
// swapped. The volume stays until the last of those disks is gone. If the stack drops the image earlier, an empty
// `.retired` volume is put beside it, and deleting the last disk removes both.
import { join } from "node:path";
import { basename } from "node:path/posix";
import { changedKeys, type Provider } from "../../runtime/provider";
import { HostView } from "./host-view";
import { digestOf, type ImageOrigin, isReplaced, obtainImage } from "./image-file";
import { GONE } from "./lifecycle";
import { type InPool, Storage } from "./storage";
import { inScratchFolder } from "./virsh";

export interface ImageInputs extends InPool, ImageOrigin {}

export interface ImageOutputs extends ImageInputs {
  format: string;
  bytes: number;
  /** The path of the volume that backs new disks. A state of 0.1.0 has the path only as the id, and has no digest. */
  path?: string;
  digest?: string;
  /** A local file's size and change time, so that an untouched file need not be hashed again. */
  stamp?: string;
}

const retirementOf = (image: string) => `${image}.retired`;
const volumeName = (name: string, digest: string) => name.replace(/(\.img)?$/, `-${digest.slice(0, 12)}$1`);
const isVolumeOf = (name: string, volume: string) =>
  volume === name || volume.replace(/-[0-9a-f]{12}(\.img)?$/, "$1") === name;

/** Downloads go to /var/tmp, because /tmp is often held in memory. */
const ROOM_FOR_DOWNLOADS = process.env.TMPDIR || "/var/tmp";

async function carriesDisks(storage: Storage, image: string, ownerId: string): Promise<boolean> {
  const own = await storage.describeEach((await storage.names()).filter((name) => name.includes(ownerId)));
  return [...own.values()].some(({ basePath }) => basePath && basename(basePath) === image);
}

/** Removes every retired image of the stack that no disk stands on. */
export async function removeRetiredImages(storage: Storage, ownerId: string): Promise<void> {
  const names = await storage.names();
  for (const image of names.filter((name) => name.includes(ownerId) && names.includes(retirementOf(name)))) {
    if (await carriesDisks(storage, image, ownerId)) continue;
    await storage.remove(image);
    await storage.remove(retirementOf(image));
  }
}

/** Removes or retires each volume that the image has had, but for the `current` one. */
async function retire(storage: Storage, { name, mark: ownerId }: InPool, current?: string): Promise<void> {
  const names = await storage.names();
  for (const volume of names.filter((each) => each !== current && isVolumeOf(name, each))) {
    if (!(await carriesDisks(storage, volume, ownerId))) {
      await storage.remove(volume);
      await storage.remove(retirementOf(volume));
    } else if (!names.includes(retirementOf(volume))) {
      await storage.create({ name: retirementOf(volume), format: "raw", bytes: 0 });
    }
  }
}

/** Fetches the image, and uploads it unless the pool has these very bytes. */
function provide(inputs: ImageInputs): Promise<ImageOutputs & { path: string }> {
  const storage = new Storage(inputs);
  return inScratchFolder(async (folder) => {
    const { file, ...facts } = await obtainImage(inputs, folder);
    const name = volumeName(inputs.name, facts.digest);

    // A volume's name proves nothing, as an interrupted run may have left it half written.
    const findCopy = async () => {
      const copy = join(folder, "copy");
      for (const volume of (await storage.names()).filter((each) => [name, inputs.name].includes(each))) {
        await storage.virsh.run("vol-download", volume, copy, storage.pool);
        if ((await digestOf(copy)) === facts.digest) return (await storage.describe(volume)).path;
      }
      return undefined;
    };
    return storage.withPoolLock(async () => {
      const path = (await findCopy()) ?? (await storage.upload(name, file));
      await storage.remove(retirementOf(basename(path)));
      await retire(storage, inputs, basename(path));
      return { ...inputs, ...facts, path };
    });
  }, ROOM_FOR_DOWNLOADS);
}

/**
 * A URL is fetched only once, so that all machines get the same image. A local file is read again unless a checksum
 * pins it.
 */
async function isOutdated(olds: ImageOutputs, news: ImageInputs): Promise<boolean> {
  return olds.source !== news.source || (!news.checksum && (await isReplaced(news.source, olds)));
}

const volumeOf = (id: string, { path = id }: ImageOutputs) => basename(path);

export const imageProvider: Provider<ImageInputs, ImageOutputs> = {
  async diff(_id, olds, news) {
    return { changes: changedKeys(olds, news, ["uri"]).length > 0 || (await isOutdated(olds, news)) };
  },

  async create(inputs) {
    const outs = await provide(inputs);
    return { id: outs.path, outs };
  },

  async read(id, olds: ImageOutputs) {
    const volume = await HostView.of(olds).volume({ pool: olds.pool, name: volumeOf(id, olds) });
    return volume ? { id, props: { path: id, ...olds } } : GONE;
  },

  async update(id, olds, news) {
    if (await isOutdated(olds, news)) return { outs: await provide(news) };
    const storage = new Storage(news);
    if (!(await storage.holds(volumeOf(id, olds)))) throw storage.virsh.missing(`The image ${news.name}`);
    return { outs: { ...olds, ...news } };
  },

  async delete(_id, olds) {
    const storage = new Storage(olds);
    await storage.withPoolLock(async () => (await storage.open()) && retire(storage, olds));
  },
};
