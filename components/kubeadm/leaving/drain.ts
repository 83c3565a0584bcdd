// Drains a node without `kubectl drain`. That command evicts by name, so if it outlived its SSH connection, it could
// evict a pod's successor on another node. Here each eviction names the pod's UID, and no retry runs on a control
// plane.
import { poll } from "../../runtime/poll";
import {
  belongsToNode,
  claimsOf,
  type VolumeClaim,
  isEnding,
  type Pod,
  titleOf,
  type VolumeAttachment,
  volumesToDetach,
} from "./drain-losses";
import { evict } from "../scripts/eviction";
import type { ClusterApi } from "../access/cluster-api";

const PAUSE_SECONDS = 2;

interface NodeObject {
  status: { conditions?: { type: string; status: string }[]; volumesAttached?: { name: string }[] };
}

/**
 * Empties a cordoned node. One deadline covers its pods and volumes, even if the work moves to another control plane.
 */
export class Drain {
  private readonly deadline: number;
  /** The API's latest reason for refusing to evict each pod, by the pod's UID. */
  private readonly refusals = new Map<string, string>();

  constructor(
    private readonly api: ClusterApi,
    private readonly name: string,
    seconds: number,
  ) {
    this.deadline = Date.now() + seconds * 1000;
  }

  /** The pods are listed only once, as a pod that tolerates the cordon may come back however often it is evicted. */
  async podsToEvict(): Promise<Pod[]> {
    return (await this.pods()).filter((pod) => !belongsToNode(pod));
  }

  /** Evicts the pods and waits for their volumes. Gives what is still in the way at the deadline. */
  async run(pods: Pod[]): Promise<string[]> {
    const uids = new Set(pods.map(({ metadata }) => metadata.uid));
    const { reasons } = await poll(() => this.look(uids), {
      until: ({ reasons }) => reasons.length === 0,
      timeoutSeconds: (this.deadline - Date.now()) / 1000,
      intervalSeconds: PAUSE_SECONDS,
      beforePause: ({ waiting }) => this.evict(waiting.filter((pod) => !isEnding(pod))),
    });
    return reasons;
  }

  private async look(uids: Set<string>): Promise<{ waiting: Pod[]; reasons: string[] }> {
    const [node] = await this.list<NodeObject>("nodes", `--field-selector metadata.name=${this.name}`);
    const ready = node?.status.conditions?.find(({ type }) => type === "Ready")?.status ?? "Unknown";
    // No kubelet will ever say that a dead node's pods have ended, or unmount their volumes.
    const isDead = ready === "Unknown";
    const pods = await this.pods();
    const waiting = pods.filter((pod) => uids.has(pod.metadata.uid) && !(isDead && isEnding(pod)));
    if (waiting.length > 0 || isDead) return { waiting, reasons: waiting.map((pod) => this.explain(pod)) };

    const attachments = await this.list<VolumeAttachment>("volumeattachments");
    const hasClaims = pods.some((pod) => claimsOf(pod).length > 0);
    const volumes = {
      attachments: attachments.filter(({ spec }) => spec.nodeName === this.name),
      attached: node?.status.volumesAttached?.map(({ name }) => name) ?? [],
      claims: hasClaims ? await this.list<VolumeClaim>("persistentvolumeclaims", "--all-namespaces") : [],
    };
    const reasons = volumesToDetach(volumes, pods).map((name) => `the volume ${name} is still attached`);
    return { waiting, reasons };
  }

  private explain(pod: Pod): string {
    const why = isEnding(pod) ? "it has not ended yet" : this.refusals.get(pod.metadata.uid);
    return `${titleOf(pod)}: ${why ?? "the time was up before its eviction"}`;
  }

  private async evict(pods: Pod[]): Promise<void> {
    if (pods.length === 0) return;
    const script = () => evict(pods, this.secondsLeft());
    const printed = await this.api.run("evict its pods", script, this.secondsLeft());
    for (const [, uid = "", refusal = ""] of printed.matchAll(/^(\S+) (.+)$/gm)) {
      this.refusals.set(uid, refusal);
    }
  }

  private pods(): Promise<Pod[]> {
    return this.list("pods", `--all-namespaces --field-selector spec.nodeName=${this.name}`);
  }

  private async list<Item>(kind: string, options = ""): Promise<Item[]> {
    const script = `kubectl get --output json ${kind} ${options}`;
    const printed = await this.api.run(`list the ${kind}`, script, this.secondsLeft());
    return (JSON.parse(printed) as { items: Item[] }).items;
  }

  private secondsLeft(): number {
    return Math.max(Math.ceil((this.deadline - Date.now()) / 1000), 0);
  }
}
