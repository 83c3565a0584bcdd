import type { Provider } from "../../runtime/provider";
import { poolXml } from "../render/xml";
import { HostView } from "./host-view";
import { diffOf, GONE, readResult } from "./lifecycle";
import { requireNoLeftovers } from "./leftovers";
import { Storage } from "./storage";
import { type OnHost, Virsh } from "./virsh";

export interface PoolInputs extends OnHost {
  name: string;
  /** Absent for a pool that the stack only uses. */
  path?: string;
  /** Always true as an input, so that `up` starts what `refresh` found stopped. */
  active: boolean;
  /** Whether this is the pool that is made before, and deleted after, all other resources of the stack. */
  isAnchor?: boolean;
}

const POOLS_OF_FILES = ["dir", "fs", "netfs"];

async function requireUsable(virsh: Virsh, name: string): Promise<void> {
  const pools = await virsh.lines("pool-list", "--name", "--type", POOLS_OF_FILES.join(","));
  if (pools.includes(name)) return;
  throw new Error(
    `libvirt.pool is "${name}", but ${virsh.uri} has no running pool of files (${POOLS_OF_FILES.join(", ")}) ` +
      `by that name. It has: ${pools.join(", ") || "none"}. Without libvirt.pool, the stack makes its own.`,
  );
}

async function start(virsh: Virsh, name: string): Promise<void> {
  if (!(await virsh.isActive("pool", name))) await virsh.run("pool-start", name, "--build");
  await virsh.run("pool-autostart", name);
}

export const poolProvider: Provider<PoolInputs> = {
  diff: diffOf(["uri", "active", "isAnchor"]),

  async create(inputs) {
    const { uri, name, path } = inputs;
    const virsh = new Virsh(uri);
    if (path === undefined) {
      await requireUsable(virsh, name);
    } else {
      if (!(await virsh.has("pool", name))) await virsh.send(poolXml(name, path), "pool-define");
      await start(virsh, name).catch(async (error: unknown) => {
        await virsh.run("pool-undefine", name);
        throw error;
      });
    }
    return { id: name, outs: inputs };
  },

  async read(name, olds: PoolInputs) {
    const virsh = HostView.of(olds);
    if (!(await virsh.has("pool", name))) return GONE;
    return readResult(name, { ...olds, active: await virsh.isActive("pool", name) });
  },

  async update(name, _olds, news) {
    const virsh = new Virsh(news.uri);
    if (!(await virsh.has("pool", name))) throw virsh.missing(`The pool ${name}`);
    await (news.path === undefined ? requireUsable(virsh, name) : start(virsh, name));
    return { outs: news };
  },

  async delete(name, { uri, mark: ownerId, path, isAnchor }) {
    if (path === undefined) return;
    const storage = new Storage({ uri, pool: name });
    if (isAnchor) await requireNoLeftovers(storage.virsh, ownerId, name);
    await storage.withPoolLock(async () => {
      if (!(await storage.virsh.has("pool", name))) return;
      // Only a running pool lists its files, and an interrupted run may have removed the folder already.
      await start(storage.virsh, name);
      await storage.scan();
      const left = await storage.names();
      if (left.length > 0) {
        throw new Error(
          `The pool ${name} still holds ${left.join(", ")}, which the stack's state does not list. Move that ` +
            `out of ${path}, or remove it with \`virsh vol-delete\`, and try again.`,
        );
      }
      for (const step of ["pool-destroy", "pool-delete", "pool-undefine"])
        await storage.virsh.run(step, name);
    });
  },
};
