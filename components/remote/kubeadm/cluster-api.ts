import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";
import type { SshHost } from "../../handoff/ssh";
import { requireMember } from "../../render/kubeadm/script";
import { API_PORT } from "../../spec/distributions";
import { failure, type Outcome, runAsRoot } from "./shell";

/** The way into a cluster. */
export interface ClusterAccess {
  /** Random, and written on each node, so that the stack knows its own. */
  clusterId: string;
  controlPlanes: SshHost[];
  privateKey: string;
  timeoutSeconds: number;
}

export interface NodeStatus {
  name: string;
  /** Its share of the pods' range, or nothing until it has one. */
  range: string;
  ready: boolean;
  message: string;
}

const READY = '.status.conditions[?(@.type=="Ready")]';
const NODE_FIELDS = [".metadata.name", ".spec.podCIDR", `${READY}.status`, `${READY}.message`];
const NODE_LINES = `{range .items[*]}${NODE_FIELDS.map((field) => `{${field}}`).join('{"\\t"}')}{"\\n"}{end}`;

/** Asks the control plane's own API server, as the balancer may still trust one that is going. */
function kubectlOn({ address }: SshHost): string {
  const options = `--kubeconfig /etc/kubernetes/admin.conf --server https://${address}:${API_PORT}`;
  return `kubectl() { command kubectl ${options} --request-timeout 60s "$@"; }`;
}

/** Runs commands on whichever control plane works, as any one may be down or leaving. */
export class ClusterApi {
  private readonly hosts: SshHost[];

  /** `subject` starts each error. `except` is a control plane that must not be asked. */
  constructor(
    private readonly access: ClusterAccess,
    readonly subject: string,
    except?: string,
  ) {
    this.hosts = access.controlPlanes.filter(({ name }) => name !== except);
  }

  /** Tries one control plane after another, until `script` succeeds or the time is up. It may run many times. */
  async attempt(script: string, seconds = this.access.timeoutSeconds): Promise<Outcome> {
    const { clusterId, privateKey } = this.access;
    const deadline = Date.now() + seconds * 1000;
    const obstacles = new Map<string, string>();
    while (this.hosts.length > 0) {
      for (const host of [...this.hosts]) {
        const limit = Math.max(Math.ceil((deadline - Date.now()) / 1000), 0) + 60;
        const outcome = await runAsRoot(
          { host, privateKey },
          [requireMember(clusterId), kubectlOn(host), script],
          limit,
        );
        if (outcome.ok) return outcome;
        obstacles.set(host.name, `${host.name}: ${outcome.obstacle}`);
        this.hosts.push(...this.hosts.splice(0, 1));
      }
      if (Date.now() >= deadline) break;
      await sleep(3000);
    }
    return { ok: false, obstacle: [...obstacles.values()].join("\n") || "there is no other control plane" };
  }

  /** The same, but gives what it printed, and throws if it never succeeds. `what` completes "could not …". */
  async run(what: string, script: string): Promise<string> {
    const outcome = await this.attempt(script);
    if (outcome.ok) return outcome.printed;
    throw failure(`${this.subject}, as no control plane could ${what}`, outcome.obstacle);
  }

  /** Waits until each of the nodes is there and `lacks` nothing, and gives their status. */
  async awaitNodes(names: string[], lacks: (node: NodeStatus) => string | false): Promise<NodeStatus[]> {
    const { timeoutSeconds } = this.access;
    const deadline = Date.now() + timeoutSeconds * 1000;
    for (;;) {
      const nodes = await this.nodes();
      const obstacles = names.flatMap((name) => {
        const node = nodes.get(name);
        const obstacle = node ? lacks(node) : "Kubernetes does not know it";
        return obstacle ? [`${name}: ${obstacle}`] : [];
      });
      if (obstacles.length === 0) return names.flatMap((name) => nodes.get(name) ?? []);
      if (Date.now() >= deadline) {
        throw failure(`${this.subject} after ${timeoutSeconds} s`, obstacles.join("\n"));
      }
      await sleep(5000);
    }
  }

  /** A node of another version than the cluster's might join, and then fail in ways that are hard to trace. */
  async requireVersion(version: string): Promise<void> {
    const script =
      "kubectl -n kube-system get configmap kubeadm-config -o jsonpath='{.data.ClusterConfiguration}'";
    const stored = parse(await this.run("tell its version", script)) as { kubernetesVersion: string };
    const actual = stored.kubernetesVersion.replace(/^v/, "");
    if (actual === version) return;
    throw new Error(
      `${this.subject}: the cluster runs ${actual}, and the settings say ${version}. Finish \`kubeadm upgrade\`, ` +
        `or write \`install.upgradedTo: ${actual}\`.`,
    );
  }

  private async nodes(): Promise<Map<string, NodeStatus>> {
    const script = `kubectl get nodes -o jsonpath='${NODE_LINES}'`;
    const lines = (await this.run("list the nodes", script)).split("\n").map((line) => line.split("\t"));
    return new Map(
      lines.map(([name = "", range = "", status, message = ""]) => [
        name,
        { name, range, ready: status === "True", message },
      ]),
    );
  }
}
