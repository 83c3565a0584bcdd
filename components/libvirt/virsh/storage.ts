import { stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type Limit } from "p-limit";
import { volumeXml, type VolumeDefinition } from "../render/xml";
import { type OnHost, rootOf, Virsh, VirshError } from "./virsh";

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

interface VolumeXml {
  capacity: { text: string };
  target: { path: string; format: { type: string } };
  backingStore?: { path: string };
}

function factsOf(xml: string): VolumeFacts {
  const { capacity, target, backingStore } = rootOf<VolumeXml>(xml);
  const { path, format } = target;
  return { path, format: format.type, bytes: Number(capacity.text), basePath: backingStore?.path };
}

const ATTEMPTS = 5;
const queues = new Map<string, Limit>();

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

  /** Whether the volume is there. A stopped pool is started for this. */
  holds(name: string): Promise<boolean> {
    return this.withPoolLock(async () => (await this.open()) && (await this.find(name)) !== undefined);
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
    return factsOf(await this.virsh.run("vol-dumpxml", name, this.pool));
  }

  async describeEach(names: string[]): Promise<Map<string, VolumeFacts>> {
    const documents = await this.virsh.askEach(names.map((name) => ["vol-dumpxml", name, this.pool]));
    return new Map(names.map((name, i) => [name, factsOf(`${documents[i]}`)]));
  }

  async create(volume: VolumeDefinition): Promise<void> {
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
    if ((await this.names()).includes(name)) await this.virsh.run("vol-delete", name, this.pool);
  }
}
