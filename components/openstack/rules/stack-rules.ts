// The rules for a whole stack's settings on OpenStack.
import { hostAddress, toNumber } from "../../model/cidr";
import { allocationPoolOf, misplacedAddresses } from "../../model/subnet";
import { adoptionProblems, octaviaProblems } from "../../model/api-rules";
import { openStackGroupProblems } from "../../model/group-rules";
import { type Problem, under } from "../../validation/problems";
import type { Settings } from "../../settings/settings";
import { cloudProblems } from "../../settings/cloud-rules";
import { ifKnown } from "../../validation/inputs";

export function* openStackProblems(settings: Settings): Iterable<Problem> {
  const { distribution, nodeGroups, bastion } = settings;
  yield* cloudProblems(settings);
  for (const [name, group] of Object.entries(nodeGroups)) {
    yield* under(["nodeGroups", name], openStackGroupProblems(settings, name, group));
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
  yield* under(["api"], octaviaProblems(settings, settings.openstack.loadBalancerProvider));
  yield* under(["api"], adoptionProblems(settings, Boolean(settings.network.existing.subnetId)));
  yield* tierProblems(settings);
  if (!settings.network.existing.subnetId) yield* subnetProblems(settings);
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

function* subnetProblems({ network, nodeGroups, bastion, ingress }: Settings): Iterable<Problem> {
  const pool = ifKnown(allocationPoolOf(network));
  if (!pool) return;
  const subnet = { cidr: network.cidr, gateway: hostAddress(network.cidr, 1), pools: [pool] };
  const restsOn = [
    ["network", "cidr"],
    ["network", "allocationPool"],
  ];

  let needed = DHCP_PORTS + (bastion ? 1 : 0);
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
