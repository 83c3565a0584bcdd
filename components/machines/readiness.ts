import type * as pulumi from "@pulumi/pulumi";
import { DynamicResource } from "../runtime/dynamic";
import type { ReadinessInputs } from "./readiness-provider";

export type ReadinessArgs = { [Key in keyof ReadinessInputs]: pulumi.Input<ReadinessInputs[Key]> };

/**
 * Waits until a rebuilt or restarted machine is back. The next machine names this in `dependsOn` and in no
 * input, since a delete-first replacement cascades along inputs.
 */
export class Readiness extends DynamicResource {
  constructor(name: string, args: ReadinessArgs, opts: pulumi.CustomResourceOptions) {
    super("Readiness", name, args, opts);
  }
}
