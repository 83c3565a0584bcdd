import { changedKeys, type Provider } from "../../runtime/provider";
import { type Connection, runOverSsh } from "../../runtime/ssh";

export interface FlushInputs extends Connection {
  /** The id of the machine's resource. As this follows it, Pulumi deletes this first. */
  incarnation: string;
}

/** Has a machine write its caches to disk just before something cuts its power. */
export const flushProvider: Provider<FlushInputs> = {
  async create(inputs) {
    return { id: "flush", outs: inputs };
  },

  async diff(_id, olds, news) {
    const changes = changedKeys(olds, news, ["incarnation", "host", "privateKey"]).length > 0;
    return { changes, replaces: changedKeys(olds, news, ["incarnation"]), deleteBeforeReplace: true };
  },

  async update(_id, _olds, news) {
    return { outs: news };
  },

  // A machine that is broken must not stand in the way of its own rebuilding.
  async delete(_id, machine) {
    const { status } = await runOverSsh(machine, "sync", { timeoutSeconds: 300 });
    if (status !== 0) console.log(`${machine.host.name} does not answer, so its last writes may be lost`);
  },
};
