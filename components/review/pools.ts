// What a change does to the pods and files on the nodes, while no machine restarts.
import { mapsIn } from "./access/security-groups";
import { type Finding, finding } from "./finding";
import type { Preview } from "./preview";
import type { SettingChange } from "./settings";
import { type Resource, textOf } from "./stack";
import { listed, named, ours, say } from "./words";

const mountsOf = (step: Resource | undefined) =>
  mapsIn(mapsIn(step?.inputs.devices)[0]?.mounts).map(({ disk, path }) => `${disk} at ${path}`);

const hostOf = ({ inputs, name }: Resource) => textOf(mapsIn(inputs.host)[0]?.name) ?? name;

function* mountFindings({ changes, after }: Preview): Iterable<Finding> {
  const unmounted = changes
    .filter(({ resource }) => resource.kind === "Devices" && resource.inputs.isReachable)
    .filter(({ action, resource, old = resource }) => {
      // A step that goes with its machine unmounts nothing, and devices that are not known yet tell nothing.
      if (action === "delete")
        return mountsOf(old).length > 0 && after.sibling(old, `${old.name}-host-key`, "tls.PrivateKey");
      return (
        typeof resource.inputs.devices === "object" &&
        mountsOf(old).some((mount) => !mountsOf(resource).includes(mount))
      );
    })
    .map(({ resource }) => hostOf(resource));
  if (unmounted.length > 0)
    yield finding(
      "disruptive",
      say`**A data disk is unmounted** on ${named(unmounted)}. Its data stays on the disk.`,
    );
}

function* taintFindings(settings: SettingChange[], isInstalled: boolean): Iterable<Finding> {
  for (const { path, old = [], next = [] } of settings) {
    const [, group, key] = /^nodeGroups\.([^.]+)\.(labels|taints)$/.exec(path) ?? [];
    if (!group) continue;
    if (!isInstalled) {
      yield finding(
        "safe",
        say`The ${ours(`${key}`)} of ${group} change in the hand-offs, and not on running nodes.`,
      );
      continue;
    }
    const evicting = [next]
      .flat()
      .map(String)
      .filter((taint) => taint.endsWith(":NoExecute") && ![old].flat().includes(taint));
    if (key === "taints" && evicting.length > 0)
      yield finding(
        "disruptive",
        say`**Pods are evicted from ${group}** at once, unless they tolerate ${listed(evicting)}.`,
      );
  }
}

function* cloudFindings({ before, after, changes }: Preview): Iterable<Finding> {
  const happens = (kind: string, ...actions: string[]) =>
    changes.some(({ action, resource }) => resource.kind === kind && actions.includes(action));
  const wasRunning = before.all("KubeadmInit").length > 0;
  if (happens("identity.ApplicationCredential", "create"))
    yield finding(
      "safe",
      say`An application credential is made. Whoever reads the cluster's Secrets can use it in the whole project.`,
    );
  if (
    happens("identity.ApplicationCredential", "delete", "replace") &&
    after.all("KubeadmCloudConfig").length === 0
  )
    yield finding(
      "disruptive",
      say`**The cloud controller's credential stops working.** Services get no load balancers and pods no volumes until the cluster has another.`,
    );
  if (happens("KubeadmCloudConfig", "update"))
    yield finding(
      "disruptive",
      say`The Secret ${"cloud-config"} is brought up to date, and the pods that use it restart.`,
    );
  if (happens("KubeadmCloudConfig", "create")) {
    const phrase = say`**A node that joins takes no pods until the cloud controller runs.**`;
    yield wasRunning
      ? finding("disruptive", say`${phrase} Every kubelet restarts, and its pods run on.`)
      : finding("safe", phrase);
  }
}

export function* poolFindings(preview: Preview, settings: SettingChange[]): Iterable<Finding> {
  yield* mountFindings(preview);
  yield* taintFindings(settings, preview.after.all("KubeadmJoin").length > 0);
  yield* cloudFindings(preview);
}
