// The two steps around a machine's restart or rebuild.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { SshHost } from "../../model/ssh";
import type { Provider } from "../../runtime/provider";
import type { Connection } from "../../runtime/ssh";
import { BOOTED, waitUntil } from "../../runtime/wait";
import { awaitServing, leavePools, rejoinPools } from "./pools";

interface StepInputs {
  /** Whether the step has work to do in this run. */
  isDue: boolean;
  /** Absent if the stack can't log in to the machine. */
  connection?: Connection;
  /** Present if `install` has made the machine a node. */
  clusterId?: string;
  /** The machine's ports that load balancers send to. */
  ports: number[];
  /** How long the stack waits for a machine that it can't log in to. */
  pauseSeconds: number;
}

export interface LeaveInputs extends StepInputs {
  /** A node that is rebuilt is drained by its `KubeadmMember`, and not by this step. */
  isRebuilt: boolean;
  /** Whether an earlier run has taken the machine down, and has not seen it come back. */
  isUnfinished: boolean;
  /** How many machines of the group may be down at once. Only the summary of a preview reads this. */
  atOnce: number;
}

export interface LeaveOutputs {
  /** New each time that the machine leaves. The machine is back once its `RolloutReturn` has the same value. */
  turn: string;
  servingPorts: number[];
  /** Whether no API server answered. A control plane then restarts undrained, since that may be what mends it. */
  wasClusterDown: boolean;
}

export interface ReturnInputs extends StepInputs, LeaveOutputs {
  /** Whether another machine waits for this one. */
  isFollowed: boolean;
  /** Whether the machine did not answer before the rollout either. */
  wasSilent: boolean;
  timeoutSeconds: number;
}

/** What `install` adds to the steps. */
export interface NodeSteps {
  drainSeconds(clusterId: string): number;
  drain(clusterId: string, host: SshHost): Promise<Pick<LeaveOutputs, "wasClusterDown">>;
  /** Waits until the node is Ready, and lets it take pods again. */
  readmit(clusterId: string, host: SshHost): Promise<void>;
}

async function leave(node: NodeSteps, inputs: LeaveInputs, olds?: LeaveOutputs): Promise<LeaveOutputs> {
  const { isDue, connection, clusterId, ports, isRebuilt, isUnfinished } = inputs;
  const outs = { turn: randomUUID(), servingPorts: [], wasClusterDown: false };
  if (!isDue || !connection) return outs;
  const serving = await leavePools(connection, ports, clusterId ? node.drainSeconds(clusterId) : 0);
  const servingPorts = [...new Set([...serving, ...((isUnfinished && olds?.servingPorts) || [])])];
  return {
    ...outs,
    servingPorts,
    ...(clusterId && !isRebuilt && (await node.drain(clusterId, connection.host))),
  };
}

async function awaitReturn(node: NodeSteps, inputs: ReturnInputs): Promise<void> {
  const { connection, clusterId, isFollowed, wasSilent, servingPorts, timeoutSeconds } = inputs;
  if (!connection) return isFollowed ? sleep(inputs.pauseSeconds * 1000) : undefined;
  if (wasSilent && !isFollowed && !clusterId) return;

  function requireBack(reason: string | undefined, advice = "") {
    if (reason === undefined) return;
    throw new Error(
      `${connection?.host.name} is not back after ${timeoutSeconds} s: ${reason || "cloud-init has not finished"}\n` +
        `The machines after it were left alone. Once it is back, run \`pulumi up\` again.${advice}`,
    );
  }
  requireBack(await waitUntil(connection, BOOTED, timeoutSeconds));
  if (clusterId && !inputs.wasClusterDown) await node.readmit(clusterId, connection.host);
  await rejoinPools(connection);
  if (!isFollowed) return;
  const awaited = servingPorts.filter((port) => inputs.ports.includes(port));
  requireBack(
    await awaitServing(connection, awaited, timeoutSeconds),
    " To go on without a worker, raise its group's maxUnavailable. If the port is no longer needed, remove what leads to it.",
  );
}

/** Takes a machine out of its load balancers' pools, and drains it. */
export const leaveProvider = (node: NodeSteps): Provider<LeaveInputs, LeaveOutputs> => ({
  create: async (inputs) => ({ id: "leave", outs: await leave(node, inputs) }),
  diff: async (_id, _olds, { isDue }) => ({ changes: isDue }),
  update: async (_id, olds, news) => ({ outs: await leave(node, news, olds) }),
});

/** Waits until a machine serves again. The next machine waits for this step. */
export function returnProvider(node: NodeSteps): Provider<ReturnInputs, Pick<LeaveOutputs, "turn">> {
  const perform = (inputs: ReturnInputs) => awaitReturn(node, inputs).then(() => ({ turn: inputs.turn }));
  return {
    create: async (inputs) => ({ id: "return", outs: await perform(inputs) }),
    diff: async (_id, olds, { isDue, turn }) => ({ changes: isDue || turn !== olds.turn }),
    update: async (_id, _olds, news) => ({ outs: await perform(news) }),
  };
}
