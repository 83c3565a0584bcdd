// What the last run has left of one ClusterLogin's keys.
import { firstOwnKeys, type KeyPair, type Ledger, type OwnKeys } from "./ledger";
import type { KeyringOutputs } from "./keyring-provider";
import { storedResources } from "../../runtime/stack-state";

export interface StoredKeys {
  /** Absent in a new stack. */
  own?: OwnKeys;
  /** The history of `sshKeys`. Absent in a new stack, and in a state of release 0.1.0, which kept none. */
  people?: Ledger;
  /** The `tls.PrivateKey` resources, by name. */
  pairs: Record<string, KeyPair>;
  /** Whether every machine takes the key that is current. */
  hasArrived: boolean;
}

/** The first generation has the name that it had before keys could be rotated. */
export const keyName = (login: string, generation: number) =>
  generation === 1 ? login : `${login}.${generation}`;

export const pairOf = (privateKey: string, publicKey: string): KeyPair => ({
  privateKey,
  publicKey: publicKey.trim(),
});

export async function storedKeys(login: string, loginUrn: string): Promise<StoredKeys> {
  const stored = await storedResources();
  const childTypes = `${loginUrn.slice(0, -`::${login}`.length)}$`;
  const children = (kind: string) =>
    stored.filter((each) => each.kind === kind && each.urn.startsWith(childTypes));

  const pairs = Object.fromEntries(
    children("PrivateKey")
      .filter(({ name }) => name === login || name.replace(/\.\d+$/, "") === login)
      .map(({ name, outputs }) => [
        name,
        pairOf(`${outputs.privateKeyOpenssh}`, `${outputs.publicKeyOpenssh}`),
      ]),
  );
  const record = children("Keyring").find(({ name }) => name === login)?.outputs as
    KeyringOutputs | undefined;
  // A `publicKey` output without a record means release 0.1.0, as today's code stores that output only after the
  // record.
  const released = stored.some(({ urn, outputs }) => urn === loginUrn && outputs.publicKey) && pairs[login];
  const own = record?.own ?? (released ? firstOwnKeys(1, released) : undefined);

  // Pulumi deletes an earlier generation's key only at the end of a run, so a second key means that a rotation did
  // not finish.
  const steps = stored.filter(({ kind, outputs }) => kind === "AuthorizedKeys" && outputs.login === login);
  const hasArrived =
    Object.keys(pairs).length === 1 &&
    steps.every(({ outputs }) => outputs.rotations === own?.ledger.revision);
  return { own, people: record?.people, pairs, hasArrived };
}
