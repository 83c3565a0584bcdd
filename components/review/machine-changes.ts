// The machines and disks that change, with their sizes, zones and images.
import { BALANCER_GROUP } from "../model/api";
import { groupBy } from "../model/group-by";
import { backendReviews } from "./backends";
import { diskTitle, isDisk, type MachineChange, withFate } from "./machines";
import type { Change, Preview } from "./preview";
import type { SettingChange } from "./settings";
import { type Resource, type Stack, textOf } from "./stack";
import { identifier, listed, named, ours, type Phrase, say } from "./words";

const FATES = {
  deleted: "Deleted",
  rebuilt: "Replaced",
  restarted: "Restarted",
  started: "Started",
  added: "Added",
  changed: "Changed while running",
};

/** The inputs that a machine's size in words stands for. */
const SIZES = ["flavorId", "flavorName", "machineType", "cpus", "vcpu", "memoryMiB", "memory"];

function sectionsOf(place: MachineChange["place"]): string[] {
  if (place?.job === "bastion") return ["bastion"];
  if (place?.job !== "balancer") return [`nodeGroups.${place?.group}`];
  return place.group === BALANCER_GROUP ? ["libvirt.balancer", "api"] : ["ingress"];
}

/** Gives a function that reads a setting of the machine's group. */
function settingsOf({ place }: MachineChange, stack: Stack) {
  const sections = sectionsOf(place);
  return (key: string) => sections.map((section) => stack.settings?.[`${section}.${key}`]).find(Boolean);
}

function sizeOf(machine: MachineChange, resource: Resource, stack: Stack): Phrase | undefined {
  const recorded = (key: string) => textOf(settingsOf(machine, stack)(key));
  return backendReviews.map((backend) => backend.sizeOf(resource, recorded)).find(Boolean);
}

function imageOf(machine: MachineChange, stack: Stack): string | undefined {
  return textOf(settingsOf(machine, stack)("image") ?? stack.settings?.image);
}

function detailsOf(machine: MachineChange, { before, after }: Preview): Phrase[] {
  const { fate, resource, old, keys } = machine;
  if (fate === "deleted") return [];
  const [was, is] = [old && sizeOf(machine, old, before), sizeOf(machine, resource, after)];
  const isResized = was && is && was.render(String) !== is.render(String);
  const size = isResized ? say`from ${was} to ${is}` : is && say`with ${is}`;
  if (fate === "added" || fate === "rebuilt") {
    const image = imageOf(machine, after);
    return [size ?? [], image ? say`on the image ${image}` : []].flat();
  }
  const causes = keys.filter((key) => !isResized || !SIZES.includes(key)).map(identifier);
  return [isResized && size ? size : [], causes.length > 0 ? say`for ${listed(causes)}` : []].flat();
}

function zonesOf(machines: MachineChange[], stack: Stack): Phrase[] {
  const zones = machines.flatMap((machine) => {
    const planned = [settingsOf(machine, stack)("zones") ?? settingsOf(machine, stack)("zone") ?? []].flat();
    const number = Number(machine.resource.name.split("-").at(-1)) || 1;
    return (
      textOf(machine.resource.inputs.availabilityZone) ?? textOf(planned[(number - 1) % planned.length]) ?? []
    );
  });
  const shares = [...groupBy(zones, String)].map(([zone, { length }]) =>
    length === machines.length ? say`${zone}` : say`${zone} (${length})`,
  );
  return shares.length > 0
    ? [say`in the ${ours(shares.length > 1 ? "zones" : "zone")} ${listed(shares)}`]
    : [];
}

export function machineChanges(
  preview: Preview,
  machines: MachineChange[],
  settings: SettingChange[],
): Phrase[] {
  const ofMachines = Object.entries(FATES).flatMap(([fate, done]) => {
    const some = machines
      .filter((machine) => machine.fate === fate && !machine.isRepair)
      .map((machine) => ({ machine, details: detailsOf(machine, preview) }));
    const alike = groupBy(some, ({ machine: { place }, details }) =>
      JSON.stringify([place, details.map((detail) => detail.render(String))]),
    );
    return [...alike.values()].map((group) => {
      const members = group.map(({ machine }) => machine);
      const details = [
        ...(group[0]?.details ?? []),
        ...zonesOf(members, fate === "deleted" ? preview.before : preview.after),
      ];
      const names = named(members.map(({ name }) => name));
      return details.reduce((line, detail) => say`${line}, ${detail}`, say`${ours(done)}: ${names}`);
    });
  });

  const isNewImage = settings.some(({ path }) => /(^|[. ])image(Checksum)?$/.test(path));
  const behind = isNewImage ? onOldImages(preview.after, machines) : [];
  const ofImages =
    behind.length > 0 ? [say`Still on an old image until their generation is raised: ${named(behind)}`] : [];
  return [...ofMachines, ...ofImages, ...diskChanges(preview, machines)].map((line) => say`${line}.`);
}

/** The names of the machines that stay, and that were built from another image than a new one would get. */
export function onOldImages(stack: Stack, machines: MachineChange[]): string[] {
  return withFate(machines, "kept", "changed", "restarted", "started")
    .filter(({ resource }) => backendReviews.some((backend) => backend.hasOldImage(resource, stack)))
    .map(({ name }) => name);
}

function diskChanges({ changes }: Preview, machines: MachineChange[]): Phrase[] {
  const gibOf = (disk?: Resource) => {
    const { sizeGiB, size } = disk?.inputs ?? {};
    // The provider driver gives a size in bytes.
    return Number(sizeGiB ?? (disk?.kind === "libvirt.Volume" ? Number(size) / 2 ** 30 : size)) || undefined;
  };
  const bootDisks = new Set(machines.map(({ resource }) => `${resource.name}-boot`));
  const disks = changes.filter(({ resource, isRepair }) => isDisk(resource) && !isRepair);
  const added = disks.filter(({ action, resource }) => action === "create" && !bootDisks.has(resource.name));
  const grown = disks.filter(
    ({ action, keys }) => action === "update" && keys.some((key) => /^size/.test(key)),
  );
  const lines = (done: string, all: Change[]) =>
    [...groupBy(all, ({ old, resource }) => `${gibOf(old)} ${gibOf(resource)}`).values()].map((some) => {
      const [was, is] = [gibOf(some[0]?.old), gibOf(some[0]?.resource)];
      const size = was && is ? say`, from ${was} to ${is} GiB` : is ? say`, of ${is} GiB` : say``;
      return say`${ours(done)}: ${named(some.map(({ resource }) => diskTitle(resource)))}${size}`;
    });
  return [...lines("New disks", added), ...lines("Larger disks", grown)];
}
