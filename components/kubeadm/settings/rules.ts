// What `install` asks of the other settings. Paths start inside `install`.
import { overlap, prefixLength } from "../../model/cidr";
import { DEFAULT_POD_CIDR, type InstallSettings } from "./install";
import { skipsPreflightCheck } from "./kubeadm-file";
import type { Problem } from "../../validation/problems";
import { backends } from "../../model/backends";
import type { ClusterSettings } from "../../model/cluster-settings";
import { ifKnown, isOutput } from "../../validation/inputs";

const POD_CIDR = ["..", "network", "podCidr"];

/** Kubernetes gives each node a range of this length, unless it is told otherwise. */
const NODE_PREFIX = 24;

export function* ownInstallProblems(install: InstallSettings): Iterable<Problem> {
  const { podNetwork, manifests } = install;
  const repository = ifKnown(install.repository);
  if (repository?.url.startsWith("http:") && !repository.key) {
    yield { path: ["repository", "key"], fix: "a key can't be trusted over plain HTTP; paste it here" };
  }
  if (podNetwork === "manifests" && manifests.length === 0) {
    const fix = "podNetwork says that the CNI is among them; add it, or set podNetwork to later";
    yield { path: ["manifests"], fix };
  }
}

/** What kubeadm asks of a control plane, each with the name of its preflight check. */
const SMALLEST_CONTROL_PLANE = [
  { key: "cpus", least: 2, unit: "processors", check: "NumCPU" },
  { key: "memoryMiB", least: 1700, unit: "MiB", check: "Mem" },
] as const;

/** The sizes of a control plane that kubeadm would refuse, each with what to do about it. */
export function tooSmallForKubeadm(
  { kubeadm = "" }: InstallSettings,
  sizes: { cpus?: number; memoryMiB?: number },
) {
  if (isOutput(kubeadm)) return [];
  return SMALLEST_CONTROL_PLANE.filter(
    ({ key, least, check }) => (sizes[key] ?? least) < least && !skipsPreflightCheck(kubeadm, check),
  ).map(({ key, least, unit, check }) => {
    const fix =
      `kubeadm needs ${least} ${unit} on a control plane; give it more, ` +
      `or add ${check} to nodeRegistration.ignorePreflightErrors in install.kubeadm`;
    return [key, fix] as const;
  });
}

export interface InstallContext extends ClusterSettings {
  /** Whether a firewall stands between the nodes. */
  hasNodeFirewall: boolean;
}

export function* installProblems(install: InstallSettings, settings: InstallContext): Iterable<Problem> {
  const { distribution, nodeGroups, network, backend, bastion, api } = settings;
  yield* ownInstallProblems(install);
  yield* rangeProblems(install, settings);

  if (distribution !== "kubeadm") {
    yield { path: ["..", "distribution"], fix: "install uses kubeadm; write that, or remove install" };
  }
  for (const [name] of Object.entries(nodeGroups).filter(([, { role }]) => role === "bootstrap")) {
    yield { path: ["..", "nodeGroups", name, "role"], fix: "install needs no such node; remove the group" };
  }
  if (network.cni && install.podNetwork === "bridge") {
    const fix = `network.cni is ${network.cni}; add that to manifests and write manifests here, or write later`;
    yield { path: ["podNetwork"], fix };
  }
  if (backends[backend].needsBastion && !bastion && !network.directSsh) {
    const fix = "install logs in to the nodes; add a bastion, or set network.directSsh if you have a route";
    yield { path: ["..", "bastion"], fix, restsOn: [["..", "network", "directSsh"]] };
  }
  if (backends[backend].takesOutsideApiServers && api.members) {
    const fix = "install starts a cluster of its own, which other API servers are no part of; remove this";
    yield { path: ["..", "api", "members"], fix };
  }
}

function* rangeProblems(install: InstallSettings, settings: InstallContext): Iterable<Problem> {
  const { network, nodeGroups, backend, hasNodeFirewall } = settings;
  const { podCidr = DEFAULT_POD_CIDR } = network;
  const { hasCloudSubnets } = backends[backend];
  const restsOn = [["..", "network"]];
  const machines = Object.entries({
    ...(!(hasCloudSubnets && network.existing.subnetId) && { "network.cidr": network.cidr }),
    ...(hasCloudSubnets &&
      !network.existing.subnetId && { "network.loadBalancerCidr": network.loadBalancerCidr }),
  });

  const serviceCidr = ifKnown(install.serviceCidr);
  for (const [setting, range] of [...machines, ["the pods' range", podCidr] as const]) {
    if (!serviceCidr || !overlap(range, serviceCidr)) continue;
    yield {
      path: ["serviceCidr"],
      fix: `it overlaps ${setting} ${range}; choose a range outside it`,
      restsOn,
    };
  }

  const [taken] = machines.find(([, range]) => overlap(range, podCidr)) ?? [];
  if (!network.podCidr && taken) {
    yield { path: POD_CIDR, fix: `its default, ${podCidr}, overlaps ${taken}; write another range`, restsOn };
  } else if (!network.podCidr && install.podNetwork === "bridge" && hasNodeFirewall) {
    const fix = `the bridge has no tunnel, so the firewall must know the pods' range; write one, such as ${podCidr}`;
    yield { path: POD_CIDR, fix, restsOn: [["podNetwork"]] };
  }

  const nodes = Object.values(nodeGroups).reduce((sum, group) => sum + group.nodes.length, 0);
  const room = Math.floor(2 ** (NODE_PREFIX - prefixLength(podCidr)));
  if (nodes > room && !isOutput(install.kubeadm) && !install.kubeadm?.includes("node-cidr")) {
    const wide = NODE_PREFIX - Math.ceil(Math.log2(nodes));
    const fix = `each node takes a /${NODE_PREFIX} of ${podCidr}, and there are ${nodes}; write a /${wide} or larger`;
    yield { path: POD_CIDR, fix, restsOn: [["kubeadm"]] };
  }
}
