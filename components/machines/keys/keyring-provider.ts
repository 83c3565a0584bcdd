import type { Ledger, OwnKeys } from "./ledger";
import { hasUnknowns, type Provider, repeatedStep } from "../../runtime/provider";

export interface KeyringOutputs {
  /** The history of `sshKeys`. */
  people: Ledger;
  own: OwnKeys;
}

function losesKey({ own: last }: Partial<KeyringOutputs>, { own }: KeyringOutputs): boolean {
  if (!last || hasUnknowns(own)) return false;
  return !own.pairs.some(({ publicKey }) => publicKey === last.pairs[0].publicKey);
}

/** Only stores what the program has worked out from the last run's record. */
export const keyringProvider: Provider<KeyringOutputs> = {
  ...repeatedStep<KeyringOutputs, keyof KeyringOutputs>("keyring", ["people", "own"], async () => undefined),

  // The program looks for the last record under today's name, so it misses one that the engine finds through an
  // alias.
  async check(olds, news) {
    const reason =
      "This ClusterLogin is moved or renamed, so the key that the machines take can't be found. " +
      "Change machines.keyGeneration in a later run.";
    return { inputs: news, failures: losesKey(olds, news) ? [{ property: "", reason }] : [] };
  },
};
