import type * as pulumi from "@pulumi/pulumi";
import type { BootInputs } from "./boot-state";
import { type DynamicArgs, DynamicResource } from "../../runtime/dynamic";

export type BootRecordArgs = DynamicArgs<BootInputs>;

/** Remembers which configuration a balancer was built with, as the machine ignores changes to its user data. */
export class BootRecord extends DynamicResource<BootInputs> {
  declare readonly wanted: pulumi.Output<string>;
  declare readonly settings: pulumi.Output<string>;
  declare readonly builtFrom: pulumi.Output<string>;
  declare readonly revision: pulumi.Output<string>;
  declare readonly rebuilds: pulumi.Output<number>;

  constructor(name: string, args: BootRecordArgs, opts: pulumi.CustomResourceOptions) {
    super("BootRecord", name, args, { ...opts, outputs: ["revision", "builtFrom", "rebuilds"] });
  }
}
