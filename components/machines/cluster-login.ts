import * as pulumi from "@pulumi/pulumi";
import { RandomString } from "@pulumi/random";
import { PrivateKey } from "@pulumi/tls";
import { hashPassword } from "../model/password";
import type { FirstBoot } from "./first-boot";
import { recordSettings } from "../runtime/settings-record";
import { loginShape } from "./settings";
import { SAMPLE_PASSWORD_HASH, sampleKeys } from "./size-sample";
import { section } from "../validation/shapes";
import { asOutput } from "../runtime/arguments";
import { checkedArguments } from "../runtime/declared-settings";
import { Keyring } from "./keys/keyring";
import { describedBy } from "../validation/described";
import type { ClusterLoginArgs } from "./args";

const schema = describedBy<ClusterLoginArgs>()(section(loginShape));

/** The stack's own key pair, and everything else that every machine is told on its first boot. */
export class ClusterLogin extends pulumi.ComponentResource {
  /** The resource that holds the stack's current key pair. */
  readonly key: PrivateKey;
  /** The stack's private key in OpenSSH's format. It is a secret. */
  readonly privateKey: pulumi.Output<string>;
  /** The stack's public key, as a line of `authorized_keys`. */
  readonly publicKey: pulumi.Output<string>;
  /**
   * A secret: `privateKey`, followed by the earlier keys that a machine may need until a rotation has reached it.
   * @internal
   */
  readonly privateKeys: pulumi.Output<string>;
  /**
   * Takes a change of keys to the machines that are running.
   * @internal
   */
  readonly keyring: Keyring;
  private readonly shared: pulumi.Output<Omit<FirstBoot, "hostname" | "hostKey">>;
  private readonly sharedSample: pulumi.Output<Omit<FirstBoot, "hostname">>;

  constructor(name: string, args: ClusterLoginArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    const { sshKeys, machines } = checkedArguments(`ClusterLogin "${name}"`, schema, args);
    super("kube-foundation:index:ClusterLogin", name, {}, opts);

    const { password, keyGeneration: generation, keyType, ...others } = machines;
    const user = others.user ?? (password ? "admin" : undefined);
    this.keyring = new Keyring(name, { sshKeys, generation, keyType, user }, this);
    const { pairs } = this.keyring.own;
    this.key = this.keyring.key;
    this.privateKey = pairs.apply(([current]) => current.privateKey);
    this.publicKey = pulumi.unsecret(pairs.apply(([current]) => current.publicKey));
    this.privateKeys = pairs.apply((all) => all.map(({ privateKey }) => privateKey).join(""));

    const salt =
      password && new RandomString(`${name}-salt`, { length: 16, special: false }, { parent: this });
    const passwordHash =
      salt && pulumi.all([asOutput(password), salt.result]).apply(([text, salt]) => hashPassword(text, salt));
    this.shared = pulumi.secret(
      asOutput({ stackKey: this.publicKey, sshKeys, machines: { ...others, passwordHash } }),
    );
    this.sharedSample = asOutput({
      ...sampleKeys(keyType),
      sshKeys,
      machines: { ...others, passwordHash: password && SAMPLE_PASSWORD_HASH },
    });
    recordSettings(name, this);
    this.registerOutputs({ publicKey: this.publicKey });
  }

  /**
   * As long as a real `firstBoot`, but known before any key is made, so that a preview can measure user data.
   * @internal
   */
  sample(hostname: pulumi.Input<string>): pulumi.Output<FirstBoot> {
    return pulumi.all([this.sharedSample, hostname]).apply(([shared, hostname]) => ({ ...shared, hostname }));
  }

  /**
   * Makes a machine's host key, which outlives the machine's rebuilds.
   * `firstBoot` is a secret, ready for `renderCloudInit`.
   * @internal
   */
  createHostKey(name: string, hostname: pulumi.Input<string>, parent: pulumi.Resource) {
    const key = new PrivateKey(`${name}-host-key`, this.keyring.keyArgs, { parent });
    const publicKey = key.publicKeyOpenssh.apply((text) => text.trim());
    const firstBoot: pulumi.Output<FirstBoot> = pulumi
      .all([this.shared, key.privateKeyOpenssh])
      .apply(([shared, privateKey]) => asOutput({ ...shared, hostname, hostKey: { privateKey, publicKey } }));
    return { hostKey: publicKey, firstBoot };
  }
}
