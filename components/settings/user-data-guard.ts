import * as pulumi from "@pulumi/pulumi";
import type { MachineState } from "../runtime/changes";
import { Guard } from "../runtime/guard";
import { LARGEST_USER_DATA, tooMuchUserData } from "./user-data-rules";

interface UserDataGuardArgs {
  /** The path of the group's settings. */
  setting: string;
  machines: Record<string, pulumi.Input<MachineState>>;
  /** As large as the largest machine's user data, but known in a first preview. */
  sampleUserData: pulumi.Input<string | undefined>;
}

/**
 * Refuses to build a machine whose user data is too large for Nova. Nova's own error would come after the old server
 * is deleted, and would repeat all the data.
 */
export function guardUserData(name: string, args: UserDataGuardArgs, parent: pulumi.Resource): Guard {
  const { setting, machines, sampleUserData } = args;
  const reasons = pulumi.output(sampleUserData).apply((data = "") => {
    const size = Buffer.byteLength(data);
    return size <= LARGEST_USER_DATA ? [] : [`${setting} is too large: ${tooMuchUserData(size)}`];
  });
  const builds = pulumi.output({ machines, obstacles: pulumi.unsecret(reasons) });
  return new Guard(`${name}-user-data`, { builds }, { parent });
}
