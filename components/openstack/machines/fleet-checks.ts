// What would make Nova refuse a group's servers, found out before any is made or deleted.
import * as pulumi from "@pulumi/pulumi";
import { mapInputs } from "../../runtime/arguments";
import { tooSmallForKubeadm } from "../../kubeadm/settings/rules";
import { misplacedAddresses } from "../../model/subnet";
import type { Cloud } from "../cloud/cloud";
import type { ClusterNetwork } from "../cluster-network";
import type { FleetSettings } from "./fleet";
import { type Flavors, knownFlavorOf } from "../../model/node-group";
import { mapInput } from "../../validation/inputs";

/** Nova's default for `server_group_members`. Smaller groups are not worth asking about. */
const USUAL_SERVERS_PER_GROUP = 10;

/**
 * Why no new server of the group can be built. `setting` is the path of the group's settings, such as
 * `nodeGroups.workers`.
 */
export function buildRefusals(
  { context: { cloud }, subnets }: ClusterNetwork,
  setting: string,
  group: FleetSettings,
): pulumi.Output<string[]> {
  const { image, diskGiB } = group;
  const found = [
    mapInputs({ image, diskGiB }, ({ image, diskGiB }) => imageRefusal(cloud, setting, image, diskGiB)),
    subnets.nodeLayout.apply((subnet) => {
      // An adopted port has its address already, even if that is in the allocation pool.
      const nodes = group.nodes.filter((number) => !group.adopt[number]);
      const misplaced = misplacedAddresses(subnet, { ...group, nodes });
      return (
        misplaced &&
        `${setting}.${misplaced.path.join()} is "${group.firstAddress ?? group.addresses}": ${misplaced.fix}`
      );
    }),
    mapInput(group.zones, (zones) => zoneRefusal(cloud, setting, zones)),
    quotaRefusal(cloud, setting, group),
  ];
  return pulumi.all(found).apply((all) => all.filter((why): why is string => Boolean(why)));
}

/** For each flavor that no server can be built with or resized to, the reason. */
export function flavorRefusals(cloud: Cloud, setting: string, group: FleetSettings) {
  const { flavor, nodeFlavors, nodes, diskGiB, controlPlanesOf } = group;
  return mapInputs({ flavor, nodeFlavors }, (flavors) =>
    knownFlavorRefusals(cloud, setting, { ...flavors, nodes, diskGiB, controlPlanesOf }),
  );
}

async function knownFlavorRefusals(
  cloud: Cloud,
  setting: string,
  group: pulumi.Unwrap<Flavors> & Pick<FleetSettings, "nodes" | "diskGiB" | "controlPlanesOf">,
): Promise<Record<string, string>> {
  const names = [...new Set(group.nodes.map((number) => knownFlavorOf(group, number)))];
  const flavors = await Promise.all(names.map((name) => cloud.flavor(name)));
  const reasons = names.flatMap((name, index) => {
    const given = `${setting}.${name === group.flavor ? "flavor" : "nodeFlavors"} "${name}"`;
    const flavor = flavors[index];
    if (!flavor)
      return [[name, `${given} names no single flavor; choose one from \`openstack flavor list\``]];
    const sizes = { cpus: flavor.vcpus, memoryMiB: flavor.ram };
    const [tooSmall] = group.controlPlanesOf ? tooSmallForKubeadm(group.controlPlanesOf, sizes) : [];
    if (tooSmall) return [[name, `${given} is too small: ${tooSmall[1]}`]];
    return flavor.disk || group.diskGiB
      ? []
      : [[name, `${given} has no disk; set ${setting}.diskGiB to boot from a volume`]];
  });
  return Object.fromEntries(reasons);
}

async function imageRefusal(cloud: Cloud, setting: string, name: string, diskGiB = Infinity) {
  const image = await cloud.image(name);
  if (image.id === undefined) return `image "${name}" ${image.missing}`;
  if (diskGiB >= image.minDiskGiB) return undefined;
  return `${setting}.diskGiB is ${diskGiB}, and image "${name}" needs ${image.minDiskGiB}; raise it`;
}

async function zoneRefusal(cloud: Cloud, setting: string, zones: string[]) {
  const known = zones.length > 0 ? await cloud.computeZones() : [];
  const unknown = zones.find((zone) => !known.includes(zone));
  return (
    unknown &&
    `${setting} names the zone "${unknown}", which is not available; choose from ${known.join(", ")}`
  );
}

async function quotaRefusal(cloud: Cloud, setting: string, { nodes, antiAffinity }: FleetSettings) {
  if (antiAffinity === "none" || nodes.length <= USUAL_SERVERS_PER_GROUP) return undefined;
  const limit = await cloud.serversPerGroup();
  if (limit < 0 || nodes.length <= limit) return undefined;
  return (
    `${setting}.nodes has ${nodes.length}, and the quota server_group_members is ${limit}; ` +
    "have it raised, split the group, or set antiAffinity to none"
  );
}
