// One URI can lead to several hosts, as qemu:///system does on each computer that shares a state. Another host
// lacks everything, which must not pass for a deletion or become a second cluster.
import type { Provider } from "../../runtime/provider";
import { type OnHost, Virsh } from "./virsh";

/** Absent in a state of 0.1.0, until its first refresh. */
export interface Recorded {
  hostUuid?: string;
}

interface Host {
  uuid: string;
  /** Whether a pool's name holds the stack's mark. One does from the stack's first resource to its last. */
  hasOwnPool: boolean;
}

/** Only saves calls: a run asks once, and not once for each resource. */
const confirmedHosts = new Map<string, Promise<Host>>();

async function describeHost({ uri, mark: ownerId }: OnHost): Promise<Host> {
  const virsh = new Virsh(uri);
  const { host } = await virsh.xml<{ host: { uuid: string }[] }>("capabilities");
  const pools = await virsh.lines("pool-list", "--all", "--name");
  return { uuid: host[0]?.uuid ?? "", hasOwnPool: pools.some((pool) => pool.includes(`-${ownerId}`)) };
}

async function hostOf(resource: OnHost): Promise<Host> {
  const key = `${resource.uri} ${resource.mark}`;
  const asked = confirmedHosts.get(key) ?? describeHost(resource);
  confirmedHosts.set(key, asked);
  const host = await asked.catch(() => undefined);
  if (!host?.hasOwnPool) confirmedHosts.delete(key);
  return asked;
}

/**
 * Gives the UUID of the stack's host, or throws on any other. The mark counts as well as the UUID, because libvirt
 * makes up a new UUID at each start if the firmware has none.
 */
async function requireOwnHost(resource: OnHost, recorded: string | undefined): Promise<string> {
  const { uuid, hasOwnPool } = await hostOf(resource);
  if (hasOwnPool || uuid === recorded) return uuid;
  throw new Error(
    `${resource.uri} does not lead to this stack's host${recorded ? `, ${recorded}` : ""}: the host ${uuid} has ` +
      `no pool with the stack's mark, ${resource.mark}. Nothing was changed there. Run Pulumi where that URI leads ` +
      "to the stack's host, or set libvirt.uri to a way there and run `pulumi up --refresh=false`. If that host " +
      'is gone for good, see "An old or lost state" in docs/recovery.md.',
  );
}

/** Pulumi prints the stack trace of a failed `read` or `delete`, which would bury the message. */
function withoutTrace(error: Error): never {
  throw Object.assign(error, { stack: "" });
}

/** `provider`, but acting only on the stack's own host, whose UUID it keeps in each resource's outputs. */
export function onOwnHost<Inputs extends OnHost & { isAnchor?: boolean }, Outputs extends OnHost>(
  provider: Provider<Inputs, Outputs>,
): Provider<Inputs, Outputs & Recorded> {
  const split = ({ hostUuid, ...olds }: Outputs & Recorded) =>
    [hostUuid, olds as unknown as Outputs] as const;

  async function read(id: string, state: Outputs & Recorded) {
    const [recorded, olds] = split(state);
    const hostUuid = await requireOwnHost(olds, recorded);
    const found = (await provider.read?.(id, olds)) ?? { id, props: olds };
    return found.props ? { ...found, props: { ...found.props, hostUuid } } : { id: found.id };
  }

  async function remove(id: string, state: Outputs & Recorded) {
    const [recorded, olds] = split(state);
    await requireOwnHost(olds, recorded);
    await provider.delete?.(id, olds);
  }

  return {
    check: provider.check,
    diff: provider.diff,
    read: (id, state) => read(id, state).catch(withoutTrace),
    delete: (id, state) => remove(id, state).catch(withoutTrace),

    async create(inputs) {
      const hostUuid = inputs.isAnchor
        ? (await hostOf(inputs)).uuid
        : await requireOwnHost(inputs, undefined);
      const { id, outs } = await provider.create(inputs);
      return { id, outs: outs && { ...outs, hostUuid } };
    },

    async update(id, state, news) {
      const [recorded, olds] = split(state);
      const hostUuid = await requireOwnHost(news, recorded);
      const { outs = olds } = (await provider.update?.(id, olds, news)) ?? {};
      return { outs: { ...outs, hostUuid } };
    },
  };
}
