// What can't be built on STACKIT. The plugin checks almost nothing in a preview, so the API's limits are here too.
import { contains, hostAddress, sizeOf } from "../model/cidr";
import { DEFAULT_BALANCER_CIDR } from "../model/network";
import { lacksFlavor } from "../model/node-group";
import { backends } from "../model/backends";
import { misplacedAddresses } from "../model/subnet";
import { cloudProblems } from "../settings/cloud-rules";
import type { Settings } from "../settings/settings";
import { UUID } from "../settings/stackit";
import { LONGEST_LABEL } from "../validation/fields";
import { ifKnown } from "../validation/inputs";
import { type Problem, under } from "../validation/problems";
import { planBalancers } from "./plan/balancers";
import { BASTION_GROUP, type MachineGroup, planGroups } from "./plan/groups";
import { labelRefusal } from "./plan/labels";
import { monitorProblems } from "../model/api-rules";
import { distributions } from "../model/distributions";

const MOST = { listeners: 20, targets: 250, nameservers: 3 };
const SHORTEST_TTL = 60;

export function* stackitProblems(settings: Settings): Iterable<Problem> {
  yield* cloudProblems(settings);
  if (!settings.stackit)
    yield { path: ["stackit", "projectId"], fix: "write the project's id, from `stackit project list`" };
  yield* lackingProblems(settings);
  yield* imageProblems(["image"], settings.image);
  for (const [name, { image }] of Object.entries(settings.nodeGroups))
    yield* imageProblems(["nodeGroups", name, "image"], image);
  for (const key of ["bastion", "ingress"] as const)
    yield* imageProblems([key, "image"], settings[key]?.image);
  for (const group of planGroups(settings))
    yield* under(group.setting.split("."), groupProblems(group, settings));
  yield* under(["api"], monitorProblems(settings));
  yield* balancerProblems(settings);
  yield* limitProblems(settings);
}

/** Each setting that STACKIT or its provider has nothing for, with what to do in its place. */
function* lackingProblems({
  distribution,
  network,
  api,
  bastion,
  ingress,
  nodeGroups,
}: Settings): Iterable<Problem> {
  const noSubnets =
    "a network on STACKIT is also its subnet and router; name it in networkId, or remove this";
  const refused: Record<string, [isGiven: unknown, fix: string]> = {
    distribution: [
      distribution === "constellation",
      "its nodes need OpenStack's own API; use the backend openstack",
    ],
    "network.loadBalancerCidr": [
      network.loadBalancerCidr !== DEFAULT_BALANCER_CIDR,
      "STACKIT's balancers stand in the nodes' network; remove this",
    ],
    "network.mtu": [network.mtu, "a network on STACKIT has no MTU to set; remove this"],
    "network.allocationPool": [
      network.allocationPool,
      "a network on STACKIT has no allocation pool; remove this",
    ],
    "network.existing.subnetId": [network.existing.subnetId, noSubnets],
    "network.existing.routerId": [network.existing.routerId, noSubnets],
    "network.nameservers": [
      network.existing.networkId && network.nameservers,
      "a network that exists keeps its name servers; remove this",
    ],
    "api.mode": [api.mode !== "load-balancer", "STACKIT always has load balancers; remove this"],
    "api.public": [
      !api.public,
      "a private balancer's address on STACKIT may change at any time; remove this, and narrow allowedCidrs",
    ],
    "api.healthCheck": [
      (ifKnown(api.healthCheck) ?? "tcp") !== "tcp",
      "STACKIT's provider has no check but tcp; remove this",
    ],
    "api.balancingMethod": [
      ifKnown(api.balancingMethod) === "least-connections",
      "STACKIT's balancers lack it; write round-robin or source-address",
    ],
    "api.flavorId": [api.flavorId, "that is Octavia's; write stackit.loadBalancerPlan"],
    "api.zone": [api.zone, "STACKIT chooses a balancer's zones; remove this"],
    "api.adopt": [api.adopt, "only an Octavia balancer can be adopted; keep its address with api.floatingIp"],
    "bastion.floatingIp": [
      bastion?.floatingIp,
      "STACKIT's provider can't find an address that exists; remove this",
    ],
    "ingress.updates": [
      ingress?.updates === "replace",
      "STACKIT does not tell whether a new machine serves; write push",
    ],
    "ingress.public": [
      ingress?.public === false,
      "a private balancer's address on STACKIT may change at any time; narrow ingress.allowedCidrs",
    ],
    ingress: [
      ingress && distributions[distribution].ingressPorts.length > 0,
      `${distribution} serves ports 80 and 443 itself; remove this`,
    ],
    "ingress.keyPair": [ingress?.keyPair, "list the key in sshKeys"],
    "ingress.loadBalancerId": [
      ingress?.loadBalancerId,
      "a balancer on STACKIT is one resource, which two owners can't share; remove this",
    ],
    "ingress.balancerAddresses": [
      ingress?.balancerAddresses,
      "on STACKIT the tier admits its balancer's security group; remove this",
    ],
    [`nodeGroups.${BASTION_GROUP}`]: [
      bastion && nodeGroups[BASTION_GROUP],
      "the bastion has this name; rename the group",
    ],
  };
  for (const [path, [isGiven, fix]] of Object.entries(refused))
    if (isGiven) yield { path: path.split("."), fix };
}

function* imageProblems(path: string[], image: unknown): Iterable<Problem> {
  if (typeof image !== "string" || UUID.test(image)) return;
  yield {
    path,
    fix: `STACKIT's provider takes any one of several images of a name; write ${backends.stackit.image}`,
  };
}

function* groupProblems(group: MachineGroup, { network }: Settings): Iterable<Problem> {
  if (group.setting.startsWith("nodeGroups") && lacksFlavor(group)) {
    yield { path: ["flavor"], fix: `write ${backends.stackit.flavor}` };
  }
  if (ifKnown(group.tags)?.length)
    yield { path: ["tags"], fix: "STACKIT has labels and no tags; write a group's metadata" };
  if (Object.keys(group.adopt).length > 0)
    yield { path: ["adopt"], shownAs: "given", fix: "only OpenStack's servers can be adopted; remove this" };
  if (Object.keys(group.networks).length > 0)
    yield {
      path: ["networks"],
      shownAs: "given",
      fix: "the stack gives a server on STACKIT one interface; remove this",
    };
  if (Object.keys(group.dataDisks).length > 0 && ifKnown(group.zones)?.length === 0) {
    yield {
      path: ["zones"],
      fix: "a volume on STACKIT must name its zone; write the group's, such as [eu01-1]",
      restsOn: [["dataDisks"]],
    };
  }
  for (const [key, value] of Object.entries(ifKnown(group.metadata) ?? {})) {
    const fix = labelRefusal(key, ifKnown(value));
    if (fix) yield { path: ["metadata", key], shownAs: "not usable", fix };
  }
  for (const [index, id] of (ifKnown(group.securityGroups) ?? []).entries()) {
    const fix =
      "STACKIT's provider finds a group only by its id; write that, from `stackit security-group list`";
    if (typeof id === "string" && !UUID.test(id)) yield { path: ["securityGroups", index], fix };
  }
  const subnet = { cidr: network.cidr, gateway: hostAddress(network.cidr, 1), pools: [] };
  const misplaced = !network.existing.networkId && misplacedAddresses(subnet, group);
  if (misplaced) yield { ...misplaced, restsOn: [["..", "network", "cidr"]] };
}

function* balancerProblems(settings: Settings): Iterable<Problem> {
  const { api, nodeGroups, network } = settings;
  for (const [index, { allowedCidrs }] of api.ports.entries()) {
    const fix =
      "a balancer on STACKIT has one allow-list; remove this, or write [] to keep the port inside the cluster";
    if (allowedCidrs?.length) yield { path: ["api", "ports", index, "allowedCidrs"], fix };
  }
  const members = ifKnown(api.members) ?? [];
  if (!network.existing.networkId && members.some((address) => !contains(network.cidr, address))) {
    yield {
      path: ["api", "members"],
      fix: "a balancer on STACKIT reaches only its own network; name theirs in network.existing.networkId",
    };
  }
  for (const { ports } of planBalancers(settings)) {
    if (ports.length > MOST.listeners) {
      yield {
        path: ["api", "ports"],
        shownAs: `${ports.length} ports on one balancer`,
        fix: `at most ${MOST.listeners} fit on STACKIT`,
      };
    }
    const crowded = ports.find(
      ({ groups }) =>
        groups.reduce((sum, name) => sum + (nodeGroups[name]?.nodes.length ?? 0), 0) > MOST.targets,
    );
    if (crowded) {
      const fix = `at most ${MOST.targets} nodes can serve port ${crowded.port} on STACKIT; give that port a smaller group`;
      yield { path: ["nodeGroups", `${crowded.groups[0]}`, "nodes"], shownAs: "too many", fix };
    }
  }
}

/** The network's own address, its gateway and its broadcast address, and then what each balancer takes. */
const RESERVED = { ofNetwork: 3, ofBalancer: 3 };

function* limitProblems(settings: Settings): Iterable<Problem> {
  const { clusterName, network, dns } = settings;
  if ((ifKnown(network.nameservers)?.length ?? 0) > MOST.nameservers) {
    yield { path: ["network", "nameservers"], fix: `at most ${MOST.nameservers} fit on STACKIT` };
  }
  if (dns && !dns.rfc2136 && (ifKnown(dns.ttl) ?? Infinity) < SHORTEST_TTL) {
    yield { path: ["dns", "ttl"], fix: `STACKIT takes no less than ${SHORTEST_TTL}` };
  }
  if (`${clusterName}-all-control-plane`.length > LONGEST_LABEL) {
    yield {
      path: ["clusterName"],
      fix: `a security group's name would pass ${LONGEST_LABEL} characters; shorten it`,
    };
  }
  const machines = planGroups(settings).reduce((sum, { nodes }) => sum + nodes.length, 0);
  const needed = machines + RESERVED.ofNetwork + RESERVED.ofBalancer * planBalancers(settings).length;
  if (!network.existing.networkId && needed > sizeOf(network.cidr)) {
    yield {
      path: ["network", "cidr"],
      fix: `the machines and the balancers need ${needed} addresses; choose a larger range`,
    };
  }
}
