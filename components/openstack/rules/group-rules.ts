// The rules about a node group that hold on OpenStack only.
import type { DistributionName } from "../../model/cluster-args";
import { lacksFlavor, type NodeGroupSettings } from "../../model/node-group";
import type { Problem } from "../../validation/problems";

const LONGEST_TAG = 60;

/** Paths start inside the group. */
export function* openStackGroupProblems(
  { distribution }: { distribution: DistributionName },
  name: string,
  group: NodeGroupSettings,
): Iterable<Problem> {
  if (lacksFlavor(group)) {
    yield { path: ["flavor"], fix: "write a flavor's name or id, from `openstack flavor list`" };
  }
  if (group.diskType && !group.diskGiB && distribution !== "constellation") {
    yield { path: ["diskGiB"], fix: "diskType is for a boot volume; write that volume's size" };
  }
  for (const [number, { volumeIds }] of Object.entries(group.adopt)) {
    for (const disk of Object.keys(volumeIds).filter((disk) => !Object.hasOwn(group.dataDisks, disk))) {
      const fix = "the group has no such disk; add it to dataDisks, with the volume's size";
      yield { path: ["adopt", number, "volumeIds", disk], fix, restsOn: [["dataDisks"]] };
    }
  }
  if (group.floatingIps && Object.keys(group.adopt).length > 0) {
    const fix = "an adopted server keeps the floating IP that it has; set this once the group has no `adopt`";
    yield { path: ["floatingIps"], fix };
  }
  const tag = `constellation-node-group-${group.renamedFrom ?? name}`;
  if (distribution === "constellation" && tag.length > LONGEST_TAG) {
    const fix = `the tag ${tag} is over Nova's ${LONGEST_TAG} characters; shorten the group's name`;
    yield { path: [], shownAs: "named too long", fix };
  }
}
