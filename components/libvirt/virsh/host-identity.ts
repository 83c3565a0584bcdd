// Makes sure that the driver acts on the stack's own host. One URI can lead to several hosts, as qemu:///system does
// on each computer that shares a state. On the wrong host every resource is missing, so a refresh would forget the
// cluster and an `up` would build a second one.
import type { Provider } from "../../runtime/provider";
import { HostView } from "./host-view";
import { type OnHost, Virsh } from "./virsh";

/** The UUID of the resource's host. A state of 0.1.0 lacks it until its first refresh. */
export interface Recorded {
  hostUuid?: string;
}

interface Host {
  uuid: string;
  /**
   * Whether a pool's name includes the stack's owner id. Such a pool exists for as long as the stack has any
   * resource.
   */
  hasOwnPool: boolean;
}

/** A cache, so that a run asks the host once and not for each resource. Nothing else depends on it. */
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
 * Returns the host's UUID if it is the stack's host, and throws otherwise. A pool with the owner id is accepted as
 * proof too, because libvirt invents a new UUID at each start if the firmware has none.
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

/**
 * Wraps a provider so that it acts only on the stack's own host, and records that host's UUID in each resource's
 * outputs. Reads share one view of the host until something changes there.
 */
export function onOwnHost<Inputs extends OnHost & { isAnchor?: boolean }, Outputs extends OnHost>(
  provider: Provider<Inputs, Outputs>,
): Provider<Inputs, Outputs & Recorded> {
  const split = ({ hostUuid, ...olds }: Outputs & Recorded) =>
    [hostUuid, olds as unknown as Outputs] as const;

  async function read(id: string, state: Outputs & Recorded) {
    const [recorded, olds] = split(state);
    const hostUuid = await requireOwnHost(olds, recorded);
    HostView.share(olds);
    const found = (await provider.read?.(id, olds)) ?? { id, props: olds };
    return found.props ? { ...found, props: { ...found.props, hostUuid } } : { id: found.id };
  }

  async function remove(id: string, state: Outputs & Recorded) {
    const [recorded, olds] = split(state);
    await requireOwnHost(olds, recorded);
    await provider.delete?.(id, olds).finally(HostView.forget);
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
      const { id, outs } = await provider.create(inputs).finally(HostView.forget);
      return { id, outs: outs && { ...outs, hostUuid } };
    },

    async update(id, state, news) {
      const [recorded, olds] = split(state);
      const hostUuid = await requireOwnHost(news, recorded);
      const { outs = olds } = (await provider.update?.(id, olds, news).finally(HostView.forget)) ?? {};
      return { outs: { ...outs, hostUuid } };
    },
  };
}
