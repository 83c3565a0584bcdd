import * as pulumi from "@pulumi/pulumi";
import type { BalancerPlan } from "../plan/balancer";
import { Push, type PushArgs } from "../remote/push";
import { balancerCloudConfig, balancerFiles, revisionOf } from "../render/balancer-machine";
import type { Files } from "../render/haproxy/syntax";
import type { CloudConfig } from "../spec/user-data";
import { BootRecord } from "./boot-record";

export interface BalancerSetupArgs {
  plan: pulumi.Input<BalancerPlan>;
  /** What rebuilds the machine when it changes. */
  generation: string;
}

/** One balancer's configuration and its two ways to the machine: user data at first, then SSH. */
export class BalancerSetup {
  /** An addition for `renderCloudInit`. The machine must ignore later changes to it. */
  readonly cloudConfig: pulumi.Output<CloudConfig>;
  private readonly files: pulumi.Output<Files>;
  private readonly record: BootRecord;

  constructor(
    private readonly name: string,
    { plan, generation }: BalancerSetupArgs,
    private readonly parent: pulumi.Resource,
  ) {
    this.files = pulumi.secret(plan).apply(balancerFiles);
    this.cloudConfig = this.files.apply(balancerCloudConfig);
    const wanted = pulumi.unsecret(this.files.apply(revisionOf));
    this.record = new BootRecord(`${name}-boot`, { generation, wanted }, { parent });
  }

  /**
   * Delivers what changes after the first boot; a new machine needs no SSH.
   * To take balancers one at a time, name the result in `dependsOn` of the next machine and the next push.
   */
  push(machine: Omit<PushArgs, "files" | "bootRevision">, dependsOn: pulumi.Resource[] = []): Push {
    const args = { ...machine, files: this.files, bootRevision: this.record.revision };
    return new Push(`${this.name}-configuration`, args, { parent: this.parent, dependsOn });
  }
}
