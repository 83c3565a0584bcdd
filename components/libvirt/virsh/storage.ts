import { stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type Limit } from "p-limit";
import { volumeXml, type VolumeDefinition } from "../render/xml";
import { allDomains } from "./domain-definition";
import { isOurs } from "./ownership";
import { type OnHost, Virsh, VirshError } from "./virsh";

/** The inputs of every resource that is a volume. A volume's name includes the stack's owner id. */
export interface InPool extends OnHost {
  pool: string;
  name: string;
}

export interface VolumeFacts {
  path: string;
  format: string;
  /** The size that a guest sees. */
  bytes: number;
  /** The path of the volume's backing image. */
  basePath?: string;
}

export interface ObservedVolume extends VolumeFacts {
  /** The names of all volumes in its pool. */
  neighbours: string[];
}

interface VolumeXml {
  capacity: { text: string };
  target: { path: string; format: { type: string } };
  backingStore?: { path: string };
}

const ATTEMPTS = 5;
const queues = new Map<string, Limit>();
/**
 * Caches each pool's listing, so that a refresh need not list it for every disk. A volume that is not in the cache is
 * looked up again.
 */
const listings = new Map<string, string[]>();

/** The volumes of one pool. */
export class Storage {
  readonly virsh: Virsh;
  readonly pool: string;
  private readonly key: string;

  constructor({ uri, pool }: { uri: string; pool: string }) {
    this.virsh = new Virsh(uri);
    this.pool = pool;
    this.key = `${this.virsh.uri} ${pool}`;
  }

  /**
   * Runs `work` when nothing else of this process uses the pool, as libvirt fails at random on parallel work
   * there. Other processes may still get in the way, so `work` is repeated, and must be safe to repeat.
   */
  withPoolLock<T>(work: () => Promise<T>): Promise<T> {
    const attempt = async (number: number): Promise<T> => {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof VirshError) || number === ATTEMPTS) throw error;
        await this.virsh.run("uri"); // A daemon that does not answer is not worth waiting for.
        await sleep(200 * 2 ** number);
        return attempt(number + 1);
      }
    };
    const queue = queues.get(this.key) ?? pLimit(1);
    queues.set(this.key, queue);
    return queue(() => attempt(1));
  }

  /** Starts the pool if it is stopped. False if there is no such pool. */
  async open(): Promise<boolean> {
    if (await this.virsh.isActive("pool", this.pool)) return true;
    if (!(await this.virsh.has("pool", this.pool))) return false;
    await this.virsh.run("pool-start", this.pool);
    return true;
  }

  /** Makes libvirt read the pool's folder again. libvirt does not notice files that other programs change. */
  async scan(): Promise<void> {
    await this.virsh.run("pool-refresh", this.pool);
  }

  /**
   * Looks a volume up for `read`. Returns `undefined` if the volume is gone, and "hidden" if a stopped or undefined
   * pool keeps libvirt from telling. Throws if the pool's file system seems to be unmounted.
   */
  observe({
    name,
    mark: ownerId,
  }: {
    name: string;
    mark: string;
  }): Promise<ObservedVolume | "hidden" | undefined> {
    const hasMachines = async () => (await allDomains(this.virsh)).some((domain) => isOurs(domain, ownerId));
    return this.withPoolLock(async () => {
      if (!(await this.virsh.isActive("pool", this.pool))) {
        return (await this.virsh.has("pool", this.pool)) || (await hasMachines()) ? "hidden" : undefined;
      }
      const listed = listings.get(this.key);
      if (listed?.includes(name)) {
        const facts = await this.describe(name).catch(() => undefined);
        if (facts) return { ...facts, neighbours: listed };
      }
      await this.scan();
      const neighbours = await this.names();
      listings.set(this.key, neighbours);
      if (neighbours.includes(name)) return { ...(await this.describe(name)), neighbours };
      if (neighbours.some((other) => other.includes(ownerId)) || !(await hasMachines())) return undefined;
      throw new Error(
        `The pool ${this.pool} holds none of the stack's disks, though its machines are still defined. Mount the ` +
          "pool's file system. If the disks are lost for good, remove the machines with `virsh destroy` and " +
          "`virsh undefine`, after which `pulumi up` builds them anew.",
      );
    });
  }

  /** The size of the pool's file system, in bytes. */
  async capacity(): Promise<number> {
    return Number(
      (await this.virsh.xml<Pick<VolumeXml, "capacity">>("pool-dumpxml", this.pool)).capacity.text,
    );
  }

  async names(): Promise<string[]> {
    const rows = await this.virsh.lines("vol-list", this.pool);
    return rows.map((row) => row.replace(/\s+\/.*$/, ""));
  }

  async find(name: string): Promise<VolumeFacts | undefined> {
    return (await this.names()).includes(name) ? this.describe(name) : undefined;
  }

  async describe(name: string): Promise<VolumeFacts> {
    const { capacity, target, backingStore } = await this.virsh.xml<VolumeXml>(
      "vol-dumpxml",
      name,
      this.pool,
    );
    const { path, format } = target;
    return { path, format: format.type, bytes: Number(capacity.text), basePath: backingStore?.path };
  }

  async create(volume: VolumeDefinition): Promise<void> {
    listings.delete(this.key);
    await this.virsh.send(volumeXml(volume), "vol-create", this.pool);
  }

  /** Makes a volume of a local file, in place of any of that name, and gives its path. */
  async upload(name: string, file: string): Promise<string> {
    await this.remove(name);
    await this.create({ name, format: "raw", bytes: (await stat(file)).size });
    const { path } = await this.describe(name);
    await this.virsh.run("vol-upload", name, file, this.pool);
    return path;
  }

  async remove(name: string): Promise<void> {
    listings.delete(this.key);
    if ((await this.names()).includes(name)) await this.virsh.run("vol-delete", name, this.pool);
  }
}
