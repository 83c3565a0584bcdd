import * as pulumi from "@pulumi/pulumi";

/** Pulumi's default one copies all of the stack's settings into the state, even a secret given as plain text. */
class DynamicProvider extends pulumi.ProviderResource {
  private static current?: { stack?: pulumi.Resource; provider: DynamicProvider };

  /** One for each stack, as each is a process. */
  static ofStack(): DynamicProvider {
    const stack = pulumi.runtime.getStackResource();
    if (!this.current || this.current.stack !== stack) {
      this.current = { stack, provider: new DynamicProvider("pulumi-nodejs", "kube-foundation") };
    }
    return this.current.provider;
  }
}

/**
 * A resource whose provider is `kind` in `components/providers.ts`.
 *
 * Pulumi keeps a dynamic provider's code in the state. This one line of it only loads the installed package,
 * so the state holds no path or version, and `refresh` and `destroy` run today's code.
 */
export class DynamicResource extends pulumi.CustomResource {
  constructor(kind: string, name: string, inputs: pulumi.Inputs, opts: pulumi.CustomResourceOptions) {
    const load = `require("node:module").createRequire(process.cwd() + "/")("kube-foundation/providers")`;
    const __provider = `exports.handler = () => ${load}.provider(${JSON.stringify(kind)});`;
    super(
      `pulumi-nodejs:dynamic/kube-foundation:${kind}`,
      name,
      { ...inputs, __provider },
      { ...opts, provider: DynamicProvider.ofStack() },
    );
  }
}
