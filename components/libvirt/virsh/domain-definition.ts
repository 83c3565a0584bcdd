import type { DomainHardware } from "../../render/libvirt-xml";
import type { Marked } from "./ownership";
import type { Virsh } from "./virsh";

/** The parts of a domain's XML that the driver reads. */
export interface DomainDefinition extends Marked {
  type: string;
  vcpu: { text: string; current?: string };
  /** Always in KiB. */
  memory: { text: string };
  cpu?: { mode?: string };
  devices: {
    disk?: { source?: { file?: string }; target: { dev: string }; serial?: string }[];
    interface?: {
      mac: { address: string };
      source?: { network?: string; bridge?: string };
      filterref?: { filter: string };
    }[];
    graphics?: { type: string }[];
  };
}

/** A domain as it is stored, which is how it will start. */
export async function findDomain(virsh: Virsh, name: string): Promise<DomainDefinition | undefined> {
  return (await virsh.has("domain", name)) ? virsh.xml("dumpxml", name, "--inactive") : undefined;
}

/** A domain as it runs now, or as it is stored if it does not. */
export function liveDomain(virsh: Virsh, name: string): Promise<DomainDefinition> {
  return virsh.xml("dumpxml", name);
}

export function hardwareOf({ vcpu, memory, metadata, devices }: DomainDefinition): DomainHardware {
  const { disk = [], interface: interfaces = [], graphics = [] } = devices;
  const [boot, seed, ...data] = disk.map(({ source, serial, target }) => ({
    name: serial ?? target.dev,
    path: source?.file ?? "",
  }));
  return {
    cpus: Number(vcpu.current ?? vcpu.text),
    memoryMiB: Number(memory.text) / 1024,
    // A running domain shows the model that its mode led to, so the mode is read from the metadata.
    cpuMode: metadata?.["kf:owner"]?.cpuMode ?? "",
    vnc: graphics.some(({ type }) => type === "vnc"),
    bootDisk: boot?.path ?? "",
    seed: seed?.path ?? "",
    dataDisks: Object.fromEntries(data.map(({ name, path }) => [name, path])),
    interfaces: interfaces.map(({ mac, source = {}, filterref }) => ({
      mac: mac.address,
      ...(source.network ? { network: source.network } : { bridge: source.bridge ?? "" }),
      ...(filterref && { filter: filterref.filter }),
    })),
  };
}
