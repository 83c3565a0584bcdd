// How the `openstack` client finds what a resource's inputs describe.
import { type Resource, textOf } from "../../review/stack";

/** A row of `openstack … list`, or the answer of `show`. */
export type Row = Record<string, unknown>;

export interface OpenStackKind {
  /** The client's word for this kind of resource, which comes before `list`, `show` and `delete`. */
  noun: string;
  /**
   * The inputs that must be known. An unknown one refers to a resource that does not exist yet, so nothing can be
   * found.
   */
  needs: string[];
  /** The arguments after `list`. */
  listed?: (inputs: Row) => unknown[];
  /**
   * For each input that `listed` uses, the client's word for what it refers to. `list` fails if that resource is
   * gone.
   */
  parents?: Record<string, string>;
  /** Whether a row is the resource that the inputs describe. Default: whether the names are equal. */
  matches?: (row: Row, inputs: Row) => boolean;
  /** The arguments after `show`. Default: the resource's id. */
  shown?: (id: string, inputs: Row) => unknown[];
  /** The arguments that delete the resource. Default: `delete`, with the same arguments as `show`. */
  removal?: (id: string, inputs: Row) => unknown[];
  /** Whether a resource in the state failed while it was created, so that deleting it loses nothing. */
  failedAtCreation?: (details: Row) => boolean;
  /** For each bad status of a resource that has worked before: what is wrong, and the command that mends it. */
  faults?: Record<string, (id: string) => { fault: string; remedy?: unknown[] }>;
}

const named = (noun: string, ...needs: string[]): OpenStackKind => ({ noun, needs: ["name", ...needs] });

const awaited = (noun: string, ...needs: string[]): OpenStackKind => ({
  ...named(noun, ...needs),
  removal: (id) => [...noun.split(" "), "delete", "--wait", id],
});

const onNetwork = (noun: string): OpenStackKind => ({
  ...named(noun, "networkId"),
  listed: ({ networkId }) => ["--network", networkId],
  parents: { networkId: "network" },
});

function isRule(row: Row, { direction, ethertype, protocol, remoteIpPrefix, ...rule }: Row): boolean {
  const ports = rule.portRangeMin ? `${rule.portRangeMin}:${rule.portRangeMax}` : "";
  const everyone = ethertype === "IPv6" ? "::/0" : "0.0.0.0/0";
  const wanted = {
    Direction: direction,
    Ethertype: ethertype,
    "IP Protocol": protocol ?? null,
    "Port Range": ports,
    "IP Range": remoteIpPrefix ?? everyone,
    "Remote Security Group": rule.remoteGroupId ?? null,
  };
  return Object.entries(wanted).every(([column, value]) => row[column] === value);
}

/**
 * In the order of deletion. Pool members and floating IP associations are left out, as making them again does no
 * harm.
 */
export const KINDS: Record<string, OpenStackKind> = {
  "compute.VolumeAttach": {
    noun: "volume",
    needs: ["instanceId", "volumeId"],
    matches: (row, { instanceId, volumeId }) =>
      row.ID === volumeId && (row["Attached to"] as Row[]).some(({ server_id }) => server_id === instanceId),
    removal: (id, { instanceId }) => ["server", "remove", "volume", instanceId, id],
  },
  "compute.InterfaceAttach": {
    noun: "port",
    needs: ["instanceId", "portId"],
    listed: ({ instanceId }) => ["--device-id", instanceId],
    matches: (row, { portId }) => row.ID === portId,
    removal: (id, { instanceId }) => ["server", "remove", "port", instanceId, id],
  },
  "compute.Instance": {
    ...awaited("server"),
    failedAtCreation: (server) => server.status === "ERROR" && !server["OS-SRV-USG:launched_at"],
    faults: {
      ERROR: (id) => ({
        fault: "is in ERROR. If this restart does not help, raise its generation to rebuild it",
        remedy: ["server", "reboot", "--hard", "--wait", id],
      }),
      // The OpenStack provider can't refresh a server in either of the next two statuses.
      VERIFY_RESIZE: (id) => ({
        fault: "was resized, and nobody confirmed that",
        remedy: ["server", "resize", "confirm", id],
      }),
      SUSPENDED: (id) => ({ fault: "is suspended", remedy: ["server", "resume", id] }),
    },
  },
  "compute.ServerGroup": named("server group"),
  "blockstorage.Volume": named("volume"),
  "loadbalancer.Monitor": awaited("loadbalancer healthmonitor", "poolId"),
  "loadbalancer.Pool": awaited("loadbalancer pool", "listenerId"),
  "loadbalancer.Listener": awaited("loadbalancer listener", "loadbalancerId"),
  "loadbalancer.LoadBalancer": {
    ...awaited("loadbalancer", "vipSubnetId"),
    failedAtCreation: (balancer) => balancer.provisioning_status === "ERROR" && !balancer.listeners,
    faults: {
      ERROR: (id) => ({
        fault:
          `is in ERROR. Ask the cloud's operator for \`openstack loadbalancer failover ${id}\`, which keeps its ` +
          `addresses. If no node knows its private address yet, run \`openstack loadbalancer delete --cascade --wait ${id}\``,
      }),
    },
  },
  "dns.RecordSet": {
    ...named("recordset", "zoneId"),
    listed: ({ zoneId }) => [zoneId],
    parents: { zoneId: "zone" },
    matches: (row, { name, type }) => row.name === name && row.type === type,
    shown: (id, { zoneId }) => [zoneId, id],
  },
  "dns.Zone": named("zone"),
  "networking.FloatingIp": {
    noun: "floating ip",
    needs: ["description"],
    listed: () => ["--long"],
    matches: (row, { description }) => row.Description === description,
  },
  "networking.Port": onNetwork("port"),
  "networking.SecGroupRule": {
    noun: "security group rule",
    needs: ["securityGroupId"],
    listed: ({ securityGroupId }) => [securityGroupId],
    parents: { securityGroupId: "security group" },
    matches: isRule,
  },
  "networking.SecGroup": named("security group"),
  "networking.RouterInterface": {
    noun: "port",
    needs: ["routerId", "subnetId"],
    listed: ({ routerId, subnetId }) => ["--router", routerId, "--fixed-ip", `subnet=${subnetId}`],
    parents: { routerId: "router", subnetId: "subnet" },
    matches: () => true,
    removal: (id, { routerId }) => ["router", "remove", "port", routerId, id],
  },
  "networking.Router": named("router"),
  "networking.Subnet": onNetwork("subnet"),
  "networking.Network": named("network"),
};

export function kindOf({ kind, inputs }: Resource): OpenStackKind | undefined {
  return KINDS[kind]?.needs.every((key) => textOf(inputs[key])) ? KINDS[kind] : undefined;
}
