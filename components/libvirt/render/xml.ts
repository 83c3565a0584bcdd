// libvirt's XML, as described at https://libvirt.org/format.html.
import XMLBuilder from "fast-xml-builder";
import { prefixLength } from "../../model/cidr";
import type { MachineLabels } from "../plan/cluster";

const builder = new XMLBuilder({
  ignoreAttributes: false,
  attributeNamePrefix: "$",
  textNodeName: "text",
  suppressEmptyNode: true,
  suppressBooleanAttributes: false,
  format: true,
});

/** Keys that start with `$` are attributes, and `text` is an element's text. Whatever is `undefined` is left out. */
export function toXml(root: object): string {
  return builder.build(JSON.parse(JSON.stringify(root)));
}

const amount = (value: number, unit: string) => ({ $unit: unit, text: value });

export function ownerMetadata(attributes: Record<string, string>, own: Record<string, string> = {}) {
  const entries = Object.entries({ "xmlns:kf": "urn:kube-foundation", ...attributes });
  const children = Object.entries(own).map(([key, value]) => ({ $key: key, $value: value }));
  const element = Object.fromEntries(entries.map(([key, value]) => [`$${key}`, value]));
  return { "kf:owner": { ...element, "kf:entry": children.length > 0 ? children : undefined } };
}

export function poolXml(name: string, path: string): string {
  return toXml({ pool: { $type: "dir", name, target: { path } } });
}

export interface VolumeDefinition {
  name: string;
  format: "qcow2" | "raw";
  bytes: number;
  base?: { path: string; format: string };
}

export function volumeXml({ name, format, bytes, base }: VolumeDefinition): string {
  return toXml({
    volume: {
      name,
      capacity: amount(bytes, "bytes"),
      allocation: amount(0, "bytes"),
      target: {
        format: { $type: format },
        permissions: { mode: "0600" },
        // libvirt's default is the older version, whose disks can neither discard nor grow past a snapshot.
        compat: format === "qcow2" ? "1.1" : undefined,
      },
      backingStore: base && { path: base.path, format: { $type: base.format } },
    },
  });
}

export interface OwnNetwork {
  name: string;
  mode: string;
  cidr: string;
  gateway: string;
  domain: string;
  forwarders: string[];
  mtu?: number;
}

/** What a new definition has to carry over from the one that it replaces. */
export interface KeptOfNetwork {
  uuid?: string;
  bridge?: string;
  mac?: string;
  names?: { ip: string; hostname: string[] }[];
}

/** A network without DHCP, as every machine is told its address. */
export function networkXml(network: OwnNetwork, ownerId: string, kept: KeptOfNetwork = {}): string {
  return toXml({
    network: {
      name: network.name,
      uuid: kept.uuid,
      metadata: ownerMetadata({ mark: ownerId }),
      forward: { $mode: network.mode },
      bridge: { $name: kept.bridge, $stp: "off" },
      mtu: network.mtu && { $size: network.mtu },
      mac: kept.mac && { $address: kept.mac },
      domain: { $name: network.domain, $localOnly: "yes" },
      dns: {
        forwarder: network.forwarders.map(($addr) => ({ $addr })),
        host: kept.names?.map(({ ip, hostname }) => ({ $ip: ip, hostname })),
      },
      ip: { $address: network.gateway, $prefix: prefixLength(network.cidr) },
    },
  });
}

export interface DomainHardware {
  cpus: number;
  memoryMiB: number;
  cpuMode: string;
  vnc: boolean;
  /** Disks are paths on the host. */
  bootDisk: string;
  seed: string;
  dataDisks: Record<string, string>;
  interfaces: { mac: string; network?: string; bridge?: string; filter?: string }[];
}

export interface DomainDescription extends DomainHardware {
  name: string;
  labels: MachineLabels;
  /** The user's own. */
  metadata?: Record<string, string>;
  consoleFile: string;
  /**
   * The generation that the machine was built at. It is kept on the host too, as a state can be older than the
   * machine.
   */
  generation: string;
}

/** The mode in a domain's XML for the `libvirt.cpuMode` setting. */
export function cpuModeOn(domainType: string, setting: string): string {
  if (setting !== "auto") return setting;
  return domainType === "kvm" ? "host-passthrough" : "custom";
}

/** The oldest model with x86-64-v2, which many guests need and QEMU's default lacks. */
export const EMULATED_CPU = "Nehalem";

export function domainXml(domain: DomainDescription, ownerId: string, type: "kvm" | "qemu"): string {
  const { name, labels, cpuMode, generation } = domain;
  const mode = cpuModeOn(type, cpuMode);
  return toXml({
    domain: {
      $type: type,
      name,
      metadata: ownerMetadata({ mark: ownerId, ...labels, cpuMode, generation }, domain.metadata),
      memory: amount(domain.memoryMiB, "MiB"),
      vcpu: domain.cpus,
      os: { type: { $arch: "x86_64", text: "hvm" }, boot: { $dev: "hd" } },
      features: { acpi: {}, apic: {} },
      cpu: { $mode: mode, model: mode === "custom" ? EMULATED_CPU : undefined },
      clock: { $offset: "utc" },
      devices: devices(domain),
    },
  });
}

function devices({ bootDisk, seed, dataDisks, interfaces, consoleFile, vnc }: DomainDescription) {
  // Disks are files, not volumes, as AppArmor's helper does not follow a volume to its path.
  const disk = (index: number, file: string, format: string) => ({
    $type: "file",
    $device: "disk",
    driver: { $name: "qemu", $type: format, $discard: "unmap" },
    source: { $file: file },
    target: { $dev: `vd${String.fromCharCode("a".charCodeAt(0) + index)}`, $bus: "virtio" },
  });
  return {
    disk: [
      disk(0, bootDisk, "qcow2"),
      // The seed is a disk and not a CD-ROM, for which some cloud kernels have no driver.
      { ...disk(1, seed, "raw"), readonly: {} },
      ...Object.keys(dataDisks)
        .sort()
        .map((serial, i) => ({ ...disk(i + 2, dataDisks[serial] ?? "", "qcow2"), serial })),
    ],
    controller: { $type: "usb", $model: "none" },
    interface: interfaces.map(({ mac, network, bridge, filter }) => ({
      $type: network ? "network" : "bridge",
      mac: { $address: mac },
      source: { $network: network, $bridge: bridge },
      model: { $type: "virtio" },
      filterref: filter && { $filter: filter },
    })),
    serial: { $type: "pty", log: { $file: consoleFile, $append: "off" } },
    channel: { $type: "unix", target: { $type: "virtio", $name: "org.qemu.guest_agent.0" } },
    graphics: vnc ? { $type: "vnc", $autoport: "yes", $listen: "127.0.0.1" } : undefined,
    // Debian's images do not boot without a display adapter.
    video: { model: { $type: "vga" } },
    rng: { $model: "virtio", backend: { $model: "random", text: "/dev/urandom" } },
  };
}
