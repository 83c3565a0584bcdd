// Changes in the cloud that the provider would answer with a rebuild or a raw error, found before it acts.
import * as pulumi from "@pulumi/pulumi";
import { groupBy } from "../../model/group-by";
import { asOutput, refuse } from "../../runtime/arguments";
import { type StoredResource, storedResources } from "../../runtime/stack-state";
import type { BuiltMachine } from "../../machines/inventory/planned-run";
import type { Cloud } from "../cloud/cloud";
import type { FleetSettings } from "./fleet";
import type { FleetMachine } from "./fleet-addresses";
import { knownFlavorOf } from "../../model/node-group";
import { isRecovering } from "../cloud/recovering";
import { pick } from "../../validation/shapes";

interface DriftArgs {
  cloud: Cloud;
  /** The path of the group's settings. */
  setting: string;
  group: FleetSettings;
  machines: FleetMachine[];
  built: Promise<Map<number, BuiltMachine>>;
}

const SIZES = ["flavor", "nodeFlavors", "dataDisks"] as const;
type KnownArgs = Omit<DriftArgs, "group"> & {
  group: pulumi.Unwrap<Pick<FleetSettings, (typeof SIZES)[number]>>;
};

/** The outputs of what the state holds under this name in the cloud. */
type Stored = (kind: string, name: string) => StoredResource["outputs"][];

/** Resolves if the provider can safely handle the group's servers and disks, and otherwise stops the program. */
export function withoutDrift(given: DriftArgs): pulumi.Output<true> {
  if (isRecovering()) return pulumi.output(true as const);
  const facts = { names: given.machines.map(({ name }) => name), sizes: pick(given.group, SIZES) };
  return asOutput(facts).apply(async ({ names, sizes }) => {
    const args = { ...given, group: sizes };
    const byName = groupBy(await storedResources(), ({ kind, outputs }) => `${kind} ${outputs.name}`);
    const stored: Stored = (kind, name) =>
      (byName.get(`${kind} ${name}`) ?? []).map(({ outputs }) => outputs);
    const found = await Promise.all(
      args.machines.flatMap((machine, i) => [
        retiredFlavor(args, machine, `${names[i]}`, stored),
        ...Object.keys(args.group.dataDisks).map((disk) => grownDisk(args, `${names[i]}`, disk, stored)),
      ]),
    );
    const reasons = found.filter(Boolean);
    return reasons.length > 0 ? refuse(reasons.join("\n")) : (true as const);
  });
}

/**
 * Once a refresh has found a server's flavor deleted, the provider would answer a new flavor with a rebuild and not a
 * resize.
 */
async function retiredFlavor(
  { cloud, setting, group, built }: KnownArgs,
  machine: FleetMachine,
  name: string,
  stored: Stored,
) {
  const { boot } = (await built).get(machine.number) ?? {};
  if (!boot || (boot.generation && boot.generation !== (await machine.generation))) return undefined;
  const flavor = knownFlavorOf(group, machine.number);
  const wanted = await cloud.flavor(flavor);
  if (!wanted || stored("Instance", name).some(({ flavorId }) => flavorId === wanted.id)) return undefined;

  const server = await cloud.server(boot.id);
  // For a server that is gone, the look-up answers with empty values.
  if (!server?.flavorId || server.flavorName) return undefined;
  return (
    `The flavor that ${name} runs on is gone from the cloud, so the provider would rebuild the server to give it ` +
    `"${flavor}". Resize it yourself: \`openstack server resize --flavor ${wanted.id} --wait ${boot.id} && openstack server ` +
    `resize confirm ${boot.id}\`. Or raise its generation, or leave it as it is by writing its old flavor's id, ` +
    `${server.flavorId}, in ${setting}.`
  );
}

async function grownDisk(
  { cloud, setting, group }: KnownArgs,
  machine: string,
  disk: string,
  stored: Stored,
) {
  const name = `${machine}-${disk}`;
  const ids = stored("Volume", name).map(({ id }) => id);
  const volume = ids.length > 0 ? await cloud.volume(name) : undefined;
  const sizeGiB = group.dataDisks[disk]?.sizeGiB ?? 0;
  if (!volume || !ids.includes(volume.id) || volume.size <= sizeGiB) return undefined;
  return (
    `${setting}.dataDisks.${disk}.sizeGiB can't shrink from ${volume.size} to ${sizeGiB} GiB, as that would cut data ` +
    `off: ${name} has ${volume.size} GiB in the cloud, so write ${volume.size}, or make a new, smaller disk and move the data`
  );
}
