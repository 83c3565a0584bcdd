// The order of an upgrade. Every step can be repeated, so a run that is killed is simply run again.
import { awaitServing, leavePools, rejoinPools } from "../../machines/rollout/pools";
import { groupBy } from "../../model/group-by";
import { mostUnavailable } from "../../model/node-group";
import { ClusterApi, type NodeStatus } from "../access/cluster-api";
import { awaitControlPlane } from "../access/etcd";
import { runStep } from "../access/node-machine";
import { failure } from "../access/shell";
import type { DrainSettings } from "../leaving/drain-losses";
import { Evacuation } from "../leaving/evacuation";
import { readmit } from "../leaving/readmission";
import { type HandOver, STAYS_IN_POOL } from "./api-hand-over";
import type { NodeProgress, UpgradeTarget } from "./progress";
import { snapshotBefore, upgradeKubelet, upgradeWithKubeadm } from "./scripts";
import { isOlder, kubeletVersionOf } from "./versions";

/** Works on `atOnce` nodes at a time. After a failure no further node begins, and those under way finish. */
async function inLanes(nodes: NodeProgress[], atOnce: number, work: (node: NodeProgress) => Promise<void>) {
  const queue = [...nodes];
  const errors: unknown[] = [];
  async function lane() {
    for (let node = queue.shift(); node && errors.length === 0; node = queue.shift()) {
      await work(node).catch((error: unknown) => errors.push(error));
    }
  }
  await Promise.all(Array.from({ length: atOnce }, lane));
  if (errors.length > 0) throw errors[0];
}

export class Upgrade {
  constructor(
    private readonly target: UpgradeTarget & DrainSettings,
    private readonly nodes: NodeProgress[],
  ) {}

  /** No kubelet may be newer than any API server, so all control planes' programs go before the first kubelet. */
  async run(): Promise<void> {
    const { clusterId, from, version } = this.target;
    const controlPlanes = this.nodes.filter(({ isControlPlane }) => isControlPlane);
    const isUntouched = controlPlanes.every(({ facts }) => !isOlder(from, facts.upgradedTo ?? ""));
    for (const node of isUntouched ? controlPlanes : []) {
      await this.step(node, "save a snapshot of etcd", snapshotBefore(version, { clusterId, version: from }));
    }
    for (const node of this.behind(controlPlanes)) {
      console.log(`${node.host.name}: upgrading its control plane to ${version}`);
      const verb = node === controlPlanes[0] ? "apply" : "node";
      await this.step(node, "be upgraded", upgradeWithKubeadm(this.target, verb, this.handOverOf(node)));
      await awaitControlPlane({ ...this.target, host: node.host });
    }

    await this.upgradeKubelets(controlPlanes, 1);
    const workers = this.nodes.filter(({ isControlPlane }) => !isControlPlane);
    for (const group of groupBy(workers, ({ group }) => group).values()) {
      await this.upgradeKubelets(group, mostUnavailable(group[0]?.maxUnavailable ?? 1, group.length));
    }
  }

  /**
   * kubeadm upgrades CoreDNS and kube-proxy with the last control plane. That one may have been removed before its turn,
   * so until the kubelets' turn has come, today's last one runs kubeadm in any case.
   */
  private behind(controlPlanes: NodeProgress[]): NodeProgress[] {
    const behind = controlPlanes.filter(({ facts }) => facts.upgradedTo !== this.target.version);
    const haveKubeletsBegun = controlPlanes.some(
      ({ status }) => status && (status.leaving || !this.staleness(status)),
    );
    return behind.length > 0 || haveKubeletsBegun ? behind : controlPlanes.slice(-1);
  }

  /** A node that an earlier run has left cordoned is down already, and so goes first. */
  private upgradeKubelets(nodes: NodeProgress[], atOnce: number): Promise<void> {
    const cordoned = nodes.filter(({ status }) => status?.leaving);
    const others = nodes.filter(({ status }) => status && !status.leaving && this.staleness(status));
    return inLanes([...cordoned, ...others], atOnce, (node) => this.upgradeKubelet(node));
  }

  private async upgradeKubelet(node: NodeProgress): Promise<void> {
    const { target } = this;
    const { host, isControlPlane, ports } = node;
    const machine = { host, privateKey: target.privateKey };
    console.log(`${host.name}: upgrading its kubelet to ${target.version}`);
    if (!isControlPlane) await this.step(node, "be upgraded", upgradeWithKubeadm(target, "node"));

    const api = new ClusterApi(target, `${host.name} is not upgraded`);
    const servingPorts = await leavePools(machine, ports, target.drainSeconds);
    await new Evacuation(api, host, target).runUnlessAlone();
    await this.step(node, "get its new kubelet", upgradeKubelet(target, this.handOverOf(node)));
    await readmit(api, host.name, target.hasPodNetwork, (status) => this.staleness(status));
    if (isControlPlane) await awaitControlPlane({ ...target, host });
    if (ports.length > 0) await rejoinPools(machine);
    const reason = await awaitServing(machine, servingPorts, target.timeoutSeconds);
    if (reason !== undefined)
      throw failure(`${host.name} is not back after ${target.timeoutSeconds} s`, reason);
  }

  private staleness(status: NodeStatus): string | false {
    return (
      isOlder(kubeletVersionOf(status), this.target.version) && `its kubelet is still at ${status.version}`
    );
  }

  /** Only a control plane that is one of several has anyone to hand the API's clients over to. */
  private handOverOf(node: NodeProgress): HandOver | undefined {
    const hasPeers =
      node.isControlPlane && this.nodes.some((other) => other.isControlPlane && other !== node);
    if (!hasPeers) return undefined;
    const nodes = this.nodes.map(({ host }) => host.address);
    return { address: node.host.address, nodes, hasBalancer: this.target.hasBalancer };
  }

  private async step({ host }: NodeProgress, what: string, script: string): Promise<void> {
    const printed = await runStep({ ...this.target, host }, what, [script]);
    if (printed.includes(STAYS_IN_POOL))
      console.warn(
        `warning: ${host.name} stayed in the API's pool during its upgrade, as its iptables is missing or fails.`,
      );
  }
}
