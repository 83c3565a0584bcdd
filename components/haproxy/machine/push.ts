import type * as pulumi from "@pulumi/pulumi";
import { type DynamicArgs, DynamicResource } from "../../runtime/dynamic";
import type { PushInputs } from "./push-provider";

export type PushArgs = DynamicArgs<PushInputs>;

/**
 * Keeps a running balancer's files as given, over SSH. It also waits for a new, rebuilt or restarted machine
 * to serve, so the next machine and the next push name this in `dependsOn`.
 */
export class Push extends DynamicResource<PushInputs> {
  constructor(name: string, args: PushArgs, opts: pulumi.CustomResourceOptions) {
    super("Push", name, args, { ...opts, additionalSecretOutputs: ["privateKey"] });
  }
}
