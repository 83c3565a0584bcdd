// A machine's data disks, which outlive its server.
import * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import { zoneOf } from "../../model/nodes";
import { type CheckedInput, fieldOf, mapInput } from "../../validation/inputs";
import type { FleetMachine } from "./fleet-addresses";
import type { ServerContext } from "./server";

/** What an adopted volume keeps as it is. */
const AS_ADOPTED = ["name", "description", "metadata", "imageId", "snapshotId", "sourceVolId"];

/** Pulumi leaves out an input whose Output turns out to be undefined. */
export const typeOf = (disk: CheckedInput<{ type?: CheckedInput<string> }>) =>
  fieldOf(disk, "type") as pulumi.Input<string> | undefined;

export function makeDataDisks(
  {
    key,
    name,
    number,
    protection,
    adoption,
  }: Pick<FleetMachine, "key" | "name" | "number" | "protection" | "adoption">,
  { network, group, owner, parent }: ServerContext,
) {
  // Many clouds have zones for servers and a single one for volumes.
  const volumeZone = (zones: string[]) => {
    const zone = zoneOf(zones, number);
    return zone && network.context.cloud.volumeZones().then((all) => all.find((each) => each === zone));
  };
  const volumes = Object.entries(group.dataDisks).map(([disk, given]) => {
    const inputs = {
      name: pulumi.interpolate`${name}-${disk}`,
      size: fieldOf(given, "sizeGiB"),
      volumeType: typeOf(given),
      availabilityZone: mapInput(group.zones, volumeZone) as pulumi.Input<string> | undefined,
      enableOnlineResize: true,
      metadata: owner,
    };
    const volume = new openstack.blockstorage.Volume(`${key}.${disk}`, inputs, {
      parent,
      dependsOn: network.context.guardsPassed,
      ignoreChanges: ["availabilityZone", "volumeType", ...(adoption?.volumeIds[disk] ? AS_ADOPTED : [])],
      import: adoption?.volumeIds[disk],
      protect: protection.disk(disk) || undefined,
    });
    return [disk, volume] as const;
  });
  return Object.fromEntries(volumes);
}

/** The disks are attached one after the other, so that the guest always finds them in the order of their names. */
export function attachDataDisks(
  { key, volumes, adoption }: FleetMachine,
  server: openstack.compute.Instance,
  parent: pulumi.Resource,
) {
  const attachments: openstack.compute.VolumeAttach[] = [];
  for (const [disk, volume] of Object.entries(volumes)) {
    const inputs = { instanceId: server.id, volumeId: volume.id };
    // `deletedWith` keeps Pulumi from detaching a disk from a running server that is about to be shut down and
    // deleted.
    const opts = { parent, dependsOn: attachments.slice(-1), deleteBeforeReplace: true, deletedWith: server };
    const adopted = adoption?.volumeIds[disk] && {
      import: `${adoption.serverId}/${adoption.volumeIds[disk]}`,
      ignoreChanges: ["device"],
    };
    attachments.push(new openstack.compute.VolumeAttach(`${key}.${disk}`, inputs, { ...opts, ...adopted }));
  }
  return attachments;
}
