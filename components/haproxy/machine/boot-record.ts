import type * as pulumi from "@pulumi/pulumi";
import type { BootWish } from "./boot-state";
import { DynamicResource } from "../../runtime/dynamic";

export type BootRecordArgs = { [Key in keyof BootWish]: pulumi.Input<NonNullable<BootWish[Key]>> };

/** Remembers which configuration a balancer was built with, as the machine ignores changes to its user data. */
export class BootRecord extends DynamicResource {
  declare readonly wanted: pulumi.Output<string>;
  declare readonly settings: pulumi.Output<string>;
  declare readonly builtFrom: pulumi.Output<string>;
  declare readonly revision: pulumi.Output<string>;
  declare readonly rebuilds: pulumi.Output<number>;

  constructor(name: string, args: BootRecordArgs, opts: pulumi.CustomResourceOptions) {
    super(
      "BootRecord",
      name,
      { ...args, revision: undefined, builtFrom: undefined, rebuilds: undefined },
      opts,
    );
  }
}
