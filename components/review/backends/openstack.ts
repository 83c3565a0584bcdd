import type { Drawing } from "../drawing";
import { type Finding, finding } from "../finding";
import type { Change, Preview } from "../preview";
import { type Component, type Resource, type Stack, textOf, titleOf } from "../stack";
import { type PhrasePart, say } from "../words";
import type { BackendReview } from "./backend-review";
import { foreignSecurityGroups } from "./openstack-additions";
import { grantsOf, OPENSTACK } from "./openstack-grants";
import { mapsIn, memberships } from "../access/security-groups";
import { newDestinations, newlyPublic, publicAddresses, unfilteredPorts } from "./openstack-openings";

export const openstack: BackendReview = {
  grantsOf,
  otherOpenings: (preview) => [
    ...publicAddresses(preview),
    ...memberships(preview, OPENSTACK),
    ...newDestinations(preview),
    ...unfilteredPorts(preview),
  ],
  newlyPublic,
  sizeOf({ kind, name, inputs }, recorded) {
    if (kind !== "compute.Instance") return undefined;
    const flavor =
      recorded(`nodeFlavors.${name.split("-").at(-1)}`) ?? recorded("flavor") ?? textOf(inputs.flavorId);
    return flavor ? say`flavor ${flavor}` : undefined;
  },
  hasOldImage,
  additions: foreignSecurityGroups,
  findings: uncheckedAddressFindings,
  ownersOf,
  // Pulumi only lets go of a zone. The zone's `ZoneRemoval` deletes it, and is reported.
  isReportedElsewhere: ({ action, resource }) => action === "release" && resource.kind === "dns.Zone",
  keepsBootDisk: ({ inputs: { blockDevices } }) =>
    Array.isArray(blockDevices) && blockDevices[0]?.deleteOnTermination === false,
  drawFront,
};

/** The server's own inputs keep the image that it was built from, and its group's last guard has today's. */
function hasOldImage(server: Resource, stack: Stack): boolean | undefined {
  const owner = server.kind === "compute.Instance" ? stack.ownerOf(server) : undefined;
  const wanted =
    owner &&
    textOf(stack.sibling(server, `${server.name.replace(/-\d+$/, "")}-built`, "Guard")?.inputs.imageId);
  const built = textOf(mapsIn(server.inputs.blockDevices)[0]?.uuid ?? server.inputs.imageId);
  return wanted && built ? wanted !== built : undefined;
}

function ownersOf({ action, old }: Change, before: Stack): Resource[] {
  if (old?.kind === "networking.Port" && action === "delete") {
    // A port in a further network has that network's name after the machine's.
    const names = [old.name, old.name.replace(/(-\d+)\..*$/, "$1")];
    return names.flatMap((name) => before.sibling(old, name, "compute.Instance") ?? []);
  }
  if (old?.kind !== "compute.VolumeAttach" && old?.kind !== "compute.InterfaceAttach") return [];
  return [
    before.referent(old, "instanceId", "compute.Instance") ?? [],
    before.referent(old, "volumeId", "blockstorage.Volume") ?? [],
  ].flat();
}

function* uncheckedAddressFindings({ before, after }: Preview): Iterable<Finding> {
  const [was, is] = [before, after].map((stack) =>
    stack.components().some(({ summary }) => summary.allowUncheckedFloatingIp),
  );
  const setting = "openstack.allowUncheckedFloatingIp";
  if (is && !was)
    yield finding("disruptive", say`**A public address may send calls to dead servers:** ${setting} is set.`);
  if (was && !is) yield finding("safe", say`${setting} is no longer set.`);
}

function drawFront(drawing: Drawing, component: Component, stack: Stack): string | undefined {
  const child = (kind: string) => stack.all(kind).find(({ parent }) => parent === component.urn);
  const [link, listener] = [child("networking.FloatingIpAssociate"), child("loadbalancer.Listener")];
  const address =
    link && drawing.box(link.urn, say`${addressOf(link.inputs.floatingIp)}<br>public`, { round: true });
  const balancer = listener && stack.referent(listener, "loadbalancerId", "loadbalancer.LoadBalancer");
  if (!balancer) return address;
  drawing.box(balancer.urn, balancerLabel(balancer));
  if (address) drawing.arrow(address, balancer.urn);
  return balancer.urn;
}

const addressOf = (value: unknown): PhrasePart => textOf(value) ?? say`new address`;

const balancerLabel = (balancer: Resource) =>
  say`<b>${titleOf(balancer)}</b><br>balancer<br>${addressOf(balancer.outputs.vipAddress)}`;
