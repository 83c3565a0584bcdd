// One machine's server and its data disks.
import * as pulumi from "@pulumi/pulumi";
import { devicesOf } from "../../machines/devices/devices";
import type { Devices } from "../../machines/devices/script";
import type { Dependency } from "../../machines/rollout/rollout";
import { zoneOf } from "../../model/nodes";
import { flavorOf } from "../../runtime/flavors";
import { fieldOf, mapInput } from "../../validation/inputs";
import type { PluginResource } from "../cloud/plugin";
import { type FleetMachine, type FleetParts, labelsOf } from "./fleet-addresses";

/** A change to one of these would replace a server, so it waits for the next generation. */
const FIRST_BOOT_INPUTS = [
  "userData",
  "bootVolume",
  "availabilityZone",
  "affinityGroup",
  "networkInterfaces",
  "agent",
];

export interface ServerArgs {
  userData: (devices?: pulumi.Output<Devices>) => pulumi.Input<string> | undefined;
  dependsOn: Promise<Dependency[]>;
  affinityGroup?: pulumi.Output<string>;
}

export interface ServerParts {
  server: PluginResource<"Server">;
  attachments: pulumi.Resource[];
  /** The data disks, by name. */
  volumes: Record<string, PluginResource<"Volume">>;
  /** Absent if the guest has nothing to mount. */
  devices?: pulumi.Output<Devices>;
  /** Changes whenever the server may have been rebuilt or restarted. */
  incarnation: pulumi.Output<string>;
}

const plannedZone = ({ group }: FleetParts, number: number) =>
  mapInput(group.zones, (zones) => zoneOf(zones, number));

function makeDataDisks(fleet: FleetParts, { number, key, name }: FleetMachine) {
  const { site, group } = fleet;
  return Object.entries(group.dataDisks).map(([disk, given]) => {
    const inputs = {
      name: `${name}-${disk}`.slice(0, 63),
      availabilityZone: plannedZone(fleet, number),
      labels: labelsOf(fleet, number, { disk }),
      size: fieldOf(given, "sizeGiB"),
      performanceClass: fieldOf(given, "type"),
    };
    const opts = {
      ...site.opts,
      ignoreChanges: ["availabilityZone", "performanceClass"],
      protect: site.inventory.protectionOf(group, number).disk(disk) || undefined,
    };
    return [disk, site.project.make("Volume", `${key}.${disk}`, inputs, opts)] as const;
  });
}

export function makeServer(fleet: FleetParts, machine: FleetMachine, args: ServerArgs): ServerParts {
  const { site, group } = fleet;
  const { number, key, name, nic, generation } = machine;
  const volumes = makeDataDisks(fleet, machine);
  const byName = Object.fromEntries(volumes);
  const devices = devicesOf(group.dataDisks, (disk) => byName[disk]?.volumeId ?? "");
  const userData = args.userData(devices);

  const inputs = {
    name,
    machineType: flavorOf(group, number),
    // A rebuilt server stays in the zone of its data disks.
    availabilityZone: volumes[0]?.[1].availabilityZone ?? plannedZone(fleet, number),
    networkInterfaces: [nic.networkInterfaceId],
    bootVolume: {
      sourceType: "image",
      sourceId: group.image,
      size: group.diskGiB,
      performanceClass: group.diskType,
      deleteOnTermination: mapInput(group.keepBootVolume ?? false, (keep) => !keep),
    },
    affinityGroup: args.affinityGroup,
    // Without this, the provider replaces a server for any change at all.
    agent: { provisioningPolicy: "NEVER" },
    userData: userData === undefined ? undefined : pulumi.secret(userData),
    labels: mapInput(group.metadata, (own) => ({ ...own, ...labelsOf(fleet, number, { generation }) })),
  };
  const server = site.project.make("Server", key, inputs, {
    parent: site.parent,
    dependsOn: args.dependsOn,
    ignoreChanges: FIRST_BOOT_INPUTS,
    replacementTrigger: generation,
    protect: site.inventory.protectionOf(group, number).machine || undefined,
  });

  // The disks are attached one after the other, so that the guest always finds them in the order of their names.
  const attachments: pulumi.Resource[] = [];
  for (const [disk, { volumeId }] of volumes) {
    const opts = { parent: site.parent, dependsOn: attachments.slice(-1), deletedWith: server };
    attachments.push(
      site.project.make(
        "ServerVolumeAttach",
        `${key}.${disk}`,
        { serverId: server.serverId, volumeId },
        opts,
      ),
    );
  }
  const incarnation = pulumi.interpolate`${server.id} ${server.machineType}`;
  return { server, attachments, volumes: byName, devices, incarnation };
}
