import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Provider } from "../../core/provider";
import { run } from "../../core/run";
import { findOwnDomain, laterGeneration } from "./domain-definition";
import { diffOf, GONE } from "./lifecycle";
import { type InPool, Storage } from "./storage";
import { inScratchFolder } from "./virsh";

export interface SeedOutputs extends InPool {
  generation: string;
}

export interface SeedInputs extends SeedOutputs {
  /** cloud-init's NoCloud files, by name. They hold secrets, so they are no output. */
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

/** A seed's name is its domain's, and then the mark. */
function findUser({ virsh }: Storage, { name, mark }: InPool) {
  return findOwnDomain(virsh, name.replace(`-${mark}-seed.iso`, ""), mark);
}

/** A machine that the state lacks has booted with a host key that the state lacks too, and will take no other. */
async function requireSameFirstBoot(storage: Storage, { files, ...seed }: SeedInputs, folder: string) {
  const user = await findUser(storage, seed);
  if (!user || !(await storage.inTurn(() => storage.find(seed.name)))) return;
  const copy = join(folder, "earlier.iso");
  await storage.inTurn(() => storage.virsh.run("vol-download", seed.name, copy, storage.pool));
  if ((await readFile(copy)).includes(files["user-data"] ?? "")) return;
  throw new Error(
    `${user.name} was built after this state was saved, so the state lacks its host key. The machine was left as ` +
      "it is. Import the newer state, or raise the machine's entry in nodeGenerations, which keeps its data disks.",
  );
}

export const seedProvider: Provider<SeedInputs, SeedOutputs> = {
  diff: diffOf<SeedOutputs>(["uri"], ["generation"]),

  async create({ files, ...outs }) {
    const storage = new Storage(outs);
    return inScratchFolder(async (folder) => {
      await requireSameFirstBoot(storage, { ...outs, files }, folder);
      const iso = await makeIso(files, folder);
      return { id: await storage.inTurn(() => storage.upload(outs.name, iso)), outs };
    });
  },

  async read(id, olds: SeedOutputs) {
    const storage = new Storage(olds);
    if (!(await storage.observe(olds))) return GONE;
    return { id, props: { ...olds, ...laterGeneration(await findUser(storage, olds), olds.generation) } };
  },

  async update(_id, { generation }, { files, ...outs }) {
    const storage = new Storage(outs);
    if (!(await storage.observe(outs))) throw storage.virsh.missing(`The cloud-init disk ${outs.name}`);
    return { outs: { ...outs, generation } };
  },

  async delete(_id, olds) {
    const storage = new Storage(olds);
    await storage.inTurn(async () => (await storage.open()) && storage.remove(olds.name));
  },
};
