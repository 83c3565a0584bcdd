// The rules between settings that hold on every backend. Each backend's own rules start with these.
import { dnsProblems } from "../dns/settings";
import { ingressProblems } from "../haproxy/settings/rules";
import { installProblems } from "../kubeadm/settings/rules";
import { apiProblems } from "../model/api-rules";
import { backends } from "../model/backends";
import { groupProblems, prefixOf, renameProblems, senderProblems } from "../model/group-rules";
import { networkProblems } from "../model/network";
import { MOST_NODES } from "../model/node-group";
import { LONGEST_LABEL } from "../validation/fields";
import { type Problem, under } from "../validation/problems";
import { providerProblems } from "./openstack";
import type { Settings } from "./settings";
import { isDeepStrictEqual } from "node:util";
import { api } from "../model/api";
import { standsAlone } from "../model/cluster-settings";
import { distributions } from "../model/distributions";

export const WITHOUT_CONTROL_PLANE = "without a control plane";

/** `hasNodeFirewall` says whether a firewall stands between the nodes. */
export function* commonProblems(settings: Settings, hasNodeFirewall: boolean): Iterable<Problem> {
  yield* sizeProblems(settings);
  for (const [name, group] of Object.entries(settings.nodeGroups)) {
    yield* under(["nodeGroups", name], groupProblems(settings, name, group));
  }
  yield* under(["nodeGroups"], renameProblems(settings.nodeGroups));
  yield* under(["nodeGroups"], senderProblems(settings.nodeGroups));
  yield* under(["network"], networkProblems(settings.network, settings.backend));
  yield* under(["api"], apiProblems(settings));
  yield* under(["openstack"], providerProblems(settings.openstack));
  if (settings.ingress) yield* under(["ingress"], ingressProblems(settings.ingress, settings));
  if (settings.install)
    yield* under(["install"], installProblems(settings.install, { ...settings, hasNodeFirewall }));
  const hasIngress =
    settings.ingress !== undefined || distributions[settings.distribution].ingressPorts.length > 0;
  if (settings.dns) yield* under(["dns"], dnsProblems(settings.dns, hasIngress));
  if (standsAlone(settings)) yield* withoutClusterProblems(settings);
  if (!backends[settings.backend].hasDnsService && settings.dns && !settings.dns.rfc2136) {
    const fix = `${settings.backend} has no Designate; name a server of your own, or remove dns`;
    yield { path: ["dns", "rfc2136"], fix };
  }
  if (settings.cloudProvider && !backends[settings.backend].hasCloudProvider) {
    const fix = "the stack prepares only OpenStack's cloud controller; remove this";
    yield { path: ["cloudProvider"], shownAs: "given", fix };
  }
  for (const own of ["constellation", "openshift"] as const) {
    if (settings[own] && settings.distribution !== own) {
      const fix = `distribution is ${settings.distribution}; set it to ${own}, or remove this`;
      yield { path: [own], shownAs: "given", fix, restsOn: [["distribution"]] };
    }
  }
}

function* withoutClusterProblems({
  api: given,
  install,
  cloudProvider,
  distribution,
}: Settings): Iterable<Problem> {
  const isGiven = {
    api: !isDeepStrictEqual(given, api.parse({})),
    install,
    cloudProvider,
    distribution: distribution !== "kubeadm",
  };
  for (const [key] of Object.entries(isGiven).filter(([, value]) => value)) {
    const fix = "without nodeGroups the stack builds only the ingress tier; remove this, or add the nodes";
    yield { path: [key], shownAs: "given", fix, restsOn: [["nodeGroups"]] };
  }
}

function* sizeProblems(settings: Settings): Iterable<Problem> {
  const groups = Object.values(settings.nodeGroups);
  const total = groups.reduce((sum, group) => sum + group.nodes.length, 0);
  if (total > MOST_NODES) {
    yield {
      path: ["nodeGroups"],
      shownAs: `${total} nodes`,
      fix: `at most ${MOST_NODES} fit in one cluster`,
    };
  }
  const servesApi = groups.some(
    ({ role, nodes }) => ["control-plane", "bootstrap"].includes(role) && nodes.length,
  );
  if (
    !servesApi &&
    !standsAlone(settings) &&
    !(backends[settings.backend].takesOutsideApiServers && settings.api.members)
  ) {
    const fix = "add a group such as `control: { role: control-plane, nodes: 3 }`";
    yield { path: ["nodeGroups"], shownAs: WITHOUT_CONTROL_PLANE, fix, restsOn: [["api", "members"]] };
  }
  if (settings.bastion && `${prefixOf(settings)}-bastion`.length > LONGEST_LABEL) {
    yield {
      path: ["clusterName"],
      fix: `the bastion's host name would pass ${LONGEST_LABEL} characters; shorten it`,
    };
  }
}
