// Which SSH keys the machines must take, and which they must no longer take.
import { isDeepStrictEqual } from "node:util";
import { partsOfKey } from "../../model/public-key";

/** A set of keys over time. Each key is known by its `bodyOf`. */
export interface Ledger {
  /** How often the set has changed. A change that is undone counts twice, as some machines may have got it. */
  revision: number;
  keys: string[];
  /** The options of those keys that have some, so that a change to options alone counts too. */
  restrictions?: string[];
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

/** A public key without its options, type and comment. */
export const bodyOf = (key: string) => partsOfKey(key).body || key;

/** The keys that have options, each with them but without its comment. */
const restrictionsOf = (keys: string[]) =>
  keys
    .map(partsOfKey)
    .flatMap(({ options, body }) => (options ? [`${options} ${body}`] : []))
    .sort();

const bodiesOf = (keys: string[]) => [...new Set(keys.map(bodyOf))].sort();

/**
 * `revision` is 0 if every machine boots with these keys, and 1 if the machines exist already and their keys are not
 * known.
 */
export function firstLedger(keys: string[], revision: 0 | 1 = 0): Ledger {
  const restrictions = restrictionsOf(keys);
  return { revision, keys: bodiesOf(keys), ...(restrictions.length > 0 && { restrictions }), withdrawn: {} };
}

export function nextLedger(last: Ledger, wanted: string[]): Ledger {
  const next = firstLedger(wanted);
  if (isDeepStrictEqual([next.keys, next.restrictions], [last.keys, last.restrictions])) return last;
  const revision = last.revision + 1;
  const former = [...Object.entries(last.withdrawn), ...last.keys.map((key) => [key, revision] as const)];
  return {
    ...next,
    revision,
    withdrawn: Object.fromEntries(former.filter(([key]) => !next.keys.includes(key))),
  };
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
