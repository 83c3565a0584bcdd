import type * as pulumi from "@pulumi/pulumi";
import { type DynamicArgs, DynamicResource } from "../../runtime/dynamic";
import type { ReadinessInputs } from "./readiness-provider";

export type ReadinessArgs = DynamicArgs<ReadinessInputs>;

/**
 * Waits until a rebuilt or restarted machine is back. The next machine names this in `dependsOn` and in no
 * input, since a delete-first replacement cascades along inputs.
 */
export class Readiness extends DynamicResource<ReadinessInputs> {
  constructor(name: string, args: ReadinessArgs, opts: pulumi.CustomResourceOptions) {
    super("Readiness", name, args, opts);
  }
}
