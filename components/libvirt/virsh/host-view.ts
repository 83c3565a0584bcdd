// What a refresh sees of a host. Pulumi reads each resource on its own, but the first read asks for all of the stack's
// domains and volumes at once, so the number of calls does not grow with the number of machines.
import { Answers } from "../../runtime/answers";
import { allDomains, type DomainDefinition } from "./domain-definition";
import { isOurs } from "./ownership";
import { type InPool, Storage, type VolumeFacts } from "./storage";
import { type OnHost, rootOf, Virsh } from "./virsh";

export interface ObservedDomain {
  /** How the domain will start. */
  stored: DomainDefinition;
  /** How the domain runs now. */
  live: DomainDefinition;
  state: string;
}

export interface ObservedVolume extends VolumeFacts {
  /** The names of all volumes in its pool. */
  neighbours: Set<string>;
}

const shared = new Map<string, HostView>();
const keyOf = ({ uri, mark: ownerId }: OnHost) => `${uri} ${ownerId}`;

/** A `Virsh` that asks each question once, and so must not be given a command that changes anything. */
export class HostView extends Virsh {
  private readonly answers = new Answers();
  private readonly virsh: Virsh;
  private readonly ownerId: string;

  private constructor({ uri, mark: ownerId }: OnHost) {
    super(uri);
    this.virsh = new Virsh(uri);
    this.ownerId = ownerId;
  }

  /** The view that the reads of this run share, or else a new one. */
  static of(resource: OnHost): HostView {
    return shared.get(keyOf(resource)) ?? new HostView(resource);
  }

  /** Has the next reads share one view, until `forget` is called. */
  static share(resource: OnHost): void {
    shared.set(keyOf(resource), HostView.of(resource));
  }

  static readonly forget = () => shared.clear();

  override run(...command: string[]): Promise<string> {
    return this.answers.once(command.join("\0"), () => super.run(...command));
  }

  /** The stack's domain of that name. A domain that another stack made counts as absent. */
  async domain(name: string): Promise<ObservedDomain | undefined> {
    return (await this.domains()).get(name);
  }

  /**
   * Returns `undefined` if the volume is gone, and "hidden" if a stopped or undefined pool keeps libvirt from telling.
   * Throws if the pool's file system seems to be unmounted.
   */
  async volume({
    pool,
    name,
  }: Pick<InPool, "pool" | "name">): Promise<ObservedVolume | "hidden" | undefined> {
    const hasMachines = async () => (await this.domains()).size > 0;
    if (!(await this.isActive("pool", pool))) {
      return (await this.has("pool", pool)) || (await hasMachines()) ? "hidden" : undefined;
    }
    const { neighbours, own } = await this.volumes(pool);
    const facts = own.get(name);
    if (facts) return { ...facts, neighbours };
    if (own.size > 0 || !(await hasMachines())) return undefined;
    throw new Error(
      `The pool ${pool} holds none of the stack's disks, though its machines are still defined. Mount the ` +
        "pool's file system. If the disks are lost for good, remove the machines with `virsh destroy` and " +
        "`virsh undefine`, after which `pulumi up` builds them anew.",
    );
  }

  private domains(): Promise<Map<string, ObservedDomain>> {
    const { virsh } = this;
    return this.answers.once("domains", async () => {
      const own = (await allDomains(virsh)).filter((domain) => isOurs(domain, this.ownerId));
      const ask = (verb: string) => virsh.askEach(own.map(({ name }) => [verb, name]));
      const [documents, states] = await Promise.all([ask("dumpxml"), ask("domstate")]);
      return new Map(
        own.map((stored, i) => [
          stored.name,
          { stored, live: rootOf<DomainDefinition>(`${documents[i]}`), state: `${states[i]}` },
        ]),
      );
    });
  }

  private volumes(pool: string) {
    const storage = new Storage({ uri: this.uri, pool });
    const read = async () => {
      await storage.scan();
      const names = await storage.names();
      const own = await storage.describeEach(names.filter((name) => name.includes(this.ownerId)));
      return { neighbours: new Set(names), own };
    };
    return this.answers.once(`volumes ${pool}`, () => storage.withPoolLock(read));
  }
}
