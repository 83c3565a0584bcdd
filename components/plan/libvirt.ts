// The cluster on libvirt, as plain data for either driver.
import { createHash } from "node:crypto";
import { HTTP_PORT, HTTPS_PORT } from "../spec/ingress-ports";
import { BALANCER_GROUP, DEFAULT_IMAGE } from "../spec/libvirt";
import type { Later } from "../spec/later";
import type { NodeGroupSettings, Role } from "../spec/node-group";
import type { Settings } from "../spec/settings";
import { hostAddress, hostNumber, toAddress, toNumber } from "./cidr";
import { defaultFirstHost, macOf } from "./libvirt-addresses";
import { generationOf, nodeName } from "./nodes";
import { servedPorts } from "./ports";

export type LibvirtSettings = Pick<
  Settings,
  | "clusterName"
  | "distribution"
  | "image"
  | "allowedCidrs"
  | "network"
  | "nodeGroups"
  | "api"
  | "ingress"
  | "libvirt"
>;

export interface NetworkHost {
  address: string;
  mac: string;
  /** In full, with the domain. */
  names: string[];
}

/** Who may reach the guarded TCP ports of any machine. */
export interface Admissions {
  /** Ranges that may reach all of them. */
  cluster: string[];
  ports: { port: number; allowed: string[] }[];
}

export interface NetworkPlan {
  name: string;
  mode: "nat" | "route" | "bridge";
  /** The stack only adds `hosts` to it, and neither makes nor deletes it. */
  existing: boolean;
  /** In `bridge` mode, the host's bridge. There is no libvirt network then, and nothing serves `hosts`. */
  bridge?: string;
  cidr: string;
  gateway: string;
  domain: string;
  /** Where the network sends the queries that it can't answer. None means the host's resolvers. */
  forwarders: string[];
  /** What the machines ask. */
  nameservers: string[];
  hosts: NetworkHost[];
  /** Absent behind NAT, where only the host reaches the machines. */
  admissions?: Admissions;
}

export interface MachineHardware {
  cpus: number;
  memoryMiB: number;
  cpuMode: "auto" | "host-passthrough" | "host-model";
  vnc: boolean;
  mac: string;
}

export interface MachineLabels {
  cluster: string;
  group: string;
  role: Role | "balancer";
}

export interface ImagePlan {
  /** The same for the same source and checksum. */
  key: string;
  source: string;
  checksum?: string;
}

export interface MachinePlan {
  /** Its host name. */
  name: string;
  /** Its name on the hypervisor. */
  domain: string;
  number: number;
  labels: MachineLabels;
  /** Where its group stands in the settings, such as `nodeGroups.workers`. */
  setting: string;
  address: string;
  hardware: MachineHardware;
  autostart: boolean;
  generation: string;
  image: ImagePlan;
  diskGiB: number;
  dataDisks: Record<string, { sizeGiB: number }>;
  userData?: Later<string>;
  readyTimeoutSeconds: number;
}

export interface LibvirtPlan {
  /** The cluster's name on the hypervisor. */
  name: string;
  network: NetworkPlan;
  /** Of the API and the ingress. */
  virtualAddress: string;
  /** Absent on a bridge. */
  apiName?: string;
  nodes: (MachinePlan & { labels: { role: Role } })[];
  balancers: MachinePlan[];
}

type Group = Omit<LibvirtSettings["libvirt"]["balancer"], "diskGiB"> &
  Pick<NodeGroupSettings, "nodes" | "dataDisks" | "diskGiB">;

const NODE_DISK_GIB = 20;
const SSH_PORT = 22;

export function gatewayOf({ network, libvirt }: LibvirtSettings): string {
  return libvirt.gateway ?? hostAddress(network.cidr, 1);
}

export function virtualAddressOf({ network, libvirt }: LibvirtSettings): string {
  return libvirt.virtualAddress ?? hostAddress(network.cidr, 2);
}

/** The balancers follow the virtual address. */
export function balancerAddress(virtualAddress: string, number: number): string {
  return toAddress(toNumber(virtualAddress) + number);
}

export function firstHostOf(cidr: string, name: string, { role, firstAddress }: NodeGroupSettings): number {
  return firstAddress ? hostNumber(cidr, firstAddress) : defaultFirstHost(cidr, name, role);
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
  const apiName = networkPlan.bridge ? undefined : `api.${networkPlan.domain}`;
  return { name, network: networkPlan, virtualAddress, apiName, nodes, balancers };
}

function planGroup<Kind extends MachineLabels["role"]>(
  settings: LibvirtSettings,
  place: { name: string; role: Kind; setting: string; firstAddress: string },
  group: Group,
): (MachinePlan & { labels: { role: Kind } })[] {
  const { clusterName, libvirt } = settings;
  const { cpus, memoryMiB, diskGiB = NODE_DISK_GIB, dataDisks, userData, readyTimeoutSeconds } = group;
  const image = group.image
    ? planImage(group.image, group.imageChecksum)
    : planImage(settings.image ?? DEFAULT_IMAGE, libvirt.imageChecksum);

  return group.nodes.map((number) => {
    const name = nodeName(clusterName, place.name, number);
    const address = toAddress(toNumber(place.firstAddress) + number - 1);
    return {
      name,
      domain: libvirt.prefix ? `${libvirt.prefix}-${name}` : name,
      number,
      labels: { cluster: clusterName, group: place.name, role: place.role },
      setting: place.setting,
      address,
      hardware: { cpus, memoryMiB, cpuMode: libvirt.cpuMode, vnc: libvirt.vnc, mac: macOf(address) },
      autostart: libvirt.autostart,
      generation: generationOf(group, number),
      image,
      diskGiB,
      dataDisks,
      userData,
      readyTimeoutSeconds,
    };
  });
}

function planImage(image: Later<string>, checksum: string | undefined): ImagePlan {
  // `libvirtProblems` has refused an Output, as the image names a resource.
  const source = image as string;
  const key = createHash("sha256")
    .update(`${source}\n${checksum ?? ""}`)
    .digest("hex")
    .slice(0, 12);
  return { key, source, checksum };
}

function planNetwork(
  settings: LibvirtSettings,
  name: string,
  members: { name: string; address: string }[],
): NetworkPlan {
  const { clusterName, network, libvirt } = settings;
  const { mode, bridge, domain = `${clusterName}.internal` } = libvirt;
  const gateway = gatewayOf(settings);
  const hosts = members.map(({ name, address }) => ({
    address,
    mac: macOf(address),
    names: [`${name}.${domain}`],
  }));
  return {
    name: libvirt.network ?? name,
    mode,
    existing: libvirt.network !== undefined,
    bridge,
    cidr: network.cidr,
    gateway,
    domain,
    forwarders: network.nameservers ?? [],
    nameservers: bridge && network.nameservers?.length ? network.nameservers : [gateway],
    hosts,
    admissions: mode === "nat" ? undefined : planAdmissions(settings, hosts),
  };
}

function planAdmissions(settings: LibvirtSettings, hosts: NetworkHost[]): Admissions {
  const { allowedCidrs, network, libvirt, ingress } = settings;
  // On a bridge the range is shared with strangers.
  const machines = libvirt.bridge ? hosts.map(({ address }) => `${address}/32`) : [network.cidr];
  // A port is guarded on every machine, so that nobody gets around the balancer.
  const allowed = new Map([[SSH_PORT, allowedCidrs]]);
  for (const served of servedPorts(settings)) {
    for (const port of [served.port, served.targetPort]) {
      allowed.set(port, [...new Set([...(allowed.get(port) ?? []), ...served.allowedCidrs])]);
    }
  }
  for (const { group, port } of ingress?.routes.toSorted((one, other) => one.port - other.port) ?? []) {
    // The balancers listen on these two themselves.
    const clients = [HTTP_PORT, HTTPS_PORT].includes(port) ? ingress?.allowedCidrs : allowedCidrs;
    if (group && clients && !allowed.has(port)) allowed.set(port, clients);
  }
  return {
    cluster: network.podCidr ? [...machines, network.podCidr] : machines,
    ports: [...allowed].map(([port, allowed]) => ({ port, allowed })),
  };
}
