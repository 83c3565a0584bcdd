// The node groups that hold a Terraform state's servers.
import { groupBy } from "../../model/group-by";
import type { TerraformResource, TerraformState, Values } from "./terraform-state";

export interface FoundServer {
  server: TerraformResource;
  port: TerraformResource;
  subnetId: string;
  address: string;
  volumes: { volume: TerraformResource; attachment: TerraformResource }[];
}

/** The server with its port and volumes, or why the stack can't take it over. */
export function findServer(state: TerraformState, server: TerraformResource): FoundServer | string {
  const { id, network = [], power_state: power } = server.values;
  if (network.length !== 1) return `it has ${network.length} interfaces, and a node has one`;
  const port = state.withId("networking_port", network[0].port);
  if (!port) return "Nova has made its port, and would delete that with the server";
  if (power !== "active") return `it is ${power}, and the stack would start it`;
  const address = port.values.all_fixed_ips?.find((each: string) => each.includes("."));
  const subnetId =
    port.values.fixed_ip?.[0]?.subnet_id ??
    state.all("networking_subnet").find(({ values }) => values.network_id === port.values.network_id)?.values
      .id;
  if (!address || !subnetId) return "its port has no IPv4 address in a known subnet";
  if (port.values.port_security_enabled === false)
    return "its port has no port security, so no firewall would hold";

  const attachments = state.all("compute_volume_attach").filter(({ values }) => values.instance_id === id);
  const volumes = attachments.flatMap((attachment) => {
    const volume = state.withId("blockstorage_volume", attachment.values.volume_id);
    return volume ? [{ volume, attachment }] : [];
  });
  if (volumes.length < attachments.length) return "a volume that is attached to it is not in this state";
  volumes.sort((one, other) =>
    `${one.attachment.values.device}`.localeCompare(`${other.attachment.values.device}`),
  );
  return { server, port, subnetId, address, volumes };
}

const ROLES: [RegExp, string][] = [
  [/bootstrap/i, "bootstrap"],
  [/control|master|(^|[^a-z])cp([^a-z]|$)/i, "control-plane"],
  [/infra/i, "infra"],
];

/** A server behind port 6443 is a control plane, unless its name says that it is the bootstrap node. */
function roleOf({ server, address }: FoundServer, apiMembers: string[]): string {
  const [, role = "worker"] =
    ROLES.find(([words]) => words.test(`${server.values.name} ${server.address}`)) ?? [];
  return apiMembers.includes(address) && role !== "bootstrap" ? "control-plane" : role;
}

/** Servers that one Terraform resource counts, and that are alike in all that a group shares, become one group. */
export function nodeGroupsOf(servers: FoundServer[], apiMembers: string[]): Record<string, Values> {
  const alike = groupBy(servers, (found) => {
    const { server, port, volumes } = found;
    const disks = volumes.map(({ volume }) => volume.values.size);
    return JSON.stringify([
      server.address.replace(/\[[^[]*\]$/, ""),
      roleOf(found, apiMembers),
      disks,
      port.values.all_security_group_ids?.toSorted(),
    ]);
  });
  const groups: Record<string, Values> = {};
  for (const members of alike.values()) {
    const [first] = members as [FoundServer];
    const role = roleOf(first, apiMembers);
    const stem = role === "control-plane" ? "control" : role === "worker" ? "workers" : role;
    const name = [stem, ...[..."bcdefghijklmnopqrstuvwxyz"].map((letter) => `${stem}-${letter}`)].find(
      (each) => !groups[each],
    );
    groups[name ?? `${stem}-${Object.keys(groups).length}x`] = groupOf(members, role);
  }
  return groups;
}

const diskName = (index: number) => (index === 0 ? "data" : `data-${index + 1}`);

function groupOf(members: FoundServer[], role: string): Values {
  const [{ server, port, volumes }] = members as [FoundServer];
  const { flavor_id: flavor, image_id: imageId, block_device: devices = [] } = server.values;
  const boot = devices.find((device: Values) => device.boot_index === 0 && device.source_type === "image");
  const byNumber = <T>(read: (found: FoundServer) => T | undefined) =>
    Object.fromEntries(
      members.map((found, index) => [index + 1, read(found)]).filter(([, value]) => value !== undefined),
    );
  const zones = [...new Set(members.flatMap((found) => found.server.values.availability_zone || []))];
  return {
    role,
    nodes: members.length,
    flavor,
    nodeFlavors: byNumber(({ server }) =>
      server.values.flavor_id === flavor ? undefined : server.values.flavor_id,
    ),
    image: boot?.uuid ?? (/^[0-9a-f-]{36}$/.test(imageId) ? imageId : undefined),
    diskGiB: boot?.destination_type === "volume" ? boot.volume_size : undefined,
    zones: zones.length > 1 ? zones : undefined,
    securityGroups: port.values.all_security_group_ids,
    dataDisks: Object.fromEntries(
      volumes.map(({ volume }, index) => [diskName(index), { sizeGiB: volume.values.size }]),
    ),
    adopt: byNumber(({ server, port, volumes }) => ({
      name: server.values.name,
      serverId: server.values.id,
      portId: port.values.id,
      volumeIds: Object.fromEntries(volumes.map(({ volume }, index) => [diskName(index), volume.values.id])),
    })),
  };
}
