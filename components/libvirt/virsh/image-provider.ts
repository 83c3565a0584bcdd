// A base image stays until the last disk that stands on it is gone. If the stack drops it earlier, an empty
// volume beside it says that it is retired, and the last of those disks takes both along.
import { basename } from "node:path/posix";
import type { Provider } from "../../core/provider";
import { obtainImage } from "./image-file";
import { diffOf, GONE } from "./lifecycle";
import { type InPool, Storage } from "./storage";
import { inScratchFolder } from "./virsh";

export interface ImageInputs extends InPool {
  source: string;
  checksum?: string;
}

export interface ImageOutputs extends ImageInputs {
  format: string;
  bytes: number;
}

const retirementOf = (image: string) => `${image}.retired`;

/** Unlike /tmp, this is not held in memory. */
const ROOM_FOR_DOWNLOADS = process.env.TMPDIR || "/var/tmp";

async function carriesDisks(storage: Storage, image: string, mark: string): Promise<boolean> {
  for (const name of await storage.names()) {
    const basePath = name.includes(mark) && (await storage.describe(name)).basePath;
    if (basePath && basename(basePath) === image) return true;
  }
  return false;
}

/** Removes every retired image of the stack that no disk stands on. */
export async function removeRetiredImages(storage: Storage, mark: string): Promise<void> {
  const names = await storage.names();
  for (const image of names.filter((name) => name.includes(mark) && names.includes(retirementOf(name)))) {
    if (await carriesDisks(storage, image, mark)) continue;
    await storage.remove(image);
    await storage.remove(retirementOf(image));
  }
}

export const imageProvider: Provider<ImageInputs, ImageOutputs> = {
  diff: diffOf<ImageInputs>(["uri"]),

  async create(inputs) {
    const { name, source, checksum, mark } = inputs;
    const storage = new Storage(inputs);

    // One that carries disks is complete, and must not change under them. Any other may be half written.
    const inUse = await storage.inTurn(async () => {
      await storage.remove(retirementOf(name));
      const found = await storage.find(name);
      return found && (await carriesDisks(storage, name, mark)) ? found : undefined;
    });
    const upload = async (folder: string) => {
      const { file, ...facts } = await obtainImage(source, checksum, folder);
      return { ...facts, path: await storage.inTurn(() => storage.upload(name, file)) };
    };
    const { path, format, bytes } = inUse ?? (await inScratchFolder(upload, ROOM_FOR_DOWNLOADS));
    return { id: path, outs: { ...inputs, format, bytes } };
  },

  async read(id, olds: ImageOutputs) {
    return (await new Storage(olds).observe(olds.name)) ? { id, props: olds } : GONE;
  },

  async update(_id, olds, news) {
    const storage = new Storage(news);
    if (!(await storage.observe(news.name))) throw storage.virsh.missing(`The image ${news.name}`);
    return { outs: { ...news, format: olds.format, bytes: olds.bytes } };
  },

  async delete(_id, olds) {
    const { name, mark } = olds;
    const storage = new Storage(olds);
    await storage.inTurn(async () => {
      if (!(await storage.open()) || !(await storage.find(name))) return;
      if (!(await carriesDisks(storage, name, mark))) return storage.remove(name);
      if (await storage.find(retirementOf(name))) return;
      await storage.create({ name: retirementOf(name), format: "raw", bytes: 0 });
    });
  },
};
