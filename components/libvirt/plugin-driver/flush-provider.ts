import { changedKeys, type Provider } from "../../runtime/provider";
import { type Connection, runOverSsh } from "../../runtime/ssh";

export interface FlushInputs extends Connection {
  /**
   * The id of the domain's resource. A new id replaces the flush too, and Pulumi deletes the flush before the domain.
   */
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

  // A failure is only logged, so that a broken machine can still be rebuilt.
  async delete(_id, machine) {
    const { status } = await runOverSsh(machine, "sync", { timeoutSeconds: 300 });
    if (status !== 0) console.log(`${machine.host.name} does not answer, so its last writes may be lost`);
  },
};
