// Which SSH keys the machines must take, and which they must no longer take.
import { isDeepStrictEqual } from "node:util";

/** A set of keys over time. Each key is known by its `bodyOf`. */
export interface Ledger {
  /** How often the set has changed. A change that is undone counts twice, as some machines may have got it. */
  revision: number;
  keys: string[];
  /** The keys that were once in the set, each with the revision that took it out. */
  withdrawn: Record<string, number>;
}

export interface KeyPair {
  privateKey: string;
  publicKey: string;
}

/** The stack's own key over time. */
export interface OwnKeys {
  generation: number;
  /** The current pair, and then the earlier ones that some machine may still need. */
  pairs: [KeyPair, ...KeyPair[]];
  ledger: Ledger;
}

/** A public key without its type and comment. */
export const bodyOf = (key: string) => key.trim().split(/\s+/)[1] ?? key;

const bodiesOf = (keys: string[]) => [...new Set(keys.map(bodyOf))].sort();

/**
 * `revision` is 0 if every machine boots with these keys, and 1 if the machines exist already and their keys are not
 * known.
 */
export function firstLedger(keys: string[], revision: 0 | 1 = 0): Ledger {
  return { revision, keys: bodiesOf(keys), withdrawn: {} };
}

export function nextLedger(last: Ledger, wanted: string[]): Ledger {
  const keys = bodiesOf(wanted);
  if (isDeepStrictEqual(keys, last.keys)) return last;
  const revision = last.revision + 1;
  const former = [...Object.entries(last.withdrawn), ...last.keys.map((key) => [key, revision] as const)];
  return { revision, keys, withdrawn: Object.fromEntries(former.filter(([key]) => !keys.includes(key))) };
}

/**
 * The keys withdrawn after `revision`. Earlier ones are not removed again, so a key that someone put back by hand
 * stays.
 */
export function withdrawnSince(withdrawn: Ledger["withdrawn"], revision: number): string[] {
  return Object.entries(withdrawn).flatMap(([key, at]) => (at > revision ? [key] : []));
}

export function firstOwnKeys(generation: number, pair: KeyPair): OwnKeys {
  return { generation, pairs: [pair], ledger: firstLedger([pair.publicKey]) };
}

/** `lastHasArrived` says whether every machine takes the key that was current until now. */
export function rotate(last: OwnKeys, generation: number, pair: KeyPair, lastHasArrived: boolean): OwnKeys {
  const earlier = lastHasArrived ? last.pairs.slice(0, 1) : last.pairs;
  return {
    generation,
    pairs: [pair, ...earlier.filter(({ publicKey }) => publicKey !== pair.publicKey)],
    ledger: nextLedger(last.ledger, [pair.publicKey]),
  };
}
