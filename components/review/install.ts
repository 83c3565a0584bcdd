// Findings about `install`: which nodes join and leave, what a drain may lose, and whether every node is Ready.
import type { Change, Preview } from "./preview";
import type { MachineChange } from "./machines";
import { type Stack, textOf } from "./stack";
import type { Finding } from "./finding";
import { named, ours, say } from "./words";

const CONSENTS = {
  discardEmptyDirs: "A drain may delete pods' emptyDir data",
  discardUnmanagedPods: "A drain may delete pods that nothing starts again",
};

const valuesOf = (stack: Stack, key: string) =>
  stack.all("KubeadmRoster").flatMap(({ inputs }) => inputs[key]);

/** While the nodes stay the same, `KubeadmReady` is updated only if one of them is not known to be Ready. */
function suspectsUnreadyNode({ action, resource, keys }: Change): boolean {
  const hasOtherCause = keys.includes("incarnations") || keys.includes("hasPodNetwork");
  return resource.kind === "KubeadmReady" && action === "update" && !hasOtherCause;
}

const MOVES = {
  create: ["joins the cluster", "join the cluster"],
  delete: ["is drained and leaves the cluster", "are drained and leave the cluster"],
  replace: [
    "is drained, leaves the cluster and joins again",
    "are drained, leave the cluster and join again",
  ],
};

function* nodeFindings({ changes }: Preview, machines: MachineChange[]): Iterable<Finding> {
  const ofKind = (kind: string, action: string) =>
    changes.filter((change) => change.resource.kind === kind && change.action === action);
  if (ofKind("KubeadmInit", "delete").length > 0) {
    const phrase = say`**The stack no longer manages Kubernetes.** The nodes that stay keep running, and no node is drained.`;
    yield { level: "disruptive", phrase };
    return;
  }
  const isNew = ofKind("KubeadmInit", "create").length > 0;
  if (isNew) yield { level: "safe", phrase: say`Kubernetes is installed with kubeadm.` };

  // A first preview knows no member's host, so the name is found by the machine, whose own name ends alike.
  const names = new Map(
    machines.map(({ name, resource, place }) => [`${place?.group}-${resource.name.split("-").at(-1)}`, name]),
  );
  const nameOf = ({ resource, old = resource }: Change) => {
    const known = [resource, old]
      .map(({ inputs }) => textOf((inputs.host as { name?: string })?.name))
      .find(Boolean);
    const words = resource.name.split("-");
    return known ?? words.map((_, i) => names.get(words.slice(i).join("-"))).find(Boolean) ?? resource.name;
  };
  for (const [action, [one = "", many = ""]] of Object.entries(MOVES)) {
    const nodes = ofKind("KubeadmMember", action).map(nameOf);
    const phrase = say`${named(nodes)} ${ours(nodes.length === 1 ? one : many)}.`;
    if (nodes.length > 0) yield { level: action === "create" ? "safe" : "disruptive", phrase };
  }

  if (["create", "update", "replace"].some((action) => ofKind("KubeadmManifests", action).length > 0)) {
    const phrase = say`${"install.manifests"} are applied, and this summary can't judge what they do.`;
    yield { level: "disruptive", phrase };
  }
  if (ofKind("KubeadmManifests", "delete").length > 0) {
    yield { level: "safe", phrase: say`What ${"install.manifests"} have made stays in the cluster.` };
  }
}

function* upkeepFindings({ changes }: Preview): Iterable<Finding> {
  for (const { action, resource, old } of changes) {
    const { controlPlanes = [], members = [], backups } = resource.inputs;
    if (resource.kind === "KubeadmCertificates" && action === "update") {
      const how =
        (controlPlanes as unknown[]).length < 3 ? "so the API is away for a moment" : "one at a time";
      const phrase = say`**The certificates of Kubernetes are renewed.** The control planes restart their programs, ${ours(how)}.`;
      yield { level: "disruptive", phrase };
    }
    if (resource.kind === "KubeadmCertificates" && action === "create" && (members as unknown[]).length > 0) {
      const phrase = say`If a certificate of Kubernetes ends within 90 days, its control plane renews it and restarts its programs.`;
      yield { level: "disruptive", phrase };
    }
    if (resource.kind !== "KubeadmTimers" || !["create", "update"].includes(action)) continue;
    const isOff = (settings: unknown) => (settings as { keep?: number } | undefined)?.keep === 0;
    if (isOff(backups) && !isOff(old?.inputs.backups))
      yield { level: "disruptive", phrase: say`**etcd is not backed up:** ${"install.backups.keep"} is 0.` };
    else
      yield {
        level: "safe",
        phrase: say`The control planes' timers for snapshots and certificates are set up.`,
      };
  }
}

export function* installFindings(preview: Preview, machines: MachineChange[]): Iterable<Finding> {
  const { before, after, changes } = preview;
  yield* nodeFindings(preview, machines);
  yield* upkeepFindings(preview);
  if (changes.some(suspectsUnreadyNode)) {
    const phrase = say`**A node is not Ready, or the preview could not ask.** The update fails unless every node is.`;
    yield { level: "safe", phrase };
  }

  for (const [key, what] of Object.entries(CONSENTS)) {
    // A value that is unknown or secret is text here, and may well be true.
    const [was, is] = [before, after].map((stack) => valuesOf(stack, key).some(Boolean));
    if (is && !was)
      yield { level: "disruptive", phrase: say`**${ours(what)}:** ${`install.${key}`} is set.` };
    if (was && !is) yield { level: "safe", phrase: say`${`install.${key}`} is no longer set.` };
  }

  const [olds = [], news = []] = [before, after].map((stack) =>
    valuesOf(stack, "forceLeave").filter((name) => typeof name === "string"),
  );
  const added = news.filter((name) => !olds.includes(name));
  const removed = olds.filter((name) => !news.includes(name));
  const setting = "install.forceLeave";
  if (added.length > 0) {
    const phrase = say`**A node may go without a full drain:** ${setting} now has ${named(added)}.`;
    yield { level: "disruptive", phrase };
  }
  if (removed.length > 0) yield { level: "safe", phrase: say`${setting} no longer has ${named(removed)}.` };
}
