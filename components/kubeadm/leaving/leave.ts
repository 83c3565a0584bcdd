// How a node leaves its cluster. An error here keeps the node's machine, because Pulumi deletes that only after this
// step.
import { noSurvivor, soleControlPlane } from "./quorum";
import { lossesOf } from "./drain-losses";
import { type NodePlan } from "../plan";
import { TAKE_LOCK, joinState, WITHDRAW } from "../scripts/node-scripts";
import { SUPERSEDED } from "../scripts/script";
import { shellWord } from "../../model/shell";
import type { SshHost } from "../../model/ssh";
import { ClusterApi } from "../access/cluster-api";
import { cordon, undoCordon } from "./cordon";
import { Drain } from "./drain";
import { Etcd } from "../access/etcd";
import type { RosterInputs } from "../steps/roster-provider";
import { failure, runAsRoot } from "../access/shell";

/** Takes the node out of etcd and Kubernetes. */
export async function removeNode(api: ClusterApi, node: NodePlan): Promise<void> {
  if (node.isControlPlane) await new Etcd(api).remove(node);
  await api.run("delete its Node", `kubectl delete node ${node.name} --ignore-not-found --timeout 60s`);
}

export const machineStays = (name: string) => `${name} can't leave, and its machine stays`;

export class Departure {
  private readonly node: NodePlan;
  private readonly api: ClusterApi;
  private readonly isForced: boolean;

  constructor(
    private readonly host: SshHost,
    isControlPlane: boolean,
    private readonly roster: RosterInputs,
  ) {
    this.node = { name: host.name, address: host.address, isControlPlane };
    this.api = new ClusterApi(roster, machineStays(host.name), host.name);
    this.isForced = roster.forceLeave.includes(host.name);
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
    await this.empty();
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

  private async empty(): Promise<void> {
    const { api, node } = this;
    const status = (await api.nodes(node.name)).get(node.name);
    if (!status) return;
    await api.run("cordon it", cordon(status));
    try {
      await this.drain();
      // Another control plane may have failed during the drain.
      await this.requireSpareVote();
    } catch (error) {
      // If undoing the cordon fails too, the next run finds the annotation on the Node and undoes it.
      await api.attempt(undoCordon(status), 0);
      throw error;
    }
  }

  private async drain(): Promise<void> {
    const { api, node, roster } = this;
    const drain = new Drain(api, node.name, roster.drainSeconds);
    const pods = await drain.podsToEvict();
    const losses = lossesOf(pods, roster);
    if (losses.length > 0) this.stop("a drain loses what nothing brings back", losses.join("\n"));

    const reasons = await drain.run(pods);
    if (reasons.length === 0) return;
    this.stop(
      `it was not drained within ${roster.drainSeconds} s (install.drainSeconds)`,
      reasons.join("\n"),
    );
  }

  /** Gives what the script printed, or nothing if the machine is dead. */
  private async onMachine(what: string, script: string[]): Promise<string | undefined> {
    const { privateKey, timeoutSeconds } = this.roster;
    const outcome = await runAsRoot({ host: this.host, privateKey }, script, timeoutSeconds);
    if (outcome.ok) return outcome.printed;
    if (!outcome.isUnreachable) this.stop(what, outcome.reason);
    return undefined;
  }

  /** Throws, unless the node is in `install.forceLeave`. Then it only warns. */
  private stop(what: string, reason: string): void {
    const { name } = this.node;
    const advice = `Mend that and run \`pulumi up\` again or, to let the node go regardless, write \`install.forceLeave: [${name}]\`.`;
    if (!this.isForced) throw failure(`${this.api.subject}, as ${what}`, reason, advice);
    const forced = failure(`warning: ${name} goes although ${what}`, reason, "It is in install.forceLeave.");
    console.warn(forced.message);
  }
}
