// Puts a cluster back to a snapshot of etcd.
import { randomUUID } from "node:crypto";
import { dirname } from "node:path/posix";
import pLimit from "p-limit";
import { runOverSsh } from "../../runtime/ssh";
import { ClusterApi } from "../access/cluster-api";
import { awaitControlPlane } from "../access/etcd";
import { NodeMachine } from "../access/node-machine";
import { failure, runAsRoot } from "../access/shell";
import { LOGINS_AT_ONCE } from "../../runtime/ssh";
import { minorOf } from "../plan";
import { renderInitOnData } from "../scripts/configuration";
import { type JoinState, joinState, kubeadm, requireNoCluster } from "../scripts/node-scripts";
import { put, requireMember, SUPERSEDED } from "../scripts/script";
import type { JoinInputs } from "../steps/join-provider";
import * as scripts from "./scripts";
import { readSnapshot } from "./snapshot-file";

/** A node as the stack's state has it. */
export interface StoredNode extends JoinInputs {
  /** The id of the node's `KubeadmMember`, if the machine that this member joined with is no longer in the state. */
  lostMemberId?: string;
}

/** Far more than etcd can write, so that each restore starts above every revision that anybody has seen. */
const REVISIONS_PER_MILLISECOND = 100;

interface ControlPlane {
  inputs: StoredNode;
  machine: NodeMachine;
  state: JoinState;
}

async function requireFitting(file: string, { clusterId, plan }: StoredNode): Promise<void> {
  const version = await readSnapshot(file, clusterId);
  if (!version)
    throw new Error(
      `${file} is a snapshot of another cluster, or is older than this cluster's first backup.`,
    );
  if (minorOf(version) === minorOf(plan.version)) return;
  throw new Error(`${file} is a snapshot of Kubernetes ${version}, and the cluster runs ${plan.version}.`);
}

/** Gives nothing for a control plane whose machine is gone. One that is only silent could come back with its old data. */
async function inspect(inputs: StoredNode): Promise<ControlPlane[]> {
  const outcome = await runAsRoot(inputs, [joinState(inputs.clusterId)], inputs.timeoutSeconds);
  if (outcome.ok) return [{ inputs, machine: new NodeMachine(inputs), state: outcome.printed as JoinState }];
  if (inputs.lostMemberId) return [];
  throw failure(
    `${inputs.host.name} does not answer`,
    outcome.reason,
    "Start its machine. If the machine is beyond repair, delete it with its boot disk, and run `pulumi up` before you restore.",
  );
}

export class Restoration {
  private constructor(
    private readonly file: string,
    private readonly nodes: StoredNode[],
    /** The control planes that get the snapshot. The others join these afterwards. */
    private readonly seeds: [ControlPlane, ...ControlPlane[]],
  ) {}

  /** Checks the file and the control planes, and changes nothing. */
  static async plan(file: string, nodes: StoredNode[]): Promise<Restoration> {
    const controlPlanes = nodes.filter(({ isControlPlane }) => isControlPlane);
    for (const inputs of controlPlanes.slice(0, 1)) await requireFitting(file, inputs);
    const found = (await Promise.all(controlPlanes.map(inspect))).flat();
    const members = found.filter(({ state }) => state === "member");
    const [first, ...others] =
      members.length > 0 ? members : found.filter(({ state }) => state !== "foreign").slice(0, 1);
    if (first) return new Restoration(file, nodes, [first, ...others]);
    throw new Error(
      "No control plane has a machine. Run `pulumi up`, which makes one and then stops, and restore again.",
    );
  }

  get controlPlaneNames(): string[] {
    return this.seeds.map(({ machine }) => machine.node.name);
  }

  /** Each step may be repeated, so a restoration that was interrupted is finished by running another. */
  async run(): Promise<void> {
    const fresh = { token: randomUUID(), revision: Date.now() * REVISIONS_PER_MILLISECOND };
    // Whatever can fail for lack of a program or of space comes first, while the cluster still runs.
    for (const seed of this.seeds) await this.unpack(seed, fresh);
    console.log("Stopping the control plane");
    await this.onSeeds("be stopped", ({ machine }) => scripts.stopForRestore(machine.node));
    await this.onSeeds("take the restored data", ({ inputs }) => scripts.exchangeData(inputs.plan));
    console.log("Starting the control plane");
    await Promise.all(this.seeds.map((seed) => this.start(seed)));
    for (const { inputs } of this.seeds) await awaitControlPlane(inputs);
    await this.catchUp();
    await this.restartKubelets();
  }

  private async onSeeds(what: string, script: (seed: ControlPlane) => string): Promise<void> {
    await Promise.all(this.seeds.map((seed) => seed.machine.step(what, [script(seed)])));
  }

  private async unpack({ inputs, machine, state }: ControlPlane, fresh: scripts.FreshStart): Promise<void> {
    const { node } = machine;
    console.log(`${node.name}: unpacking the snapshot`);
    if (state !== "member") await machine.prepare(await machine.joinState());
    const receive = `sudo sh -ec 'umask 077; mkdir -p ${dirname(scripts.UPLOADED)}; cat >${scripts.UPLOADED}'`;
    const { status, stderr } = await runOverSsh(inputs, receive, { inputFile: this.file, timeoutSeconds: 0 });
    if (status !== 0) throw failure(`${node.name} could not receive the snapshot`, stderr.trim());
    const members = this.seeds.map(({ machine }) => machine.node);
    await machine.step("unpack the snapshot", [scripts.unpackSnapshot(inputs.plan, node, members, fresh)]);
  }

  private async start({ inputs, machine, state }: ControlPlane): Promise<void> {
    const { plan, lostMemberId } = inputs;
    if (state === "member") return void (await machine.step("be started", [scripts.START_AFTER_RESTORE]));
    await machine.runKubeadm("start the cluster", [
      requireNoCluster(plan),
      ...(lostMemberId ? [put(SUPERSEDED, `${lostMemberId}\n`)] : []),
      kubeadm("init", renderInitOnData(plan, machine.node), inputs),
    ]);
  }

  /** The snapshot may be of an earlier patch version, and may know nodes that have since been removed or lost. */
  private async catchUp(): Promise<void> {
    const controlPlanes = this.seeds.map(({ inputs }) => inputs.host);
    const api = new ClusterApi(
      { ...this.seeds[0].inputs, controlPlanes },
      "The restored cluster is not up to date",
    );
    await api.run("record its version", scripts.recordVersion(this.seeds[0].inputs.plan));
    const workers = this.nodes.filter(({ isControlPlane }) => !isControlPlane).map(({ host }) => host.name);
    const present = new Set([...this.controlPlaneNames, ...workers]);
    const absent = [...(await api.nodes()).keys()].filter((name) => !present.has(name));
    if (absent.length > 0)
      await api.run("delete Nodes", `kubectl delete node ${absent.join(" ")} --ignore-not-found`);
  }

  /** A kubelet forgets what it knew only when it starts, and one that is younger than the snapshot registers then. */
  private async restartKubelets(): Promise<void> {
    console.log("Restarting the kubelets");
    const limit = pLimit(LOGINS_AT_ONCE);
    const restart = async (node: StoredNode) => {
      const script = [requireMember(node.clusterId), "systemctl restart kubelet"];
      const outcome = await runAsRoot(node, script, node.timeoutSeconds);
      if (!outcome.ok)
        console.warn(`warning: the kubelet of ${node.host.name} was not restarted: ${outcome.reason}`);
    };
    const running = this.nodes.filter(
      ({ isControlPlane, host }) => !isControlPlane || this.controlPlaneNames.includes(host.name),
    );
    await Promise.all(running.map((node) => limit(restart, node)));
  }
}
