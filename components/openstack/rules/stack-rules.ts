// The rules for a whole stack's settings on OpenStack.
import { hostAddress, toNumber } from "../../model/cidr";
import { allocationPoolOf, fixedAddress, misplacedAddresses } from "../../model/subnet";
import { adoptionProblems, octaviaProblems } from "../../model/api-rules";
import { distributions } from "../../model/distributions";
import { openStackGroupProblems } from "../../model/group-rules";
import { type Problem, under } from "../../validation/problems";
import type { Settings } from "../../settings/settings";
import { commonProblems } from "../../settings/rules";
import { userDataSizeProblems } from "./user-data-rules";
import { ifKnown } from "../../validation/inputs";

export function* openStackProblems(settings: Settings): Iterable<Problem> {
  const { distribution, nodeGroups, bastion } = settings;
  yield* commonProblems(settings, true);
  for (const [name, group] of Object.entries(nodeGroups)) {
    yield* under(["nodeGroups", name], openStackGroupProblems(settings, name, group));
  }
  const users = [...Object.values(nodeGroups).filter(({ nodes }) => nodes.length > 0), bastion];
  if (!settings.image && users.some((user) => user && !user.image)) {
    yield { path: ["image"], fix: "write a Glance name or id, from `openstack image list`" };
  }
  if (bastion && !bastion.image && distributions[distribution].bootFormat !== "cloud-init") {
    const fix = `the bastion needs cloud-init, which ${distribution}'s images lack; name an image that has it`;
    yield { path: ["bastion", "image"], fix };
  }
  if (bastion?.diskType && !bastion.diskGiB) {
    yield { path: ["bastion", "diskGiB"], fix: "diskType is for a boot volume; write that volume's size" };
  }
  if (distribution === "constellation" && !settings.constellation) {
    const fix = "write the username and password with which the nodes log in to OpenStack";
    yield { path: ["constellation"], fix };
  }
  yield* under(["api"], octaviaProblems(settings, settings.openstack.loadBalancerProvider));
  yield* under(["api"], adoptionProblems(settings, Boolean(settings.network.existing.subnetId)));
  yield* addressCollisions(settings);
  yield* sshProblems(settings);
  yield* userDataSizeProblems(settings);
  if (!settings.network.existing.subnetId) yield* subnetProblems(settings);
}

function* sshProblems({ allowedCidrs, bastion, network, ingress, install }: Settings): Iterable<Problem> {
  const user = install ? "install" : ingress?.updates === "push" && "the ingress";
  if (!user || !bastion || network.directSsh || allowedCidrs.length > 0) return;
  const fix = `${user} needs SSH, and the bastion admits nobody; add the address from which Pulumi runs`;
  yield { path: ["allowedCidrs"], fix };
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
  for (const { path, firstAddress, nodes } of [
    ...groups,
    ...(ingress ? [{ ...ingress, path: ["ingress"] }] : []),
  ]) {
    const fix = firstAddress && misplacedAddresses(subnet, firstAddress, nodes);
    if (fix) yield { path: [...path, "firstAddress"], fix, restsOn };
    if (!firstAddress) needed += nodes.length;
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

function* addressCollisions({ nodeGroups }: Settings): Iterable<Problem> {
  const owners = new Map<string, string>();
  for (const [name, { firstAddress, nodes }] of Object.entries(nodeGroups)) {
    if (!firstAddress) continue;
    const addresses = nodes.map((number) => fixedAddress(firstAddress, number));
    const shared = addresses.find((address) => owners.has(address));
    if (shared) {
      const fix = `${shared} belongs to the group ${owners.get(shared)} too; move the groups further apart`;
      yield { path: ["nodeGroups", name, "firstAddress"], fix };
    }
    for (const address of addresses) owners.set(address, name);
  }
}
