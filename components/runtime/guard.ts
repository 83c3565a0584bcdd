import type * as pulumi from "@pulumi/pulumi";
import { DynamicResource } from "./dynamic";
import type { GuardInputs } from "./guard-provider";

export type GuardArgs = { [Key in keyof GuardInputs]: pulumi.Input<pulumi.Unwrap<GuardInputs[Key]>> };

/**
 * Remembers settings in the state, and refuses in preview the changes to them that are not safe.
 * The engine shows a resource its earlier inputs. Whatever depends on a guard waits for its verdict.
 */
export class Guard extends DynamicResource {
  constructor(name: string, args: GuardArgs, opts: pulumi.CustomResourceOptions) {
    super("Guard", name, args, opts);
  }
}
