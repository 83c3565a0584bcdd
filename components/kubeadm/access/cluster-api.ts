import { parse } from "yaml";
import { poll } from "../../runtime/poll";
import type { SshHost } from "../../model/ssh";
import { STORED_IN, type StoredKind } from "../configuration-changes";
import { requireMember } from "../scripts/script";
import { shellWord } from "../../model/shell";
import { API_PORT } from "../../model/distributions";
import { type CordonStatus, LEAVING } from "../leaving/cordon";
import { MANAGED, type NodeMarks } from "../labels";
import { failure, type Outcome, runAsRoot } from "./shell";

/** What it takes to run commands on a cluster's control planes. */
export interface ClusterAccess {
  /** A random id that is written on each node, by which the stack tells its own nodes from those of another cluster. */
  clusterId: string;
  controlPlanes: SshHost[];
  privateKey: string;
  timeoutSeconds: number;
}

export interface NodeStatus extends CordonStatus, NodeMarks {
  /** The node's share of the pods' range. Empty until Kubernetes has assigned one. */
  range: string;
  /**
   * The Ready condition: `True`, `False`, or `Unknown` once the kubelet is silent. Empty until the kubelet first
   * reports.
   */
  ready: string;
  /** Whether the Node has the control-plane role label. */
  isControlPlane: boolean;
  message: string;
  /** The kubelet's version, such as `v1.34.3`. */
  version: string;
  /** The id of the boot in which the kubelet has last reported. */
  bootId: string;
  /** Empty unless the Node belongs to a cloud controller. */
  providerId: string;
}

/** Says what is wrong with a node, if anything is. */
type NodeFault = (node: NodeStatus) => string | false;

/** A script, or a function that writes the script anew for each control plane that is tried. */
type Script = string | ((host: SshHost) => string);

const MEMBER_PATIENCE_SECONDS = 60;

const READY = '.status.conditions[?(@.type=="Ready")]';
const NODE_FIELDS = [
  ...[".metadata.name", ".spec.podCIDR", `${READY}.status`, ".metadata.labels", ".spec.unschedulable"],
  ...[`.metadata.annotations.${LEAVING}`, `${READY}.message`, ".status.nodeInfo.kubeletVersion"],
  ...[".status.nodeInfo.bootID", ".spec.taints", `.metadata.annotations.${MANAGED}`],
  ...[".metadata.resourceVersion", ".spec.providerID"],
];
const NODE_LINES = `{range .items[*]}${NODE_FIELDS.map((field) => `{${field}}`).join('{"\\t"}')}{"\\n"}{end}`;

/**
 * A step for one node lists `only` that node. Otherwise a run's work would grow with the square of the number of
 * nodes.
 */
function listNodes(only?: string): string {
  const selector = only ? ` --field-selector ${shellWord(`metadata.name=${only}`)}` : "";
  return `kubectl get nodes${selector} -o jsonpath='${NODE_LINES}'`;
}

function readNodes(printed: string): Map<string, NodeStatus> {
  const nodes = (printed.match(/.+/g) ?? []).map((line) => {
    const [name = "", range = "", ready = "", labels = "", cordon, leaving = "", ...rest] = line.split("\t");
    const [
      message = "",
      version = "",
      bootId = "",
      taints,
      managed = "",
      resourceVersion = "",
      providerId = "",
    ] = rest;
    return {
      ...{ name, range, ready, leaving, message, version, bootId, managed, resourceVersion, providerId },
      isControlPlane: labels.includes('"node-role.kubernetes.io/control-plane"'),
      isCordoned: cordon === "true",
      labels: JSON.parse(labels || "{}") as NodeMarks["labels"],
      taints: JSON.parse(taints || "[]") as NodeMarks["taints"],
    };
  });
  return new Map(nodes.map((node) => [node.name, node]));
}

/** A line for each of the nodes in `names` that is missing or has a fault. */
export function faultsAmong(nodes: Map<string, NodeStatus>, names: string[], faultOf: NodeFault): string[] {
  return names.flatMap((name) => {
    const node = nodes.get(name);
    const reason = node ? faultOf(node) : "Kubernetes does not know it";
    return reason ? [`${name}: ${reason}`] : [];
  });
}

/**
 * Points `kubectl` at the control plane's own API server, as the balancer may still send calls to one that is
 * leaving.
 */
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

  /**
   * Tries one control plane after another until `script` succeeds or the time is up, so the script must be safe to
   * repeat.
   */
  async attempt(script: Script, seconds = this.access.timeoutSeconds): Promise<Outcome> {
    const { clusterId, privateKey } = this.access;
    const reasons = new Map<string, string>();
    const tryEachHost = async (secondsLeft: number) => {
      for (const host of [...this.hosts]) {
        const outcome = await runAsRoot(
          { host, privateKey },
          [requireMember(clusterId), kubectlOn(host), typeof script === "string" ? script : script(host)],
          secondsLeft + 60,
        );
        if (outcome.ok) return outcome;
        reasons.set(host.name, `${host.name}: ${outcome.reason}`);
        this.hosts.push(...this.hosts.splice(0, 1));
      }
      return undefined;
    };
    const success = await poll(tryEachHost, {
      until: (outcome) => outcome !== undefined || this.hosts.length === 0,
      timeoutSeconds: seconds,
      intervalSeconds: 3,
    });
    if (success) return success;
    return { ok: false, reason: [...reasons.values()].join("\n") || "there is no other control plane" };
  }

  /**
   * Like `attempt`, but returns the output, and throws if the script never succeeds. `what` completes "could not …".
   */
  async run(what: string, script: Script, seconds?: number): Promise<string> {
    const outcome = await this.attempt(script, seconds);
    if (outcome.ok) return outcome.printed;
    throw failure(`${this.subject}, as no control plane could ${what}`, outcome.reason);
  }

  /** Whether any of the control planes answers over SSH as a node of this cluster, whether or not its API server runs. */
  async hasMember(): Promise<boolean> {
    return (await this.attempt("true", Math.min(this.access.timeoutSeconds, MEMBER_PATIENCE_SECONDS))).ok;
  }

  /** Whether any API server is ready, which needs etcd's quorum. */
  async isUp(): Promise<boolean> {
    const seconds = Math.min(this.access.timeoutSeconds, MEMBER_PATIENCE_SECONDS);
    return (await this.attempt("kubectl get --raw /readyz --request-timeout 20s", seconds)).ok;
  }

  async nodes(only?: string): Promise<Map<string, NodeStatus>> {
    return readNodes(await this.run("list the nodes", listNodes(only)));
  }

  /** Like `nodes`, but asks each control plane only once, and returns nothing if none answers. */
  async tryNodes(only?: string): Promise<Map<string, NodeStatus> | undefined> {
    const outcome = await this.attempt(`${listNodes(only)} --request-timeout 20s`, 0);
    return outcome.ok ? readNodes(outcome.printed) : undefined;
  }

  /** Waits until each of the nodes exists and has no fault, and returns their status. */
  async awaitNodes(names: string[], faultOf: NodeFault, advice?: string): Promise<NodeStatus[]> {
    const { timeoutSeconds } = this.access;
    const nodes = await poll(() => this.nodes(names.length === 1 ? names[0] : undefined), {
      until: (nodes) => faultsAmong(nodes, names, faultOf).length === 0,
      timeoutSeconds,
      intervalSeconds: 5,
    });
    const reasons = faultsAmong(nodes, names, faultOf);
    if (reasons.length === 0) return names.flatMap((name) => nodes.get(name) ?? []);
    throw failure(`${this.subject} after ${timeoutSeconds} s`, reasons.join("\n"), advice);
  }

  /**
   * Patches a Node as `patchFor` says, reading the Node anew for each try. A Node that is missing is passed over. So is
   * a cluster that does not answer, unless the patch `isRequired` because no later run would make up for it.
   */
  async patchNode(
    name: string,
    patchFor: (node: NodeStatus) => object | undefined,
    { isRequired = false } = {},
  ): Promise<void> {
    const tryOnce = async (): Promise<Outcome> => {
      const node = (await (isRequired ? this.nodes(name) : this.tryNodes(name)))?.get(name);
      const patch = node && patchFor(node);
      if (!patch) return { ok: true, printed: "" };
      return this.attempt(
        `kubectl patch node ${name} --type merge --patch ${shellWord(JSON.stringify(patch))}`,
        0,
      );
    };
    const outcome = await poll(tryOnce, {
      until: ({ ok }) => ok,
      timeoutSeconds: Math.min(this.access.timeoutSeconds, MEMBER_PATIENCE_SECONDS),
      intervalSeconds: 1,
    });
    if (!outcome.ok) throw failure(this.subject, outcome.reason);
  }

  /** One of kubeadm's configurations, as the cluster stores it. Nothing if it has none, as without kube-proxy. */
  async stored(kind: StoredKind): Promise<unknown> {
    const [name, key] = STORED_IN[kind];
    const field = shellWord(`jsonpath={.data.${key.replaceAll(".", "\\.")}}`);
    const script = `kubectl -n kube-system get configmap ${name} --ignore-not-found -o ${field}`;
    return parse(await this.run(`show its ${kind}`, script), { version: "1.1" });
  }

  /** The version that `kubeadm init` or the last `kubeadm upgrade apply` has stored. */
  async storedVersion(): Promise<string> {
    const stored = (await this.stored("ClusterConfiguration")) as { kubernetesVersion?: string } | null;
    if (stored?.kubernetesVersion) return stored.kubernetesVersion.replace(/^v/, "");
    throw new Error(`${this.subject}: the ConfigMap kubeadm-config in kube-system names no version.`);
  }
}
