import { nodeName } from "./nodes";
import { distributions } from "./distributions";
import { LONGEST_LABEL, Refusal } from "../validation/fields";
import { isOutput } from "../validation/inputs";
import { lacksFlavor, type NodeGroupSettings, unknownNodeProblems } from "./node-group";
import type { Problem } from "../validation/problems";
import { isIgnition, readCloudInit, readIgnition } from "./user-data";
import type { DistributionName } from "./cluster-args";
import { addressListProblems } from "./subnet";

interface Cluster {
  /** The cluster's name. Where the real prefix is not known yet, any text of the same length will do. */
  clusterName: string;
  distribution: DistributionName;
}

/**
 * The prefix of the machines' names, for checking their length. Constellation adds a hyphen and eight digits to the
 * cluster's name.
 */
export function prefixOf({ clusterName, distribution }: Cluster): string {
  return distribution === "constellation" ? `${clusterName}-xxxxxxxx` : clusterName;
}

/** The rules for a node group on every backend. Paths start inside the group. */
export function* groupProblems(cluster: Cluster, name: string, group: NodeGroupSettings): Iterable<Problem> {
  const longest = nodeName(prefixOf(cluster), group.renamedFrom ?? name, group.nodes.at(-1) ?? 1);
  if (longest.length > LONGEST_LABEL) {
    const fix =
      `the host name ${longest} has ${longest.length} characters, and ${LONGEST_LABEL} fit; ` +
      "shorten the group's name or clusterName";
    yield { path: [], shownAs: "named too long", fix, restsOn: [["..", "clusterName"]] };
  }
  if (group.renamedFrom === name) {
    yield {
      path: ["renamedFrom"],
      fix: "the group has this name now; write its earlier name, or remove this",
    };
  }
  if (group.unprotectedNodes.length > 0 && group.role !== "control-plane") {
    const fix = "protect covers only this group's data disks; to let one go, name it in discardDisks";
    yield { path: ["unprotectedNodes"], fix, restsOn: [["role"]] };
  }
  if (group.role === "control-plane" && group.maxUnavailable !== 1) {
    const fix = "control planes go one at a time, so that etcd keeps its quorum; remove this";
    yield { path: ["maxUnavailable"], fix, restsOn: [["role"]] };
  }
  yield* unknownNodeProblems(group);
  yield* addressListProblems(group);
  yield* userDataProblems(cluster.distribution, group);
  if (group.stateDisk && cluster.distribution !== "constellation") {
    const fix = "only constellation has one; use dataDisks";
    yield { path: ["stateDisk"], fix, restsOn: [["..", "distribution"]] };
  }
}

/** Paths start at the groups' names. */
export function* renameProblems(groups: Record<string, NodeGroupSettings>): Iterable<Problem> {
  const owners = new Map(
    Object.entries(groups).flatMap(([name, group]) => (group.renamedFrom ? [] : [[name, name]])),
  );
  for (const [name, { renamedFrom }] of Object.entries(groups)) {
    if (!renamedFrom) continue;
    const rival = owners.get(renamedFrom);
    if (rival) {
      const fix = `the machines of the group ${rival} have those host names too; remove or rename one of the groups`;
      yield { path: [name, "renamedFrom"], fix };
    }
    owners.set(renamedFrom, name);
  }
}

function* userDataProblems(
  distribution: DistributionName,
  { userData }: NodeGroupSettings,
): Iterable<Problem> {
  if (userData === undefined || isOutput(userData)) return;
  const readers = {
    "cloud-init": isIgnition(userData) ? readIgnition : readCloudInit,
    ignition: readIgnition,
    untouched: () => undefined,
  };
  const result =
    distribution === "constellation"
      ? new Refusal("constellation's user data is the nodes' OpenStack login; remove this")
      : readers[distributions[distribution].bootFormat](userData);
  if (result instanceof Refusal) {
    yield { path: ["userData"], shownAs: "not usable", fix: result.fix, restsOn: [["..", "distribution"]] };
  }
}

const LONGEST_TAG = 60;

/** Paths start inside the group. */
export function* openStackGroupProblems(
  { distribution }: Cluster,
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
  const tag = `constellation-node-group-${group.renamedFrom ?? name}`;
  if (distribution === "constellation" && tag.length > LONGEST_TAG) {
    const fix = `the tag ${tag} is over Nova's ${LONGEST_TAG} characters; shorten the group's name`;
    yield { path: [], shownAs: "named too long", fix };
  }
}
