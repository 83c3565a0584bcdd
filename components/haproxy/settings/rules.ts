// The rules between the ingress and the other settings. The problems' paths start inside `ingress`.
import { nodeName } from "../../model/nodes";
import { servedPorts } from "../../model/ports";
import { addressKeyOf, addressListProblems, plannedAddresses } from "../../model/subnet";
import { distributions } from "../../model/distributions";
import { LONGEST_LABEL, Refusal } from "../../validation/fields";
import { prefixOf } from "../../model/group-rules";
import { isDeepStrictEqual } from "node:util";
import {
  balancerOf,
  ingress as schema,
  INGRESS_GROUP,
  type IngressSettings,
  type IngressTraffic,
  TIER_KEYS,
} from "./ingress";
import { certificateProblems } from "./certificate-rules";
import { HTTP_PORT, HTTPS_PORT, PEER_PORT, STATISTICS_PORT } from "../ports";
import { routeProblems } from "./routes";
import { passthroughProblems, sizeProblems } from "./server-rules";
import { lacksFlavor, unknownNodeProblems } from "../../model/node-group";
import { type Problem, under } from "../../validation/problems";
import { type BackendName, backends } from "../../model/backends";
import { type ClusterSettings, standsAlone } from "../../model/cluster-settings";
import { readCloudInit } from "../../model/user-data";

export function* ingressProblems(ingress: IngressSettings, settings: ClusterSettings): Iterable<Problem> {
  const { backend, nodeGroups, network, bastion, api } = settings;
  const takenPorts = servedPorts(settings).map(({ port }) => port);
  for (const problem of trafficProblems(ingress, Object.keys(nodeGroups))) {
    const aboutGroup = problem.path.at(-1) === "group";
    yield aboutGroup ? { ...problem, restsOn: [["..", "nodeGroups"]] } : problem;
  }
  const sizes = Object.entries(nodeGroups).map(([name, { nodes }]) => [name, nodes.length] as const);
  yield* sizeProblems(ingress, Object.fromEntries(sizes));
  if (!backends[backend].hasIngressTier) return yield* sharedMachineProblems(takenPorts);
  if (api.mode === "virtual-ip")
    return yield* [...sharedMachineProblems(takenPorts), ...withoutTierProblems(ingress)];

  yield* tierProblems(ingress, {
    backend,
    isAlone: standsAlone(settings),
    prefix: prefixOf(settings),
    groups: Object.keys(nodeGroups),
    hasSsh: bastion !== undefined || network.directSsh,
    takenPorts: api.mode === "load-balancer" ? takenPorts : undefined,
  });
  yield* addressProblems(ingress, nodeGroups);
  yield* imageProblems(ingress, settings);
}

/** `groups` are the names that a route may send to. */
export function* trafficProblems(ingress: IngressTraffic, groups: string[]): Iterable<Problem> {
  yield* under(["routes"], routeProblems(ingress.routes, groups));
  yield* passthroughProblems(ingress);
  yield* certificateProblems(ingress);
}

function* sharedMachineProblems(takenPorts: number[]): Iterable<Problem> {
  const clash = [HTTP_PORT, HTTPS_PORT, STATISTICS_PORT, PEER_PORT].find((port) => takenPorts.includes(port));
  if (clash) {
    const fix = `the ingress needs port ${clash} on the balancers; choose another here`;
    yield { path: ["..", "api", "ports"], fix };
  }
}

/** `flavor` only earns a warning, so that a stack file needs no other change than `api` for a cloud without Octavia. */
function* withoutTierProblems(ingress: IngressSettings): Iterable<Problem> {
  const defaults = { ...schema.parse({}), flavor: ingress.flavor, loadBalancer: "cluster" };
  for (const key of TIER_KEYS) {
    if (ingress[key] === undefined || isDeepStrictEqual(ingress[key], defaults[key])) continue;
    const fix =
      "with api.mode virtual-ip, the API's two machines and their address serve the ingress too; remove this";
    yield { path: [key], shownAs: "given", fix, restsOn: [["..", "api", "mode"]] };
  }
}

/** What the rules for an ingress with machines of its own need to know about the rest of the cluster. */
export interface TierContext {
  backend: BackendName;
  /** Whether the stack has no cluster, so that the tier needs a balancer of its own. */
  isAlone: boolean;
  /** The prefix of every name in the cloud. */
  prefix: string;
  groups: string[];
  hasSsh: boolean;
  /** The ports of the cluster's balancer, or nothing if the cluster has no balancer. */
  takenPorts: number[] | undefined;
}

export function* tierProblems(tier: IngressSettings, context: TierContext): Iterable<Problem> {
  if (lacksFlavor(tier)) {
    yield { path: ["flavor"], fix: `write ${backends[context.backend].flavor}` };
  }
  yield* unknownNodeProblems(tier);
  yield* addressListProblems(tier);
  yield* clientAddressProblems(tier);
  const userData = typeof tier.userData === "string" && readCloudInit(tier.userData);
  if (userData instanceof Refusal) yield { path: ["userData"], shownAs: "not usable", fix: userData.fix };

  const longest = nodeName(context.prefix, INGRESS_GROUP, tier.nodes.at(-1) ?? 1);
  if (longest.length > LONGEST_LABEL) {
    const fix = `the host name ${longest} passes ${LONGEST_LABEL} characters; shorten clusterName`;
    yield { path: ["nodes"], fix, restsOn: [["..", "clusterName"]] };
  }
  if (context.groups.includes(INGRESS_GROUP)) {
    yield { path: ["nodes"], fix: `the node group ${INGRESS_GROUP} has the same host names; rename it` };
  }
  yield* updateProblems(tier, context);
  yield* balancerProblems(tier, context);
}

function* updateProblems(tier: IngressSettings, { hasSsh }: TierContext): Iterable<Problem> {
  if (tier.updates === "push" && !hasSsh) {
    const fix =
      "changes are pushed over SSH, which can't reach the machines; add a `bastion`, set network.directSsh " +
      "if Pulumi runs inside the network, or write `replace` to rebuild them for each change";
    yield {
      path: ["updates"],
      fix,
      restsOn: [
        ["..", "bastion"],
        ["..", "network"],
      ],
    };
  }
}

/** Without the PROXY protocol, every client seems to be the balancer. */
function* clientAddressProblems({ proxyProtocol, routes }: IngressSettings): Iterable<Problem> {
  if (proxyProtocol) return;
  const fix =
    "with ingress.proxyProtocol false, HAProxy does not know a client's address; remove one of the two";
  for (const [index, { allowedCidrs, rateLimit, sticky, proxyProtocol }] of routes.entries()) {
    const uses = {
      allowedCidrs,
      rateLimit,
      sticky: sticky === "address",
      proxyProtocol: proxyProtocol === true,
    };
    for (const [key] of Object.entries(uses).filter(([, isUsed]) => isUsed))
      yield { path: ["routes", index, key], fix };
  }
}

function* balancerProblems(
  tier: IngressSettings,
  { takenPorts, backend, isAlone }: TierContext,
): Iterable<Problem> {
  if (tier.loadBalancerId) {
    const given = {
      loadBalancer: tier.loadBalancer === "own",
      public: tier.public !== undefined,
      floatingIp: tier.floatingIp,
    };
    for (const [key] of Object.entries(given).filter(([, isGiven]) => isGiven)) {
      yield {
        path: [key],
        fix: "loadBalancerId names a balancer that has its own addresses; remove one of the two",
      };
    }
    return;
  }
  if (balancerOf(tier) === "own" || isAlone || !backends[backend].sharesBalancer) {
    if (tier.floatingIp && tier.public === false) {
      yield {
        path: ["floatingIp"],
        fix: "public is false, so there is no floating IP; remove one of the two",
      };
    }
    return;
  }
  for (const key of (["public", "floatingIp"] as const).filter((key) => tier[key] !== undefined)) {
    const fix = `the cluster's balancer follows api.${key}; remove this, or set loadBalancer to own`;
    yield { path: [key], fix, restsOn: [["loadBalancer"]] };
  }
  const clash = takenPorts?.find((port) => port === HTTP_PORT || port === HTTPS_PORT);
  if (clash || !takenPorts) {
    const why = clash ? `the cluster's balancer serves port ${clash} already` : "the cluster has no balancer";
    yield { path: ["loadBalancer"], fix: `${why}; write own`, restsOn: [["..", "api"]] };
  }
}

function* addressProblems(tier: IngressSettings, groups: ClusterSettings["nodeGroups"]): Iterable<Problem> {
  const own = [...plannedAddresses(tier).values()];
  for (const [name, group] of Object.entries(groups)) {
    const shared = [...plannedAddresses(group).values()].find((address) => own.includes(address));
    if (shared)
      yield { path: [addressKeyOf(tier)], fix: `${shared} belongs to the group ${name} too; move one` };
  }
}

function* imageProblems(
  tier: IngressSettings,
  { backend, image, distribution }: ClusterSettings,
): Iterable<Problem> {
  if (tier.image) return;
  if (distributions[distribution].bootFormat !== "cloud-init") {
    const fix = `the tier needs cloud-init, which ${distribution}'s images lack; name an image that has it`;
    yield { path: ["image"], fix };
  } else if (!image) {
    const fix = `write ${backends[backend].image}`;
    yield { path: ["image"], fix, restsOn: [["..", "image"]] };
  }
}
