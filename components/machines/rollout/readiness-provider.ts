import { changedKeys, type Provider } from "../../runtime/provider";
import type { Connection } from "../../runtime/ssh";
import { waitUntil } from "../../runtime/wait";

export interface ReadinessInputs extends Connection {
  /** Changes whenever the machine is rebuilt or restarted. */
  incarnation: string;
  /** A command that succeeds on the machine once it is back. If the command fails, its output goes into the error. */
  command: string;
  timeoutSeconds: number;
}

export const readinessProvider: Provider<ReadinessInputs, Pick<ReadinessInputs, "incarnation">> = {
  // Creating a machine causes no outage, so the next machine need not wait for it.
  async create({ incarnation }) {
    return { id: "ready", outs: { incarnation } };
  },

  async diff(_id, olds, news) {
    return { changes: changedKeys(olds, news, ["incarnation"]).length > 0 };
  },

  async update(_id, _olds, { incarnation, command, timeoutSeconds, ...connection }) {
    const reason = await waitUntil(connection, command, timeoutSeconds);
    if (reason === undefined) return { outs: { incarnation } };
    throw new Error(
      `${connection.host.name} is not back after ${timeoutSeconds} s: ${reason}\n` +
        "The machines after it were left alone. Once it is back, run `pulumi up` again.",
    );
  },
};
