// The rules for a whole stack's settings on OpenStack.
import { hostAddress, toNumber } from "../../model/cidr";
import { allocationPoolOf, misplacedAddresses } from "../../model/subnet";
import { adoptionProblems, modeProblems } from "./api-rules";
import { type Problem, under } from "../../validation/problems";
import type { Settings } from "../../settings/settings";
import { cloudProblems } from "../../settings/cloud-rules";
import { cloudProviderProblems } from "../../settings/cloud-provider";
import { PAIR_NUMBERS } from "../../model/api";
import { distributions } from "../../model/distributions";
import { balancerNameProblems } from "../../model/group-rules";
import { openStackGroupProblems } from "./group-rules";
import { ifKnown } from "../../validation/inputs";

export function* openStackProblems(settings: Settings): Iterable<Problem> {
  const { distribution, nodeGroups, bastion } = settings;
  yield* cloudProblems(settings);
  for (const [name, group] of Object.entries(nodeGroups)) {
    yield* under(["nodeGroups", name], openStackGroupProblems(settings, name, group));
    if (group.floatingIps && group.role === "control-plane" && settings.api.mode === "floating-ip") {
      const fix =
        "with api.mode floating-ip the first control plane has the API's address, and can't have two; remove this";
      yield { path: ["nodeGroups", name, "floatingIps"], fix, restsOn: [["api", "mode"]] };
    }
    if (Object.keys(group.adopt).length === 0) continue;
    const adopt = { path: ["nodeGroups", name, "adopt"], shownAs: "given" };
    if (settings.install)
      yield {
        ...adopt,
        fix: "install can't log in to a server that the stack did not build; remove one of the two",
      };
    if (!settings.network.existing.subnetId)
      yield { ...adopt, fix: "a server can't move to a new subnet; name its own in network.existing" };
  }
  if (bastion?.diskType && !bastion.diskGiB) {
    yield { path: ["bastion", "diskGiB"], fix: "diskType is for a boot volume; write that volume's size" };
  }
  if (distribution === "constellation" && !settings.constellation) {
    const fix = "write the username and password with which the nodes log in to OpenStack";
    yield { path: ["constellation"], fix };
  }
  const { networkId, subnetId } = settings.network.existing;
  if (distribution === "constellation" && (networkId || subnetId)) {
    const fix = "Constellation's nodes find their network by a tag that the stack gives it; remove this";
    yield { path: ["network", "existing"], shownAs: "given", fix, restsOn: [["distribution"]] };
  }
  yield* under(["api"], modeProblems(settings, settings.openstack.loadBalancerProvider));
  yield* under(["api"], adoptionProblems(settings, Boolean(settings.network.existing.subnetId)));
  yield* settings.api.mode === "virtual-ip" ? pairProblems(settings) : tierProblems(settings);
  if (settings.cloudProvider) {
    const cluster = { ...settings.network, ...settings.openstack, distribution };
    yield* under(["cloudProvider"], cloudProviderProblems(settings.cloudProvider, cluster));
  }
  if (!settings.network.existing.subnetId) yield* subnetProblems(settings);
}

function* pairProblems(settings: Settings): Iterable<Problem> {
  const { api, image, distribution, bastion, network } = settings;
  yield* balancerNameProblems(settings);
  if (!bastion && !network.directSsh) {
    const fix =
      "the stack configures the two HAProxy machines over SSH; add a bastion, or set network.directSsh";
    yield { path: ["api", "mode"], fix, restsOn: [["bastion"], ["network"]] };
  }
  if (!api.image && !(image && distributions[distribution].bootFormat === "cloud-init")) {
    const fix = "the two HAProxy machines need cloud-init; name an image that has it";
    yield { path: ["api", "image"], fix, restsOn: [["image"]] };
  }
}

function* tierProblems({ ingress, network: { existing }, openstack }: Settings): Iterable<Problem> {
  if (!ingress) return;
  if (ingress.loadBalancerId && !existing.subnetId) {
    const fix =
      "the tier has to stand in that balancer's network; name the subnet in network.existing.subnetId";
    yield { path: ["ingress", "loadBalancerId"], fix, restsOn: [["network"]] };
  }
  if (openstack.loadBalancerProvider === "ovn") {
    const fix = "the ovn provider keeps each client's address, and has no amphorae; remove this";
    if (ingress.balancerAddresses) yield { path: ["ingress", "balancerAddresses"], fix };
    if (!ingress.proxyProtocol) yield { path: ["ingress", "proxyProtocol"], fix };
  } else if (
    existing.subnetId &&
    !existing.loadBalancerSubnetId &&
    ingress.proxyProtocol &&
    !ingress.balancerAddresses?.length
  ) {
    const fix =
      "any machine in the existing subnet could pose as the balancer, and claim a client's address. List the amphorae's " +
      "addresses here, give the balancers a subnet in network.existing.loadBalancerSubnetId, or set ingress.proxyProtocol to false";
    yield { path: ["ingress", "balancerAddresses"], fix, restsOn: [["network"]] };
  }
}

/** Neutron's DHCP agents take up to three addresses of the pool. */
const DHCP_PORTS = 3;

function* subnetProblems({ network, nodeGroups, bastion, api, ...rest }: Settings): Iterable<Problem> {
  const hasPair = api.mode === "virtual-ip";
  const ingress = hasPair ? undefined : rest.ingress;
  const pool = ifKnown(allocationPoolOf(network));
  if (!pool) return;
  const subnet = { cidr: network.cidr, gateway: hostAddress(network.cidr, 1), pools: [pool] };
  const restsOn = [
    ["network", "cidr"],
    ["network", "allocationPool"],
  ];

  let needed = DHCP_PORTS + (bastion ? 1 : 0) + (hasPair ? PAIR_NUMBERS.length + 1 : 0);
  const groups = Object.entries(nodeGroups).map(([name, group]) => ({
    ...group,
    path: ["nodeGroups", name],
  }));
  for (const { path, ...group } of [...groups, ...(ingress ? [{ ...ingress, path: ["ingress"] }] : [])]) {
    const misplaced = misplacedAddresses(subnet, group);
    if (misplaced) yield { ...misplaced, path: [...path, ...misplaced.path], restsOn };
    if (!group.firstAddress && !group.addresses) needed += group.nodes.length;
  }
  const available = toNumber(pool.end) - toNumber(pool.start) + 1;
  if (needed > available) {
    const prefix = 32 - Math.ceil(Math.log2(((needed + 1) * 4) / 3));
    const fix =
      `its allocation pool has ${available} addresses, and the machines and DHCP need ${needed}; ` +
      (network.allocationPool ? "widen network.allocationPool" : `choose a /${prefix} or larger`);
    yield { path: ["network", "cidr"], fix, restsOn };
  }
}
