// The cluster on libvirt, as plain data for either driver.
import type { Input } from "@pulumi/pulumi";
import { createHash } from "node:crypto";
import { BALANCER_GROUP } from "../../model/api";
import { DEFAULT_IMAGE, DEFAULT_IMAGE_SUMS, isNameable } from "../../settings/libvirt";
import type { NodeGroupSettings } from "../../model/node-group";
import type { Settings } from "../../settings/settings";
import { hostAddress, hostNumber, toAddress, toNumber } from "../../model/cidr";
import { generationOf } from "../../model/generations";
import { defaultFirstHost, macOf } from "./addresses";
import { planFilter } from "./filter";
import { type NetworkPlan, planNetwork } from "./network";
import { nodeName } from "../../model/nodes";
import type { Role } from "../../model/node-group-args";
import { type CheckedInput, fieldOf, mapInput } from "../../validation/inputs";

export type LibvirtSettings = Pick<
  Settings,
  | "clusterName"
  | "distribution"
  | "image"
  | "allowedCidrs"
  | "sshAllowedCidrs"
  | "network"
  | "nodeGroups"
  | "api"
  | "ingress"
  | "libvirt"
>;

export interface MachineHardware {
  cpus: number;
  memoryMiB: number;
  cpuMode: "auto" | "host-passthrough" | "host-model";
  vnc: boolean;
  mac: string;
}

export type HardwareInputs = { [Key in keyof MachineHardware]: CheckedInput<MachineHardware[Key]> } & {
  mac: string;
};

export interface MachineLabels {
  cluster: string;
  group: string;
  role: Role | "balancer";
}

export interface ImagePlan {
  /**
   * Identifies the image: a hash of its source and checksum. For a secret source, the setting's name is hashed in its
   * place.
   */
  key: string;
  source: Input<string>;
  checksum?: string;
  /** The publisher's list of SHA-512 sums. */
  sumsUrl?: string;
  /** What messages call a source that is a secret. */
  shownAs?: string;
}

export interface MachinePlan {
  /** The machine's host name. */
  name: string;
  /** The machine's name on the hypervisor. */
  domain: string;
  number: number;
  /**
   * The group's name in today's settings. The machine's names and labels keep the group name that it was built under.
   */
  group: string;
  labels: MachineLabels;
  /** The path of the group's settings, such as `nodeGroups.workers`. */
  setting: string;
  address: string;
  hardware: HardwareInputs;
  autostart: CheckedInput<boolean>;
  /** The generation in the settings. A machine that was built at a higher generation keeps the higher one. */
  generation: string;
  image: ImagePlan;
  diskGiB: CheckedInput<number>;
  dataDisks: Record<string, { sizeGiB: CheckedInput<number>; mount?: CheckedInput<string> }>;
  userData?: Input<string>;
  networkConfig?: CheckedInput<string>;
  metadata?: NodeGroupSettings["metadata"];
  readyTimeoutSeconds: CheckedInput<number>;
}

export interface LibvirtPlan {
  /** The cluster's name on the hypervisor. */
  name: string;
  network: NetworkPlan;
  /** The address of the API and the ingress. */
  virtualAddress: string;
  /** The API's DNS name. Absent on a bridge, where libvirt serves no names. */
  apiName?: CheckedInput<string>;
  nodes: (MachinePlan & { labels: { role: Role } })[];
  balancers: MachinePlan[];
}

type Group = Omit<LibvirtSettings["libvirt"]["balancer"], "diskGiB"> &
  Pick<NodeGroupSettings, "nodes" | "dataDisks" | "diskGiB" | "renamedFrom" | "networkConfig"> &
  Partial<Pick<NodeGroupSettings, "metadata" | "nodeSizes">>;

const NODE_DISK_GIB = 20;

export function virtualAddressOf({ network, libvirt }: LibvirtSettings): string {
  return libvirt.virtualAddress ?? hostAddress(network.cidr, 2);
}

/** The balancers have the addresses right after the virtual address. */
export function balancerAddress(virtualAddress: string, number: number): string {
  return toAddress(toNumber(virtualAddress) + number);
}

export function firstHostOf(cidr: string, name: string, group: NodeGroupSettings): number {
  const { role, firstAddress, renamedFrom } = group;
  return firstAddress ? hostNumber(cidr, firstAddress) : defaultFirstHost(cidr, renamedFrom ?? name, role);
}

export function planLibvirt(settings: LibvirtSettings): LibvirtPlan {
  const { clusterName, network, nodeGroups, libvirt } = settings;
  const virtualAddress = virtualAddressOf(settings);

  const nodes = Object.entries(nodeGroups).flatMap(([name, group]) => {
    const firstAddress = hostAddress(network.cidr, firstHostOf(network.cidr, name, group));
    return planGroup(
      settings,
      { name, role: group.role, setting: `nodeGroups.${name}`, firstAddress },
      group,
    );
  });
  const balancers = planGroup(
    settings,
    {
      name: BALANCER_GROUP,
      role: "balancer",
      setting: "libvirt.balancer",
      firstAddress: balancerAddress(virtualAddress, 1),
    },
    { ...libvirt.balancer, nodes: libvirt.balancers, dataDisks: {} },
  );

  const name = libvirt.prefix ? `${libvirt.prefix}-${clusterName}` : clusterName;
  const networkPlan = planNetwork(settings, name, [
    { name: "api", address: virtualAddress },
    ...balancers,
    ...nodes,
  ]);
  const apiName = networkPlan.bridge ? undefined : mapInput(networkPlan.domain, (domain) => `api.${domain}`);
  const { mode, gateway } = networkPlan;
  const filter =
    mode === "nat" ? undefined : planFilter(settings, [...balancers, ...nodes], { virtualAddress, gateway });
  return { name, network: { ...networkPlan, filter }, virtualAddress, apiName, nodes, balancers };
}

function planGroup<Kind extends MachineLabels["role"]>(
  settings: LibvirtSettings,
  place: { name: string; role: Kind; setting: string; firstAddress: string },
  group: Group,
): (MachinePlan & { labels: { role: Kind } })[] {
  const { clusterName, libvirt } = settings;
  const { diskGiB = NODE_DISK_GIB, userData, readyTimeoutSeconds } = group;
  const dataDisks = Object.fromEntries(
    Object.entries(group.dataDisks).map(([name, disk]) => [
      name,
      {
        sizeGiB: fieldOf(disk, "sizeGiB"),
        mount: fieldOf(disk, "mount") as CheckedInput<string> | undefined,
      },
    ]),
  );
  const image = group.image
    ? planImage(`${place.setting}.image`, group.image, group.imageChecksum)
    : planImage("image", settings.image ?? DEFAULT_IMAGE, libvirt.imageChecksum);

  const firstName = group.renamedFrom ?? place.name;
  return group.nodes.map((number) => {
    const name = nodeName(clusterName, firstName, number);
    const address = toAddress(toNumber(place.firstAddress) + number - 1);
    return {
      name,
      domain: libvirt.prefix ? `${libvirt.prefix}-${name}` : name,
      number,
      group: place.name,
      labels: { cluster: clusterName, group: firstName, role: place.role },
      setting: place.setting,
      address,
      hardware: { ...sizeOf(group, number), cpuMode: libvirt.cpuMode, vnc: libvirt.vnc, mac: macOf(address) },
      autostart: libvirt.autostart,
      generation: generationOf(group, number),
      image,
      diskGiB,
      dataDisks,
      userData,
      networkConfig: group.networkConfig,
      metadata: group.metadata,
      readyTimeoutSeconds,
    };
  });
}

/** A node's own entry in `nodeSizes` comes before its group's size. */
function sizeOf(group: Pick<Group, "cpus" | "memoryMiB" | "nodeSizes">, number: number) {
  const read = (key: "cpus" | "memoryMiB") =>
    mapInput(group.nodeSizes ?? {}, (sizes) =>
      mapInput(sizes[number] ?? {}, (own) => own[key] ?? group[key]),
    ) as CheckedInput<number>;
  return { cpus: read("cpus"), memoryMiB: read("memoryMiB") };
}

function planImage(setting: string, source: Input<string>, checksum: string | undefined): ImagePlan {
  const key = createHash("sha256")
    .update(`${isNameable(source) ? source : setting}\n${checksum ?? ""}`)
    .digest("hex")
    .slice(0, 12);
  if (!isNameable(source)) return { key, source, checksum, shownAs: `in the setting "${setting}"` };
  return { key, source, checksum, ...(source === DEFAULT_IMAGE && { sumsUrl: DEFAULT_IMAGE_SUMS }) };
}
