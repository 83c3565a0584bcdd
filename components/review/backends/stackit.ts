// How the summary reads a cluster on STACKIT.
import { ownLabelsIn } from "../../stackit/plan/labels";
import { EVERYONE } from "../../validation/addresses";
import { behindPort } from "../access/balanced-ports";
import type { Grant } from "../access/grants";
import type { Ranges } from "../access/ranges";
import { type Dialect, machinesAt, mapsIn, memberships, ruleGrants } from "../access/security-groups";
import type { Drawing } from "../drawing";
import type { Change, Preview } from "../preview";
import { type Component, type Resource, type Stack, textOf, titleOf } from "../stack";
import { listed, named, say } from "../words";
import type { BackendReview } from "./backend-review";

export const STACKIT: Dialect = {
  group: "stackit.SecurityGroup",
  rule: "stackit.SecurityGroupRule",
  port: "stackit.NetworkInterface",
  remoteGroups: ["remoteSecurityGroupId"],
  otherRemotes: ["stackit.Loadbalancer"],
  idOf: ({ outputs }) => textOf(outputs.securityGroupRuleId ?? outputs.securityGroupId),
  pairsOf: ({ inputs }) => [inputs.allowedAddresses].flat(),
  groupOf: ({ inputs }) => ownLabelsIn(inputs.labels).group,
  read({ direction, etherType, ipRange, ...inputs }) {
    const [[protocol], [ports]] = [mapsIn(inputs.protocol), mapsIn(inputs.portRange)];
    const name = protocol?.name ?? protocol?.number;
    return {
      direction,
      etherType,
      range: ipRange,
      protocol: name === undefined ? name : `${name}`,
      first: ports?.min,
      last: ports?.max,
    };
  },
};

export const stackit: BackendReview = {
  grantsOf(stack, ranges) {
    for (const network of stack.all("stackit.Network")) {
      ranges.claim(network.inputs.ipv4Prefix, say`The network ${titleOf(network)}`);
      ranges.claim(`${network.outputs.publicIp}/32`, say`The network's own public address`);
    }
    const ofBalancers = stack
      .all("stackit.Loadbalancer")
      .flatMap((balancer) => balancerGrants(balancer, stack, ranges));
    return [...ruleGrants(stack, ranges, STACKIT), ...ofBalancers];
  },
  newlyPublic: (preview) => madePublic(preview).map((nic) => machinesAt(nic, preview.after, STACKIT).key),
  otherOpenings(preview) {
    const names = madePublic(preview).map(titleOf);
    return [
      ...(names.length > 0 ? [say`A public address leads to ${named(names)}.`] : []),
      ...memberships(preview, STACKIT),
    ];
  },
  sizeOf: ({ kind, inputs }) =>
    kind === "stackit.Server" ? say`flavor ${textOf(inputs.machineType) ?? "unknown"}` : undefined,
  hasOldImage(server, stack) {
    if (server.kind !== "stackit.Server") return undefined;
    const guard = stack.sibling(server, `${server.name.replace(/-\d+$/, "")}-built`, "Guard");
    const [wanted, built] = [guard?.inputs.imageId, mapsIn(server.inputs.bootVolume)[0]?.sourceId].map(
      textOf,
    );
    return wanted && built ? wanted !== built : undefined;
  },
  ownersOf,
  // Pulumi only lets go of a zone. The zone's `StackitZoneRemoval` deletes it, and is reported.
  isReportedElsewhere: ({ action, resource }) => action === "release" && resource.kind === "stackit.DnsZone",
  keepsBootDisk: ({ inputs }) => mapsIn(inputs.bootVolume)[0]?.deleteOnTermination === false,
  drawFront,
};

function balancerGrants(balancer: Resource, stack: Stack, ranges: Ranges): Grant[] {
  const owner = stack.ownerOf(balancer);
  const front = { key: balancer.urn, phrase: say`the balancer ${titleOf(balancer)}` };
  const planned =
    owner?.summary.ports?.filter((each) => balancer.name === `${owner.name}-${each.balancer}`) ?? [];
  const { acls = [] } = mapsIn(balancer.inputs.options)[0] ?? {};
  const pools = mapsIn(balancer.inputs.targetPools);
  return mapsIn(balancer.inputs.listeners).flatMap(({ port, targetPool, protocol }) => {
    const summarized = planned.find((each) => each.port === port);
    const targetPort =
      Number(pools.find(({ name }) => name === targetPool)?.targetPort) || summarized?.targetPort;
    const { to, traffic } = behindPort(
      front,
      { port: Number(port), groups: [], ...summarized, targetPort },
      owner,
    );
    // The list includes the network's public address, so a first preview knows none of it.
    const listed = Array.isArray(acls)
      ? acls.length > 0
        ? acls
        : [EVERYONE]
      : (summarized?.allowedCidrs ?? [acls]);
    const carried = protocol === "PROTOCOL_UDP" ? { ...traffic, protocol: "udp" } : traffic;
    return listed.map((cidr) => ({ from: ranges.sender(cidr), to, traffic: carried, source: balancer.urn }));
  });
}

/** The interfaces that get a public address. A balancer has its address from the start. */
function madePublic({ after, changes }: Preview): Resource[] {
  return changes
    .filter(
      ({ resource, action, isRepair }) =>
        resource.kind.startsWith("stackit.PublicIp") && action !== "delete" && !isRepair,
    )
    .filter(({ action, keys }) => action === "create" || keys.includes("networkInterfaceId"))
    .flatMap(({ resource }) => after.referent(resource, "networkInterfaceId", STACKIT.port) ?? []);
}

function ownersOf({ action, old }: Change, before: Stack): Resource[] {
  if (old?.kind === STACKIT.port && action === "delete")
    return [before.sibling(old, old.name, "stackit.Server") ?? []].flat();
  if (old?.kind !== "stackit.ServerVolumeAttach") return [];
  return [
    ...before.referents(old, "serverId", "stackit.Server"),
    ...before.referents(old, "volumeId", "stackit.Volume"),
  ];
}

function drawFront(drawing: Drawing, { urn }: Component, stack: Stack): string | undefined {
  const balancers = stack.all("stackit.Loadbalancer").filter(({ parent }) => parent === urn);
  if (balancers.length === 0) return undefined;
  return drawing.box(urn, say`<b>${listed(balancers.map(titleOf))}</b><br>public balancers`, { round: true });
}
