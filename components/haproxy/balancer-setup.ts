import * as pulumi from "@pulumi/pulumi";
import type { BalancerPlan } from "./balancer-plan";
import { digestOf } from "./machine/boot-state";
import { Push, type PushArgs } from "./machine/push";
import {
  balancerCloudConfig,
  balancerFiles,
  bootSize,
  filesBeforePush,
  LARGEST_BOOT_FILES,
  revisionOf,
} from "./machine/files";
import type { Files } from "./config/syntax";
import type { CloudConfig } from "../model/user-data";
import { refuse } from "../runtime/arguments";
import { BootRecord } from "./machine/boot-record";

export interface BalancerSetupArgs {
  plan: pulumi.Input<BalancerPlan>;
  /** The machine's generation. A change of it rebuilds the machine. */
  generation: pulumi.Input<string>;
  /** Given only if no push can follow, so that a new plan has to rebuild the machine. See `BootInputs.surroundings`. */
  peerFingerprint?: pulumi.Input<string>;
}

/** One balancer's configuration. It reaches the machine as user data at the first boot, and over SSH afterwards. */
export class BalancerSetup {
  /** An addition for `renderCloudInit`. The machine must ignore later changes to it. */
  readonly cloudConfig: pulumi.Output<CloudConfig>;
  readonly record: BootRecord;
  private readonly files: pulumi.Output<Files>;

  constructor(
    private readonly name: string,
    { plan, generation, peerFingerprint }: BalancerSetupArgs,
    private readonly parent: pulumi.Resource,
  ) {
    const secretPlan = pulumi.secret(plan);
    this.files = secretPlan.apply(balancerFiles);
    const bootFiles = peerFingerprint ? this.files.apply(requireFit) : secretPlan.apply(filesBeforePush);
    this.cloudConfig = bootFiles.apply(balancerCloudConfig);
    const wanted = pulumi.unsecret(bootFiles.apply(revisionOf));
    const settings = pulumi.unsecret(secretPlan.apply(digestOf));
    this.record = new BootRecord(
      `${name}-boot`,
      { generation, wanted, settings, surroundings: peerFingerprint },
      { parent },
    );
  }

  /**
   * Delivers what the first boot did not, and fails unless the machine then serves.
   * To take balancers one at a time, name the result in `dependsOn` of the next machine and the next push.
   */
  push(
    machine: Omit<PushArgs, "files" | "bootRevision">,
    dependsOn: pulumi.Input<pulumi.Resource>[] = [],
  ): Push {
    const args = { ...machine, files: this.files, bootRevision: this.record.revision };
    return new Push(`${this.name}-configuration`, args, { parent: this.parent, dependsOn });
  }
}

function requireFit(files: Files): Files {
  const size = bootSize(files);
  if (size <= LARGEST_BOOT_FILES) return files;
  return refuse(
    `ingress.updates is "replace": the routes and certificates would travel in user data, where they take ` +
      `${size} bytes and ${LARGEST_BOOT_FILES} fit; write \`push\` and add a \`bastion\`, or use wildcards`,
  );
}
