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

export function* poolFindings(preview: Preview, settings: SettingChange[]): Iterable<Finding> {
  yield* mountFindings(preview);
  yield* taintFindings(settings, preview.after.all("KubeadmJoin").length > 0);
}
