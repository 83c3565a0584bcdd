// What `install` adds to a rollout: a node is drained before it restarts, and is Ready before the next one goes.
import type { NodeSteps } from "../../machines/rollout/step-providers";
import { ClusterApi } from "../access/cluster-api";
import { failure, runAsRoot } from "../access/shell";
import { Evacuation } from "../leaving/evacuation";
import { readmit } from "../leaving/readmission";
import { reconnect } from "./bridge-provider";
import { currentRoster, type RosterInputs } from "./roster-provider";

function rosterOf(clusterId: string): RosterInputs {
  const roster = currentRoster(clusterId);
  if (roster) return roster;
  throw new Error(
    "This run lacks the cluster's settings, by which a node is drained. Add `--target '**:KubeadmRoster::*'`.",
  );
}

export const nodeSteps: NodeSteps = {
  drainSeconds: (clusterId) => rosterOf(clusterId).drainSeconds,

  async drain(clusterId, host) {
    const roster = rosterOf(clusterId);
    const api = new ClusterApi(roster, `${host.name} is not restarted`);
    const isControlPlane = roster.controlPlanes.some(({ name }) => name === host.name);
    const wasClusterDown = isControlPlane && !(await api.isUp());
    if (wasClusterDown)
      console.warn(`warning: ${host.name} restarts without a drain, as no API server answers.`);
    else await new Evacuation(api, host, roster).runUnlessAlone();
    return { wasClusterDown };
  },

  async readmit(clusterId, host) {
    const roster = rosterOf(clusterId);
    const { privateKey, timeoutSeconds, bridge, hasPodNetwork } = roster;
    const api = new ClusterApi(roster, `${host.name} is not back`);
    if (bridge) await reconnect(api, { ...roster, ...bridge }, host);
    const boot = await runAsRoot(
      { host, privateKey },
      ["cat /proc/sys/kernel/random/boot_id"],
      timeoutSeconds,
    );
    if (!boot.ok) throw failure(api.subject, boot.reason);
    await readmit(
      api,
      host.name,
      hasPodNetwork,
      ({ bootId }) => bootId !== boot.printed && "it has not reported since its boot",
    );
  },
};
