import * as pulumi from "@pulumi/pulumi";

/**
 * The provider of this package's dynamic resources. Pulumi's default provider for them would copy all of the stack's
 * settings into the state, even a secret that was given as plain text.
 */
class DynamicProvider extends pulumi.ProviderResource {
  private static current?: { stack?: pulumi.Resource; provider: DynamicProvider };

  /** A stack shares one provider, because each provider is a process of its own. */
  static ofStack(): DynamicProvider {
    const stack = pulumi.runtime.getStackResource();
    if (!this.current || this.current.stack !== stack) {
      this.current = { stack, provider: new DynamicProvider("pulumi-nodejs", "kube-foundation") };
    }
    return this.current.provider;
  }
}

/** `T`, in which any part may be an Input. */
type DeepInput<T> = pulumi.Input<T> | Promise<DeepInput<T>> | (T extends object ? DynamicArgs<T> : never);

/** What a program passes for a provider that reads `Inputs`. */
export type DynamicArgs<Inputs> = { [Key in keyof Inputs]: DeepInput<Inputs[Key]> };

export interface DynamicOptions extends pulumi.CustomResourceOptions {
  /** The outputs that are no inputs. Pulumi gives a resource only the properties that it is told of. */
  outputs?: string[];
}

/**
 * A resource whose provider is `kind` in `components/providers.ts`. `Inputs` is what that provider reads.
 *
 * Pulumi keeps a dynamic provider's code in the state. This one line of it only loads the installed package,
 * so the state holds no path or version, and `refresh` and `destroy` run today's code.
 */
export class DynamicResource<Inputs = never> extends pulumi.CustomResource {
  constructor(
    kind: string,
    name: string,
    inputs: NoInfer<DynamicArgs<Inputs>>,
    { outputs = [], ...opts }: DynamicOptions,
  ) {
    const load = `require("node:module").createRequire(process.cwd() + "/")("kube-foundation/providers")`;
    const __provider = `exports.handler = () => ${load}.provider(${JSON.stringify(kind)});`;
    super(
      `pulumi-nodejs:dynamic/kube-foundation:${kind}`,
      name,
      { ...inputs, ...Object.fromEntries(outputs.map((key) => [key, undefined])), __provider },
      { ...opts, provider: DynamicProvider.ofStack() },
    );
  }
}
