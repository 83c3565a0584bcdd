import * as pulumi from "@pulumi/pulumi";
import { PrivateKey, type PrivateKeyArgs } from "@pulumi/tls";
import { isDeepStrictEqual } from "node:util";
import type { SshHost } from "../../model/ssh";
import {
  firstLedger,
  firstOwnKeys,
  type KeyPair,
  type Ledger,
  nextLedger,
  type OwnKeys,
  rotate,
} from "./ledger";
import type { KeyType } from "../args";
import { KEY_TYPES, keyTypeOf } from "./key-types";
import { asOutput, refuse } from "../../runtime/arguments";
import { type DynamicArgs, DynamicResource } from "../../runtime/dynamic";
import { keyName, pairOf, type StoredKeys, storedKeys } from "./stored-keys";
import { Declarations } from "../../runtime/declarations";
import type { AuthorizedKeysInputs } from "./authorized-keys-provider";
import type { KeyringOutputs } from "./keyring-provider";

interface KeyringArgs {
  sshKeys: pulumi.Input<string[]>;
  generation: number;
  keyType: KeyType;
  /** The account for people. */
  user?: pulumi.Input<string>;
}

/** Some machines that the stack can log in to. */
export interface KeyHolders {
  hosts: pulumi.Input<SshHost[]>;
  /** The names of the machines that this run is to delete, and so leaves out. */
  removed?: pulumi.Input<string[]>;
  /** The resources that must exist before the stack can log in to the machines. */
  after: pulumi.Resource[];
  timeoutSeconds: pulumi.Input<number>;
}

class KeyRecord extends DynamicResource<KeyringOutputs> {
  declare readonly people: pulumi.Output<Ledger>;
  declare readonly own: pulumi.Output<OwnKeys>;
}

/**
 * The stack's own key and `sshKeys`, and their way to machines that are running.
 *
 * A change is recorded before any machine gets it, so the next run knows of it wherever this one stops. A rotation
 * first gives the new key to every machine. Only then does it log in with that key to take the old one away.
 */
export class Keyring {
  readonly key: PrivateKey;
  /** For this key and for host keys. The values arrive only if no key would be replaced by one of another type. */
  readonly keyArgs: PrivateKeyArgs;
  /** A secret. It arrives once the keys are on record. */
  readonly own: pulumi.Output<OwnKeys>;
  /** Whether this is the first run on machines that release 0.1.0 built. */
  readonly isUpgrade: pulumi.Output<boolean>;
  /** How often `sshKeys` or the stack's key have changed. */
  readonly changes: pulumi.Output<number>;
  private readonly stored: pulumi.Output<StoredKeys>;
  private readonly people: pulumi.Output<Ledger>;
  private readonly revision: pulumi.Output<number>;
  private readonly rotations: pulumi.Output<number>;
  /** Complete once every group of machines that takes these keys is declared. */
  readonly declarations = new Declarations();
  /** The settings that this run changes. */
  private readonly changedSettings: pulumi.Output<string[]>;
  private readonly refusals: pulumi.Output<void>[] = [];
  /** The steps that give the current keys to running machines. */
  private readonly deliveries: pulumi.Resource[] = [];

  constructor(
    private readonly name: string,
    private readonly args: KeyringArgs,
    parent: pulumi.Resource,
  ) {
    const { sshKeys, generation } = args;
    // The URN goes through a promise, which drops the dependency. Depending on the component would mean waiting for
    // all its children.
    const parentUrn = new Promise<string>((resolve) => parent.urn.apply(resolve));
    this.stored = pulumi.output(parentUrn).apply((urn) => storedKeys(name, urn));
    // The key is registered only after the state has been read, so that the state still shows the earlier key.
    const { algorithm, ecdsaCurve } = KEY_TYPES[args.keyType];
    this.keyArgs = {
      algorithm: this.stored.apply((stored) => this.requireSameType(stored)).apply(() => algorithm),
      ecdsaCurve,
    };
    this.key = new PrivateKey(keyName(name, generation), this.keyArgs, { parent });

    const people = this.stored.apply(({ people: last, own }) =>
      asOutput(sshKeys).apply((keys) => (last ? nextLedger(last, keys) : firstLedger(keys, own ? 1 : 0))),
    );
    const own = this.stored.apply((stored) => this.nextOwnKeys(stored));
    this.people = pulumi.secret(people);
    this.revision = pulumi.unsecret(people.revision);
    this.rotations = this.stored.apply(({ own }) =>
      own ? own.ledger.revision + Number(this.rotates(own)) : 0,
    );
    this.changes = pulumi
      .all([this.revision, this.rotations])
      .apply(([edits, rotations]) => edits + rotations);
    this.isUpgrade = this.stored.apply(({ own, people }) => own !== undefined && people === undefined);

    this.changedSettings = this.stored.apply(({ people, own }) =>
      this.revision.apply((revision) => [
        ...(people && people.revision !== revision ? ["sshKeys"] : []),
        ...(own && this.rotates(own) ? ["machines.keyGeneration"] : []),
      ]),
    );

    // `sshKeys`, `revision` and `rotations` are inputs only so that the summary of a preview can show them.
    const { revision, rotations } = this;
    const inputs = { people: this.people, own: pulumi.secret(own), sshKeys, revision, rotations };
    // A change that a later group refuses must not be on record, or the next run would take it for done.
    const allowed = this.changedSettings
      .apply(
        (changed) =>
          (changed.length > 0
            ? this.declarations.whenComplete(() => pulumi.all(this.refusals))
            : []) as pulumi.Input<unknown>,
      )
      // The record always waits for the key. With `--target`, the engine would otherwise save a key that the state
      // lists as a dependency before it has saved that key's provider, and then refuse its own state.
      .apply(() => [this.key]);
    const record = new KeyRecord("Keyring", name, inputs, {
      parent,
      dependsOn: allowed,
      additionalSecretOutputs: ["people", "own"],
    });
    this.requireRecorded(record, people, own);
    const recorded = record.urn.apply(() => this.refuseReplacedKey());
    this.own = pulumi.secret(pulumi.all([own, recorded]).apply(([own]) => own as OwnKeys));
  }

  /** Keeps the keys on these machines as the settings have them. `parent` and `name` are those of their group. */
  keep(name: string, { hosts, removed, after, timeoutSeconds }: KeyHolders, parent: pulumi.Resource): void {
    const { own, revision, rotations } = this;
    const { sshKeys, user } = this.args;
    const step = (
      name: string,
      inputs: DynamicArgs<Pick<AuthorizedKeysInputs, "revision" | "pairs" | "people" | "withdrawn">>,
      dependsOn: pulumi.ResourceOptions["dependsOn"],
    ) => {
      const shared = { login: this.name, hosts, removed, rotations, timeoutSeconds };
      return new DynamicResource<AuthorizedKeysInputs>(
        "AuthorizedKeys",
        name,
        { ...shared, ...inputs },
        { parent, dependsOn },
      );
    };
    const delivery = {
      revision,
      pairs: own.pairs,
      people: asOutput({ sshKeys, user }),
      withdrawn: this.people.withdrawn,
    };
    this.deliveries.push(step(name, delivery, after));

    rotations.apply((count) => {
      if (count === 0) return;
      const retirement = {
        revision: count,
        pairs: own.apply(({ pairs: [current] }): [KeyPair] => [current]),
        withdrawn: own.ledger.withdrawn,
      };
      const everyDelivery = this.declarations.whenComplete(() => this.deliveries);
      step(`${name}.retired`, retirement, everyDelivery);
    });
  }

  /**
   * Refuses a change of keys if `areBuilt`. This is for machines that the stack can't log in to, which would keep the
   * old keys.
   */
  freeze(areBuilt: Promise<boolean>, remedy: string): void {
    if (this.declarations.isComplete) {
      refuse(
        `The keys of ClusterLogin "${this.name}" are settled, and machines without SSH can't be added to them now. Give ` +
          "each cluster a ClusterLogin of its own, and await no machine before the cluster's last component.",
      );
    }
    const refusal = pulumi.all([this.changedSettings, areBuilt]).apply(([[setting], areBuilt]) => {
      if (!setting || !areBuilt) return;
      refuse(
        `${setting} can't change, because the stack has no SSH to some of its machines, and they would keep ` +
          `the keys that they have. ${remedy}, or set ${setting} back.`,
      );
    });
    this.refusals.push(refusal);
  }

  private requireSameType({ pairs }: StoredKeys): void {
    const [earlier] = Object.values(pairs).map(({ publicKey }) => keyTypeOf(publicKey));
    if (!earlier || earlier === this.args.keyType) return;
    refuse(
      `machines.keyType can't change from ${earlier} to ${this.args.keyType}: every host key would be replaced, and ` +
        "running machines would keep the old ones. Set it back, or build the new cluster in a stack of its own.",
    );
  }

  private rotates(last: OwnKeys): boolean {
    return last.generation !== this.args.generation;
  }

  private nextOwnKeys({ own: last, hasArrived }: StoredKeys): pulumi.Output<OwnKeys> {
    if (last && !this.rotates(last)) return asOutput(last);
    const { generation } = this.args;
    return pulumi.all([this.key.privateKeyOpenssh, this.key.publicKeyOpenssh]).apply((halves) => {
      const pair = pairOf(...halves);
      return last ? rotate(last, generation, pair, hasArrived) : firstOwnKeys(generation, pair);
    });
  }

  /** A machine must not boot with keys that the record lacks, as no later run would take them away. */
  private requireRecorded(
    record: KeyRecord,
    people: pulumi.Output<Ledger>,
    own: pulumi.Output<OwnKeys>,
  ): void {
    pulumi.all([record.people, record.own, people, own]).apply(([hasPeople, hasOwn, ...wanted]) => {
      if (isDeepStrictEqual([hasPeople, hasOwn], wanted)) return;
      refuse(
        "sshKeys or machines.keyGeneration has changed. Apply that to the whole stack, without --target.",
      );
    });
  }

  /**
   * Refuses `--replace` on the key. Under `--skip-preview` the key has been replaced by now, but the record still has
   * the one that works.
   */
  private refuseReplacedKey(): pulumi.Output<void> {
    const { generation } = this.args;
    const name = keyName(this.name, generation);
    // A preview runs no `apply` on the outputs of a resource that it is going to replace.
    const { isKnown } = this.key.publicKeyOpenssh as unknown as { isKnown: Promise<boolean> };
    const requireSame = (isSame: boolean) => {
      if (isSame) return;
      refuse(
        `The key ${name} can't be replaced, as no machine would take the new one. To rotate it, set ` +
          `machines.keyGeneration to ${generation + 1} and run \`pulumi up\` without --replace.`,
      );
    };
    return this.stored.apply(async ({ pairs }) => {
      const earlier = pairs[name]?.publicKey;
      if (!earlier) return;
      if (!(await isKnown)) requireSame(false);
      return this.key.publicKeyOpenssh.apply((key) => requireSame(key.trim() === earlier));
    }) as pulumi.Output<void>;
  }
}
