// One machine's server, and the data disks that outlive it.
import * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import { asOutput } from "../../runtime/arguments";
import { zoneOf } from "../../model/nodes";
import { GENERATION_KEY } from "../../model/node-group";
import type { ClusterNetwork } from "../cluster-network";
import type { FleetSettings } from "./fleet";
import type { FleetMachine } from "./fleet-addresses";
import { flavorOf } from "../../runtime/flavors";
import { ADOPTED_KEY } from "./adoption";
import { takesSinglePolicy } from "../cloud/sdk";
import { requireHealthy } from "./server-health";
import { fieldOf, mapInput } from "../../validation/inputs";

/** A change to one of these would wipe or replace a server, so it waits for the next generation. */
const FIRST_BOOT_INPUTS = [
  "imageId",
  "imageName",
  "userData",
  "blockDevices",
  "availabilityZone",
  "schedulerHints",
  "configDrive",
  "keyPair",
  // A refresh changes this when the server has lost its port.
  "networks",
];

/** What an adopted server and its volumes keep as they are. */
const AS_ADOPTED = {
  server: ["tags", "securityGroups", "availabilityZoneHints", "flavorName"],
  volume: ["name", "description", "metadata", "imageId", "snapshotId", "sourceVolId"],
};

/** What a group's servers have in common. */
export function serverContext(network: ClusterNetwork, group: FleetSettings, parent: pulumi.Resource) {
  const tags = asOutput([network.tags, group.tags]).apply((all) => [...new Set(all.flat())].sort());
  // A missing image or flavor is tolerated here for a server that exists already. The guard refuses to build any
  // other.
  const imageId = asOutput(group.image).apply(
    async (image) => (await network.context.cloud.image(image)).id ?? image,
  );
  return { network, group, tags, imageId, parent };
}

export type ServerContext = ReturnType<typeof serverContext>;

export function makeServerGroup(name: string, cloudName: pulumi.Input<string>, context: ServerContext) {
  const { antiAffinity, nodes } = context.group;
  if (antiAffinity === "none" || nodes.length === 0) return undefined;
  const policy = antiAffinity === "hard" ? "anti-affinity" : "soft-anti-affinity";
  const policies = (takesSinglePolicy ? policy : [policy]) as never;
  // Another policy is another resource: replacing a server group would replace its servers.
  return new openstack.compute.ServerGroup(
    `${name}-${antiAffinity}`,
    { name: cloudName, policies },
    { parent: context.parent, dependsOn: context.network.context.guardsPassed },
  );
}

export interface ServerInputs {
  userData: pulumi.Input<string> | undefined;
  serverGroup: openstack.compute.ServerGroup | undefined;
  after: pulumi.Input<pulumi.Resource>[];
  /** A value whose change replaces the server. Default: the machine's generation. */
  trigger?: pulumi.Input<string>;
  /** Whether the server must be shut down before it is deleted, because it has work to do at shutdown. */
  drains?: boolean;
}

export function makeServer(
  machine: FleetMachine,
  { userData, serverGroup, after, trigger, drains = false }: ServerInputs,
  context: ServerContext,
) {
  const { network, group, imageId, tags, parent } = context;
  const { adoption } = machine;
  const volumes = makeDataDisks(machine, context);
  const flavorId = mapInput(
    flavorOf(group, machine.number),
    async (name) => (await network.context.cloud.flavor(name))?.id,
  );

  const server = new openstack.compute.Instance(
    machine.key,
    {
      name: machine.name,
      flavorId: flavorId as pulumi.Input<string>,
      ...bootDisks(imageId, group),
      availabilityZone: serverZone(machine, Object.values(volumes), context),
      networks: [{ port: machine.port.id }],
      schedulerHints: serverGroup && [{ group: serverGroup.id }],
      configDrive: true,
      keyPair: group.keyPair,
      // Without an explicit value, the power state would follow what a refresh finds, and a stopped server would stay
      // off.
      powerState: "active",
      stopBeforeDestroy: drains || Object.keys(volumes).length > 0,
      userData: userData === undefined ? undefined : pulumi.secret(userData),
      metadata: metadataOf(machine, context),
      tags,
    },
    {
      parent,
      dependsOn: [network.context.guardsPassed, ...after],
      // The provider copies the metadata, which may hold secrets, into this output.
      additionalSecretOutputs: ["allMetadata"],
      ignoreChanges: [...FIRST_BOOT_INPUTS, ...(adoption ? AS_ADOPTED.server : [])],
      import: adoption?.serverId,
      replacementTrigger: trigger ?? machine.generation,
      // The old server has to let go of the port first.
      deleteBeforeReplace: true,
      // `false` would override a `protect` option on the component.
      protect: machine.protection.machine || undefined,
    },
  );

  requireHealthy(machine, server);

  // The disks are attached one after the other, so that the guest always finds them in the order of their names.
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
    attachments.push(
      new openstack.compute.VolumeAttach(`${machine.key}.${disk}`, inputs, { ...opts, ...adopted }),
    );
  }
  return { server, serverGroup, volumes, attachments };
}

/** An adopted server keeps the metadata that it has. */
function metadataOf({ adoption, generation }: FleetMachine, { network, group }: ServerContext) {
  const ours = { [GENERATION_KEY]: generation };
  if (!adoption) return mapInput(group.metadata, (own) => ({ ...own, ...ours })) as pulumi.Inputs;
  const found = network.context.cloud.server(adoption.serverId).then((server) => server?.metadata);
  return asOutput({ found, own: group.metadata, ours }).apply(({ found, own, ours }) => ({
    ...found,
    ...own,
    ...ours,
    [ADOPTED_KEY]: "true",
  }));
}

/** Pulumi leaves out an input whose Output turns out to be undefined. */
const typeOf = (disk: FleetSettings["dataDisks"][string]) =>
  fieldOf(disk, "type") as pulumi.Input<string> | undefined;

function bootDisks(
  imageId: pulumi.Output<string>,
  { diskGiB, diskType, stateDisk, keepBootVolume = false }: FleetSettings,
) {
  if (!diskGiB) return { imageId };
  const volume = {
    destinationType: "volume",
    deleteOnTermination: mapInput(keepBootVolume, (keep) => !keep),
  };
  const boot = { ...volume, sourceType: "image", uuid: imageId, volumeSize: diskGiB, volumeType: diskType };
  const state = stateDisk && {
    ...volume,
    sourceType: "blank",
    volumeSize: fieldOf(stateDisk, "sizeGiB"),
    volumeType: typeOf(stateDisk),
  };
  return { blockDevices: [{ ...boot, bootIndex: 0 }, ...(state ? [{ ...state, bootIndex: 1 }] : [])] };
}

function makeDataDisks(
  { key, name, number, protection, adoption }: FleetMachine,
  { network, group, parent }: ServerContext,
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
    };
    const volume = new openstack.blockstorage.Volume(`${key}.${disk}`, inputs, {
      parent,
      dependsOn: network.context.guardsPassed,
      ignoreChanges: [
        "availabilityZone",
        "volumeType",
        ...(adoption?.volumeIds[disk] ? AS_ADOPTED.volume : []),
      ],
      import: adoption?.volumeIds[disk],
      protect: protection.disk(disk) || undefined,
    });
    return [disk, volume] as const;
  });
  return Object.fromEntries(volumes);
}

/** A rebuilt server stays in the zone of its data disks, as many clouds can't attach across zones. */
function serverZone(
  { number }: FleetMachine,
  [disk]: openstack.blockstorage.Volume[],
  { network, group }: ServerContext,
) {
  const planned = mapInput(group.zones, (zones) => zoneOf(zones, number)) as pulumi.Input<string> | undefined;
  if (!planned || !disk) return planned;
  return pulumi
    .all([
      planned,
      disk.availabilityZone,
      network.context.cloud.computeZones(),
      network.context.cloud.volumeZones(),
    ])
    .apply(([planned, zone, ofServers, ofVolumes]) =>
      ofServers.includes(zone) && ofVolumes.includes(planned) ? zone : planned,
    );
}
