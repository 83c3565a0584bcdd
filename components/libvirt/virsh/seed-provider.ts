import { createHash } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Provider } from "../../runtime/provider";
import { run } from "../../runtime/run";
import { findOwnDomain, laterGeneration } from "./domain-definition";
import { HostView } from "./host-view";
import { diffOf, GONE } from "./lifecycle";
import { type InPool, Storage } from "./storage";
import { inScratchFolder } from "./virsh";

export interface SeedOutputs extends InPool {
  generation: string;
  /** A digest of the files on the disk. The state of release 0.1.0 lacks it. */
  digest?: string;
  /** Set by a refresh if the seed's domain is gone. The next domain may then use this seed for a first boot. */
  isIdle?: boolean;
}

export interface SeedInputs extends SeedOutputs {
  /** cloud-init's NoCloud files, by name. They hold secrets, so they are left out of the outputs. */
  files: Record<string, string>;
}

const ISO_MAKERS = ["genisoimage", "xorrisofs", "mkisofs"];

async function makeIso(files: Record<string, string>, folder: string): Promise<string> {
  const iso = join(folder, "seed.iso");
  for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);
  const paths = Object.keys(files).map((name) => join(folder, name));

  for (const maker of ISO_MAKERS) {
    const args = ["-quiet", "-J", "-R", "-V", "cidata", "-o", iso, ...paths];
    const result = await run(maker, args).catch(() => undefined);
    if (result?.status === 0) return iso;
    if (result) throw new Error(`${maker} could not make the cloud-init disk: ${result.stderr.trim()}`);
  }
  throw new Error(
    `The cloud-init disk takes one of ${ISO_MAKERS.join(", ")}. Install one where Pulumi runs.`,
  );
}

/** A seed's name is the name of its domain, followed by the owner id. */
const domainOf = ({ name, mark: ownerId }: InPool) => name.replace(`-${ownerId}-seed.iso`, "");

const findUser = ({ virsh }: Storage, seed: InPool) => findOwnDomain(virsh, domainOf(seed), seed.mark);

/**
 * Refuses to overwrite the seed of a machine that is missing from the state. That machine booted with a host key
 * which the state lacks too, and cloud-init would not install a new one.
 */
async function requireSameFirstBoot(storage: Storage, { files, ...seed }: SeedInputs, folder: string) {
  const user = await findUser(storage, seed);
  if (!user || !(await storage.withPoolLock(() => storage.find(seed.name)))) return;
  const copy = join(folder, "earlier.iso");
  await storage.withPoolLock(() => storage.virsh.run("vol-download", seed.name, copy, storage.pool));
  if ((await readFile(copy)).includes(files["user-data"] ?? "")) return;
  throw new Error(
    `${user.name} was built after this state was saved, so the state lacks its host key. The machine was left as ` +
      "it is. Import the newer state, or raise the machine's entry in nodeGenerations, which keeps its data disks.",
  );
}

const digestOf = (files: SeedInputs["files"]) =>
  createHash("sha256").update(JSON.stringify(files)).digest("hex");

async function write(storage: Storage, { name, files }: SeedInputs, folder: string): Promise<string> {
  const iso = await makeIso(files, folder);
  return storage.withPoolLock(() => storage.upload(name, iso));
}

export const seedProvider: Provider<SeedInputs, SeedOutputs> = {
  // An idle seed is rewritten, so that a recreated machine does not boot with SSH keys that have been removed since.
  async diff(id, olds, news) {
    const found = await diffOf<SeedOutputs>(["uri"], ["generation"])(id, olds, news);
    const isStale = olds.isIdle === true && olds.digest !== digestOf(news.files);
    return { ...found, changes: found.changes || isStale };
  },

  async create({ files, ...outs }) {
    const storage = new Storage(outs);
    return inScratchFolder(async (folder) => {
      await requireSameFirstBoot(storage, { ...outs, files }, folder);
      const id = await write(storage, { ...outs, files }, folder);
      return { id, outs: { ...outs, digest: digestOf(files) } };
    });
  },

  async read(id, olds: SeedOutputs) {
    const host = HostView.of(olds);
    if (!(await host.volume(olds))) return GONE;
    const user = (await host.domain(domainOf(olds)))?.stored;
    const { isIdle, ...lasting } = olds;
    return {
      id,
      props: { ...lasting, ...laterGeneration(user, olds.generation), ...(!user && { isIdle: true }) },
    };
  },

  async update(_id, { generation, digest }, { files, ...outs }) {
    const storage = new Storage(outs);
    if (!(await storage.holds(outs.name))) throw storage.virsh.missing(`The cloud-init disk ${outs.name}`);
    if (await findUser(storage, outs)) return { outs: { ...outs, generation, ...(digest && { digest }) } };
    await inScratchFolder((folder) => write(storage, { ...outs, files }, folder));
    return { outs: { ...outs, generation, digest: digestOf(files) } };
  },

  async delete(_id, olds) {
    const storage = new Storage(olds);
    await storage.withPoolLock(async () => (await storage.open()) && storage.remove(olds.name));
  },
};
