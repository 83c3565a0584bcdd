// Settings that can be meant, but more often are mistakes. None of them stops a run.
import { certificateWarnings } from "../haproxy/settings/certificate-rules";
import { NOTICE_SECONDS } from "../machines/rollout/pools";
import { checkTiming } from "../model/api";
import { backends } from "../model/backends";
import { overlap } from "../model/cidr";
import { mountedDisks } from "../model/data-disks";
import { distributions } from "../model/distributions";
import { admitsEveryone } from "../model/everyone";
import { groupBy } from "../model/group-by";
import { kubeletMaySet } from "../model/node-labels";
import { someOf } from "../model/wording";
import { zoneOf } from "../model/nodes";
import type { Settings } from "../settings/settings";
import { ifKnown } from "../validation/inputs";

export function* settingsWarnings(settings: Settings): Iterable<string> {
  const { allowedCidrs, sshAllowedCidrs, api, ingress, nodeGroups } = settings;
  const wide = "is so wide that nearly everyone may reach";
  if (admitsEveryone(allowedCidrs))
    yield `allowedCidrs ${wide} the Kubernetes API${sshAllowedCidrs ? "" : " and SSH"}.`;
  if (admitsEveryone(sshAllowedCidrs ?? [])) yield `sshAllowedCidrs ${wide} SSH.`;
  yield* monitorWarnings(settings);
  yield* labelWarnings(settings);
  yield* adoptionWarnings(settings);
  yield* quorumWarnings(settings);
  yield* rangeWarnings(settings);
  if (!ingress) return;
  yield* certificateWarnings(ingress);
  if (backends[settings.backend].hasIngressTier && api.mode === "virtual-ip") {
    if (ingress.flavor)
      yield "ingress.flavor has no effect: with api.mode virtual-ip, the API's machines serve the ingress.";
  } else if (!api.public && !ingress.public && !ingress.loadBalancer && !ingress.loadBalancerId) {
    yield (
      "api.public is false, and the ingress shares the API's balancer, so its sites are private too. Before the first " +
      "run, write `ingress.public: true` for public sites. If you mean private ones, write `ingress.loadBalancer: cluster`."
    );
  }
  for (const group of new Set(ingress.routes.flatMap(({ group }) => group ?? []))) {
    if (nodeGroups[group]?.nodes.length !== 0) continue;
    yield `ingress.routes lead to the group ${group}, which has no nodes, so those routes answer nobody.`;
  }
}

function* monitorWarnings({ api, install }: Settings): Iterable<string> {
  const { intervalSeconds, healthyThreshold, unhealthyThreshold } = checkTiming(ifKnown(api.monitor) ?? {});
  const seconds = intervalSeconds * Math.max(healthyThreshold, unhealthyThreshold);
  if (seconds <= NOTICE_SECONDS || (api.ports.length === 0 && !install)) return;
  yield (
    `With api.monitor, the balancer takes up to ${seconds} s to notice that a node has left or returned. A rollout ` +
    `or an upgrade waits ${NOTICE_SECONDS} s, so connections can fail during one.`
  );
}

/** What each installer's hand-off has no place for. `install` has one for everything. */
function* labelWarnings({ install, distribution, nodeGroups }: Settings): Iterable<string> {
  const isSetByKubelet = ["k0s", "k3s", "rke2", "talos"].includes(distribution);
  const takesNothing = ["openshift", "constellation"].includes(distribution);
  for (const [name, { labels, taints, role }] of Object.entries(install ? {} : nodeGroups)) {
    const keys = Object.keys(ifKnown(labels) ?? {});
    const isRestricted = isSetByKubelet && !(distribution === "talos" && role === "control-plane");
    const lost = [
      ...keys.filter((key) => takesNothing || (isRestricted && !kubeletMaySet(key))),
      ...(takesNothing || distribution === "kubeone" ? taints : []),
    ];
    if (lost.length > 0)
      yield `nodeGroups.${name} has ${someOf(lost)}, which no hand-off can give to ${distribution}. Set that with kubectl.`;
  }
}

function* adoptionWarnings({ nodeGroups }: Settings): Iterable<string> {
  for (const [name, { adopt, dataDisks, networks }] of Object.entries(nodeGroups)) {
    if (Object.keys(adopt).length > 0 && mountedDisks(dataDisks).length + Object.keys(networks).length > 0)
      yield `The stack can't log in to the adopted servers of nodeGroups.${name}, so set up their mounts and further interfaces yourself.`;
  }
}

function* quorumWarnings({ nodeGroups, backend }: Settings): Iterable<string> {
  const zones = Object.values(nodeGroups)
    .filter(({ role }) => role === "control-plane")
    .flatMap(({ nodes, zones }) => nodes.map((number) => zoneOf(ifKnown(zones) ?? [], number) ?? ""));
  if (zones.length === 2) {
    yield "nodeGroups has two control planes, and etcd stops when either fails. Three survive the loss of one.";
  }
  const byZone = groupBy(zones, (zone) => zone);
  if (!backends[backend].hasCloudSubnets || zones.length < 3 || byZone.size < 2 || byZone.has("")) return;
  for (const [zone, { length }] of byZone) {
    if (2 * length < zones.length) continue;
    yield (
      `nodeGroups puts ${length} of ${zones.length} control planes in the zone ${zone}, so etcd stops when ` +
      "that zone fails. Spread them over three zones."
    );
  }
}

/** With `install` the stack knows Kubernetes' real ranges, and refuses an overlap. */
function* rangeWarnings({ network, distribution, install }: Settings): Iterable<string> {
  if (install || network.existing.subnetId) return;
  const { services, pods } = distributions[distribution].defaultRanges;
  for (const [what, range] of Object.entries({ Services: services, pods: !network.podCidr && pods })) {
    if (!range || !overlap(range, network.cidr)) continue;
    yield (
      `network.cidr ${network.cidr} overlaps ${range}, which ${distribution} gives its ${what} by default. ` +
      "Choose another network.cidr before the first run, or give the installer another range."
    );
  }
}
