import { basename } from "node:path/posix";
import type { DomainHardware } from "../render/xml";
import { isRaised } from "./lifecycle";
import { isOurs, type OwnerMetadata } from "./ownership";
import { rootOf, type Virsh } from "./virsh";

/** One file of a disk, and its backing file. */
interface Layer {
  source?: { file?: string };
  backingStore?: Layer;
}

export interface AttachedDisk extends Layer {
  target: { dev: string };
  serial?: string;
}

/** The parts of a domain's XML that the driver reads. */
export interface DomainDefinition extends OwnerMetadata {
  name: string;
  type: string;
  vcpu: { text: string; current?: string };
  /** Always in KiB. */
  memory: { text: string };
  cpu?: { mode?: string };
  devices: {
    disk?: AttachedDisk[];
    interface?: {
      mac: { address: string };
      source?: { network?: string; bridge?: string; portid?: string };
      filterref?: { filter: string };
    }[];
    graphics?: { type: string }[];
  };
}

/** What tells the stack's devices from those that were added by hand. */
export interface OwnDevices extends Partial<DomainHardware> {
  /** The stack's owner id. See `OnHost.mark`. */
  mark: string;
}

/** A domain as it is stored, which is how it will start. */
export async function findDomain(virsh: Virsh, name: string): Promise<DomainDefinition | undefined> {
  return (await virsh.has("domain", name)) ? virsh.xml("dumpxml", name, "--inactive") : undefined;
}

/** Like `findDomain`, but ignores a domain that this stack did not make. */
export async function findOwnDomain(virsh: Virsh, name: string, ownerId: string) {
  const domain = await findDomain(virsh, name);
  return domain && isOurs(domain, ownerId) ? domain : undefined;
}

/** The stored definitions of the host's domains, except those named in `skipped`. */
export async function allDomains(virsh: Virsh, skipped = new Set<string>()): Promise<DomainDefinition[]> {
  const names = (await virsh.lines("list", "--all", "--name")).filter((name) => !skipped.has(name));
  const documents = await virsh.askEach(
    names.map((name) => ["dumpxml", "--domain", name, "--inactive"]),
    // On a busy host, a domain may have gone since it was listed.
    async (question) => ((await virsh.has("domain", `${question[2]}`)) ? virsh.run(...question) : ""),
  );
  return documents.filter(Boolean).map((xml) => rootOf<DomainDefinition>(xml));
}

/** A domain as it runs now, or as it is stored if it does not. */
export function liveDomain(virsh: Virsh, name: string): Promise<DomainDefinition> {
  return virsh.xml("dumpxml", name);
}

/** The generation that the machine was built at, if the state is older and has a lower one. */
export function laterGeneration(domain: OwnerMetadata | undefined, inState: string | undefined) {
  const generation = domain?.metadata?.["kf:owner"]?.generation;
  return generation && isRaised(inState, generation) ? { generation } : {};
}

/** The file that a disk writes to, followed by its chain of backing files. */
function filesOf({ source, backingStore }: Layer): string[] {
  return [...(source?.file ? [source.file] : []), ...(backingStore ? filesOf(backingStore) : [])];
}

export function uses(domain: DomainDefinition | undefined, volume: string): boolean {
  return (domain?.devices.disk ?? []).flatMap(filesOf).some((file) => basename(file) === volume);
}

/**
 * Whether a domain has more than its boot disk and seed. Data disks outlive the domain, so it must shut down cleanly.
 */
export const hasDataDisks = ({ devices: { disk = [] } }: DomainDefinition) => disk.length > 2;

/** The volume that the stack made for this boot disk or data disk. Any other disk has none. */
export function ownVolumeOf(disk: AttachedDisk, { mark: ownerId, bootDisk, dataDisks = {} }: OwnDevices) {
  const named = (ending: string) =>
    filesOf(disk).find((file) => file.endsWith(`-${ownerId}-${ending}.qcow2`));
  if (disk.target.dev === "vda") return named("boot") ?? bootDisk;
  if (!disk.serial) return undefined;
  return named(`data-${disk.serial}`) ?? new Map(Object.entries(dataDisks)).get(disk.serial);
}

/** The hardware of a domain that the stack manages, without the devices that were added by hand. */
export function hardwareOf(
  { vcpu, memory, metadata, devices }: DomainDefinition,
  own: OwnDevices,
): DomainHardware {
  const { disk: disks = [], interface: interfaces = [], graphics = [] } = devices;
  const volumes = disks.flatMap((disk) => {
    const path = ownVolumeOf(disk, own);
    return path ? [{ path, serial: disk.target.dev === "vda" ? undefined : disk.serial }] : [];
  });
  const seeds = disks
    .flatMap(filesOf)
    .filter((file) => file === own.seed || file.endsWith(`-${own.mark}-seed.iso`));
  return {
    cpus: Number(vcpu.current ?? vcpu.text),
    memoryMiB: Number(memory.text) / 1024,
    // A running domain shows the model that its mode led to, so the mode is read from the metadata.
    cpuMode: metadata?.["kf:owner"]?.cpuMode ?? "",
    vnc: graphics.some(({ type }) => type === "vnc"),
    bootDisk: volumes.find(({ serial }) => !serial)?.path ?? "",
    seed: seeds[0] ?? "",
    dataDisks: Object.fromEntries(volumes.flatMap(({ serial, path }) => (serial ? [[serial, path]] : []))),
    interfaces: interfaces
      .filter(({ mac }) => own.interfaces?.some((each) => each.mac === mac.address))
      .map(({ mac, source = {}, filterref }) => ({
        mac: mac.address,
        ...(source.network ? { network: source.network } : { bridge: source.bridge ?? "" }),
        ...(filterref && { filter: filterref.filter }),
      })),
  };
}
