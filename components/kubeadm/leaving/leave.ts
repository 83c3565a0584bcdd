// How a node leaves its cluster. An error here keeps the node's machine, because Pulumi deletes that only after this
// step.
import { soleControlPlane } from "./quorum";
import { lossesOf } from "./drain-losses";
import { type NodePlan } from "../plan";
import { TAKE_LOCK, joinState, WITHDRAW } from "../scripts/node-scripts";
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

  async run(): Promise<void> {
    const { node, api } = this;
    if (this.roster.controlPlanes.every(({ name }) => name === node.name)) {
      throw new Error(soleControlPlane(node.name));
    }

    const answers = await this.answersAsNode();
    await this.requireSpareVote();
    console.log(`${node.name}: leaving the cluster${answers ? "" : ", though it does not answer as a node"}`);
    await this.empty();
    if (answers) await this.onMachine("its kubelet could not be stopped", [WITHDRAW]);
    await removeNode(api, node);
  }

  /**
   * Whether the machine says that it is a node. It first waits for any join that an interrupted run has left going,
   * as that join may still give the machine a vote in etcd.
   */
  private async answersAsNode(): Promise<boolean> {
    const found = await this.onMachine("it could not be inspected", [
      TAKE_LOCK,
      joinState(this.roster.clusterId),
    ]);
    return found === "member" || found === "unfinished";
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
