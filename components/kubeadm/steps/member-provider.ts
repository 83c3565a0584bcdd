import { randomUUID } from "node:crypto";
import { changedKeys, type Provider } from "../../runtime/provider";
import type { SshHost } from "../../model/ssh";
import { Departure, machineStays } from "../leaving/leave";
import { currentRoster } from "./roster-provider";

export interface MemberInputs {
  clusterId: string;
  host: SshHost;
  isControlPlane: boolean;
  /** The id of the resource whose replacement wipes the machine. As this follows it, Pulumi deletes this first. */
  machineId: string;
}

export interface MemberOutputs extends MemberInputs {
  /** Whether the state has the resource's `deletedWith`, which that of 0.1.0 lacks until its next `up`. */
  deletedWithCluster?: boolean;
}

const KEPT = ["clusterId", "host", "isControlPlane", "machineId", "deletedWithCluster"] as const;

function kept({ clusterId, host, isControlPlane, machineId }: MemberInputs): MemberOutputs {
  return { clusterId, host, isControlPlane, machineId, deletedWithCluster: true };
}

async function leave({ clusterId, host, isControlPlane, deletedWithCluster }: MemberOutputs): Promise<void> {
  const roster = currentRoster(clusterId);
  if (roster) return new Departure(host, isControlPlane, roster).run();
  // Without `deletedWith`, this is how `destroy` arrives.
  if (!deletedWithCluster) return;
  throw new Error(
    `${machineStays(host.name)}: this run lacks the cluster's settings, by which a node is drained. Rebuild or ` +
      "remove the node in a `pulumi up` that has `install` and, if it has targets, also " +
      "`--target '**:KubeadmRoster::*'`.",
  );
}

/**
 * A machine's place in the cluster. It is in the state before the join begins, so a node leaves in good order
 * however its join ended. Pulumi skips `delete` when the whole cluster goes.
 */
export const memberProvider: Provider<MemberInputs, MemberOutputs> = {
  async create(inputs) {
    return { id: randomUUID(), outs: kept(inputs) };
  },

  async diff(_id, olds, news) {
    const changes = changedKeys(olds, kept(news), KEPT).length > 0;
    return { changes, replaces: changedKeys(olds, kept(news), ["machineId"]), deleteBeforeReplace: true };
  },

  async update(_id, _olds, news) {
    return { outs: kept(news) };
  },

  async delete(_id, member) {
    await leave(member).catch((error: Error) => {
      // Pulumi would bury the reason under a stack trace.
      throw Object.assign(error, { stack: "" });
    });
  },
};
