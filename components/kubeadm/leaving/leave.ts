// How a node leaves its cluster. An error here keeps the node's machine, because Pulumi deletes that only after this
// step.
import { noSurvivor, soleControlPlane } from "./quorum";
import { type NodePlan } from "../plan";
import { TAKE_LOCK, joinState, WITHDRAW } from "../scripts/node-scripts";
import { SUPERSEDED } from "../scripts/script";
import { shellWord } from "../../model/shell";
import type { SshHost } from "../../model/ssh";
import { ClusterApi } from "../access/cluster-api";
import { Evacuation } from "./evacuation";
import { Etcd } from "../access/etcd";
import type { RosterInputs } from "../steps/roster-provider";
import { runAsRoot } from "../access/shell";

/** Takes the node out of etcd and Kubernetes. */
export async function removeNode(api: ClusterApi, node: NodePlan): Promise<void> {
  if (node.isControlPlane) await new Etcd(api).remove(node);
  await api.run("delete its Node", `kubectl delete node ${node.name} --ignore-not-found --timeout 60s`);
}

export const machineStays = (name: string) => `${name} can't leave, and its machine stays`;

export class Departure {
  private readonly node: NodePlan;
  private readonly api: ClusterApi;
  private readonly evacuation: Evacuation;

  constructor(
    private readonly host: SshHost,
    isControlPlane: boolean,
    private readonly roster: RosterInputs,
  ) {
    this.node = { name: host.name, address: host.address, isControlPlane };
    this.api = new ClusterApi(roster, machineStays(host.name), host.name);
    this.evacuation = new Evacuation(this.api, host, roster);
  }

  /** `memberId` is the id of the `KubeadmMember` that is being deleted. */
  async run(memberId: string): Promise<void> {
    const { node, api } = this;
    const found = await this.inspect(memberId);
    if (found === "superseded") return;
    const answers = found === "member" || found === "unfinished";
    if (node.isControlPlane && found === "new" && !(await api.hasMember()))
      throw new Error(`${noSurvivor(node.name)}.`);
    if (this.roster.controlPlanes.every(({ name }) => name === node.name)) {
      throw new Error(soleControlPlane(node.name));
    }

    await this.requireSpareVote();
    console.log(`${node.name}: leaving the cluster${answers ? "" : ", though it does not answer as a node"}`);
    // Another control plane may fail during the drain.
    await this.evacuation.run(() => this.requireSpareVote());
    if (answers) await this.onMachine("its kubelet could not be stopped", [WITHDRAW]);
    await removeNode(api, node);
  }

  /**
   * The machine's join state, or `superseded` if a restore has put another machine in this member's place. It first waits
   * for any join that an interrupted run has left going, as that join may still give the machine a vote in etcd.
   */
  private inspect(memberId: string): Promise<string | undefined> {
    return this.onMachine("it could not be inspected", [
      TAKE_LOCK,
      `! grep -qsxF ${shellWord(memberId)} ${SUPERSEDED} || { echo superseded; exit; }`,
      joinState(this.roster.clusterId),
    ]);
  }

  private async requireSpareVote(): Promise<void> {
    const { node, api, roster } = this;
    const returns = roster.controlPlanes.some(({ name }) => name === node.name);
    if (node.isControlPlane) await new Etcd(api).requireSpare(node, returns);
  }

  /** Gives what the script printed, or nothing if the machine is dead. */
  private async onMachine(what: string, script: string[]): Promise<string | undefined> {
    const { privateKey, timeoutSeconds } = this.roster;
    const outcome = await runAsRoot({ host: this.host, privateKey }, script, timeoutSeconds);
    if (outcome.ok) return outcome.printed;
    if (!outcome.isUnreachable) this.evacuation.stop(what, outcome.reason);
    return undefined;
  }
}
