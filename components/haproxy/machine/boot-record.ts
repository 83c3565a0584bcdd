import type * as pulumi from "@pulumi/pulumi";
import type { BootInputs } from "./boot-state";
import { type DynamicArgs, DynamicResource } from "../../runtime/dynamic";

export type BootRecordArgs = DynamicArgs<BootInputs>;

/**
 * Remembers which configuration a balancer booted with. The machine's own resource can't tell, as it ignores changes
 * to its user data.
 *
 * Without the record, the stack would take today's user data for what the machine has. With pushes, it could then
 * skip the first push to a machine that was built from older files, and that balancer would go on serving old routes.
 * With `ingress.updates: replace`, the stack would have to rebuild a machine whenever its user data differs. A
 * release that only words the files differently would then rebuild every balancer. And removing a balancer, which
 * changes the others' list of peers, would rebuild those in the very run that deletes it.
 *
 * `nextBoot` has the rules.
 */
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
