import { nodeName } from "./nodes";
import { distributions } from "./distributions";
import { LONGEST_LABEL, Refusal } from "../validation/fields";
import { isOutput } from "../validation/inputs";
import { type NodeGroupSettings, unknownNodeProblems } from "./node-group";
import { type Problem, under } from "../validation/problems";
import { isIgnition, readCloudInit, readIgnition } from "./user-data";
import type { DistributionName } from "./cluster-args";
import { BALANCER_GROUP } from "./api";
import { mountedDisks, mountProblems } from "./data-disks";
import { furtherNetworkProblems } from "./further-networks";
import { nearest } from "../validation/shapes";
import { firewallRuleProblems, isRange } from "./traffic";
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

/** Each address is also an entry in the allow-lists of the cluster's load balancer. */
const MOST_FLOATING_IPS = 100;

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
  yield* under(["dataDisks"], mountProblems(group.dataDisks));
  yield* under(["networks"], furtherNetworkProblems(group.networks));
  for (const [index, rule] of group.rules.entries())
    yield* under(["rules", index], firewallRuleProblems(rule));
  if (group.floatingIps && group.nodes.length > MOST_FLOATING_IPS) {
    const fix = `at most ${MOST_FLOATING_IPS} nodes of a group can have one; give the edge nodes a group of their own`;
    yield { path: ["floatingIps"], fix, restsOn: [["nodes"]] };
  }
  if (group.stateDisk && cluster.distribution !== "constellation") {
    const fix = "only constellation has one; use dataDisks";
    yield { path: ["stateDisk"], fix, restsOn: [["..", "distribution"]] };
  }
}

/** For a cluster whose API has HAProxy machines. Paths start at the top of the settings. */
export function* balancerNameProblems(
  cluster: Cluster & { nodeGroups: Record<string, NodeGroupSettings> },
): Iterable<Problem> {
  for (const [name, { renamedFrom }] of Object.entries(cluster.nodeGroups)) {
    const taken = "the API's balancers have this name";
    if (name === BALANCER_GROUP)
      yield { path: ["nodeGroups", name], shownAs: "misnamed", fix: `${taken}; choose another` };
    if (renamedFrom === BALANCER_GROUP)
      yield {
        path: ["nodeGroups", name, "renamedFrom"],
        fix: `${taken}; write the group's own earlier name`,
      };
  }
  if (nodeName(prefixOf(cluster), BALANCER_GROUP, 1).length > LONGEST_LABEL) {
    yield {
      path: ["clusterName"],
      fix: `a balancer's host name would pass ${LONGEST_LABEL} characters; shorten it`,
    };
  }
}

export const NO_SUCH_GROUP = "there is no such node group";

/** What to say about a name that is none of the `groups`. */
export function noSuchGroup(name: string, groups: string[]): string {
  const meant = nearest(name, groups);
  return `${NO_SUCH_GROUP}; ${meant ? `did you mean ${meant}?` : `the groups are ${groups.join(", ")}`}`;
}

/** Refuses a rule whose sender is a group that the cluster lacks. Paths start at the groups' names. */
export function* senderProblems(groups: Record<string, NodeGroupSettings>): Iterable<Problem> {
  for (const [name, { rules }] of Object.entries(groups)) {
    for (const [index, { from = [] }] of rules.entries()) {
      for (const sender of from.filter((each) => !isRange(each) && !Object.hasOwn(groups, each))) {
        const fix = noSuchGroup(sender, Object.keys(groups));
        yield { path: [name, "rules", index, "from"], shownAs: `"${sender}"`, fix, restsOn: [[sender]] };
      }
    }
  }
}

/** The stack sets disks and interfaces up through cloud-init or SSH. Paths start inside the group. */
export function* deviceProblems(
  { distribution, hasSsh }: { distribution: DistributionName; hasSsh: boolean },
  { dataDisks, networks, userData }: NodeGroupSettings,
): Iterable<Problem> {
  const { bootFormat } = distributions[distribution];
  const hasIgnition = bootFormat === "ignition" || (typeof userData === "string" && isIgnition(userData));
  const fix =
    bootFormat === "untouched"
      ? `${distribution}'s nodes have neither cloud-init nor SSH, by which the stack would set this up; remove it`
      : hasIgnition &&
        !hasSsh &&
        "on nodes without cloud-init the stack sets this up over SSH; add a bastion, or set network.directSsh";
  if (!fix) return;
  for (const disk of mountedDisks(dataDisks)) yield { path: ["dataDisks", disk, "mount"], fix };
  if (Object.keys(networks).length > 0) yield { path: ["networks"], shownAs: "given", fix };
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
