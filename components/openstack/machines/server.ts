// One machine's server.
import * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import { asOutput } from "../../runtime/arguments";
import { zoneOf } from "../../model/nodes";
import { firstNameOf, type WantedGroup } from "../../machines/inventory/planned-run";
import { GENERATION_KEY, ownerMetadata } from "../../model/node-group";
import type { ClusterNetwork } from "../cluster-network";
import type { FleetSettings } from "./fleet";
import type { FleetMachine } from "./fleet-addresses";
import { flavorOf } from "../../runtime/flavors";
import { attachDataDisks, typeOf } from "./data-disks";
import { attachFurtherPorts } from "./further-ports";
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

/** What an adopted server keeps as it is. */
const AS_ADOPTED = ["tags", "securityGroups", "availabilityZoneHints", "flavorName"];

/** What a group's servers have in common. */
export function serverContext(
  network: ClusterNetwork,
  group: FleetSettings & WantedGroup,
  parent: pulumi.Resource,
) {
  const tags = asOutput([network.tags, group.tags]).apply((all) => [...new Set(all.flat())].sort());
  // A missing image or flavor is tolerated here for a server that exists already. The guard refuses to build any
  // other.
  const imageId = asOutput(group.image).apply(
    async (image) => (await network.context.cloud.image(image)).id ?? image,
  );
  const owner = ownerMetadata(network.context.settings.clusterName, firstNameOf(group), group.role);
  return { network, group, tags, imageId, owner, parent };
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
  const { adoption, volumes } = machine;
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
      ignoreChanges: [...FIRST_BOOT_INPUTS, ...(adoption ? AS_ADOPTED : [])],
      import: adoption?.serverId,
      replacementTrigger: trigger ?? machine.generation,
      // The old server has to let go of the port first.
      deleteBeforeReplace: true,
      // `false` would override a `protect` option on the component.
      protect: machine.protection.machine || undefined,
    },
  );

  requireHealthy(machine, server);

  const attachments = attachDataDisks(machine, server, parent);
  const interfaces = attachFurtherPorts(machine, server, attachments, parent);
  return { server, serverGroup, attachments, interfaces };
}

/** An adopted server keeps the metadata that it has. */
function metadataOf({ adoption, generation }: FleetMachine, { network, group, owner }: ServerContext) {
  const ours = { ...owner, [GENERATION_KEY]: generation };
  if (!adoption) return mapInput(group.metadata, (own) => ({ ...own, ...ours })) as pulumi.Inputs;
  const found = network.context.cloud.server(adoption.serverId).then((server) => server?.metadata);
  return asOutput({ found, own: group.metadata, ours }).apply(({ found, own, ours }) => ({
    ...found,
    ...own,
    ...ours,
    [ADOPTED_KEY]: "true",
  }));
}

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
