import { randomUUID } from "node:crypto";
import { changedKeys, type Provider } from "../../runtime/provider";
import type { SshHost } from "../../model/ssh";
import { Departure, machineStays } from "../leaving/leave";
import { currentRoster } from "./roster-provider";

export interface MemberInputs {
  clusterId: string;
  host: SshHost;
  isControlPlane: boolean;
  /**
   * The id of the resource whose replacement wipes the machine. A new id replaces the member, so the node leaves
   * first.
   */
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

async function leave(
  id: string,
  { clusterId, host, isControlPlane, deletedWithCluster }: MemberOutputs,
): Promise<void> {
  const roster = currentRoster(clusterId);
  if (roster) return new Departure(host, isControlPlane, roster).run(id);
  // In a state without `deletedWith`, a plain `pulumi destroy` ends up here, and needs no drain.
  if (!deletedWithCluster) return;
  throw new Error(
    `${machineStays(host.name)}: this run lacks the cluster's settings, by which a node is drained. Rebuild or ` +
      "remove the node in a `pulumi up` that has `install` and, if it has targets, also " +
      "`--target '**:KubeadmRoster::*'`.",
  );
}

/**
 * A machine's membership of the cluster, whose `delete` makes the node leave. It is stored before the join begins, so
 * that the node is drained and removed from etcd even if its join failed. Pulumi skips `delete` when the whole
 * cluster goes.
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

  async delete(id, member) {
    await leave(id, member).catch((error: Error) => {
      // Pulumi would bury the reason under a stack trace.
      throw Object.assign(error, { stack: "" });
    });
  },
};
