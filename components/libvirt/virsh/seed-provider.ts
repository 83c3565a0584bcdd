import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Provider } from "../../core/provider";
import { run } from "../../core/run";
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

export const seedProvider: Provider<SeedInputs, SeedOutputs> = {
  diff: diffOf<SeedOutputs>(["uri"], ["generation"]),

  async create({ files, ...outs }) {
    const storage = new Storage(outs);
    return inScratchFolder(async (folder) => {
      const iso = await makeIso(files, folder);
      return { id: await storage.inTurn(() => storage.upload(outs.name, iso)), outs };
    });
  },

  async read(id, olds: SeedOutputs) {
    return (await new Storage(olds).observe(olds.name)) ? { id, props: olds } : GONE;
  },

  async update(_id, _olds, { files, ...outs }) {
    const storage = new Storage(outs);
    if (!(await storage.observe(outs.name))) throw storage.virsh.missing(`The cloud-init disk ${outs.name}`);
    return { outs };
  },

  async delete(_id, olds) {
    const storage = new Storage(olds);
    await storage.inTurn(async () => (await storage.open()) && storage.remove(olds.name));
  },
};
