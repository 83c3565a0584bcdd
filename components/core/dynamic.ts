import * as pulumi from "@pulumi/pulumi";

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
    super(`pulumi-nodejs:dynamic/kube-foundation:${kind}`, name, { ...inputs, __provider }, opts);
  }
}
