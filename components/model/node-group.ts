import { z } from "zod";
import { address } from "../validation/addresses";
import { choice, field, integer, label, matching, Refusal, text } from "../validation/fields";
import { input } from "../validation/inputs";
import type { Problem } from "../validation/problems";
import { list, named, section, set } from "../validation/shapes";
import { userData } from "./user-data";

export const roles = ["control-plane", "worker", "infra", "bootstrap"] as const;
export type Role = (typeof roles)[number];

/** The most nodes in a cluster, and the highest number that a node can have. */
export const MOST_NODES = 2000;

const count = integer(0, MOST_NODES).transform((total) => Array.from({ length: total }, (_, i) => i + 1));
const numbers = list(integer(1, MOST_NODES), MOST_NODES)
  .refine((all) => new Set(all).size === all.length, "a number is there twice; give each node its own")
  .transform((all) => all.toSorted((one, other) => one - other));

/** A count or a list of numbers, read as the sorted list. */
export const nodeNumbers = z.unknown().transform((value, context) => {
  const result = (Array.isArray(value) ? numbers : count).safeParse(value);
  const alternative = Array.isArray(value) ? "" : ", or a list of node numbers such as [1, 3]";
  for (const issue of result.error?.issues ?? []) {
    context.addIssue({ ...issue, message: issue.message + alternative });
  }
  return result.data;
}) as unknown as z.ZodType<number[], number | number[]>;

/** Where a server tells the generation that it was built at, in its metadata. */
export const GENERATION_KEY = "kube-foundation:generation";

export const generation = integer(1, 1_000_000);
const perNode = <Out, In>(item: z.ZodType<Out, In>) => named(integer(1, MOST_NODES), item, MOST_NODES);
export const diskSize = integer(1, 65_536);
export const flavor = text("a flavor's name or id, from `openstack flavor list`");
export const image = input(text("an image: a Glance name or id on OpenStack, a URL or path on libvirt"));
export const imageChecksum = field("write the image's SHA-256 or SHA-512 sum, in hex", (given) => {
  const [, hex] =
    /^(?:sha-?(?:256|512)[:=]\s*)?([0-9a-f]{64}|[0-9a-f]{128})(?:\s.*)?$/.exec(given.toLowerCase()) ?? [];
  return hex && `sha${hex.length * 4}:${hex}`;
});
export const volumeType = text("a volume type, from `openstack volume type list`");
export const zones = set(text("an availability zone, from `openstack availability zone list`"), 50);
export const tags = set(matching(/^[^/,\p{Cc}]{1,60}$/u, "write at most 60 characters, without / or ,"), 20);

const disk = section({
  /** Grows in place. A smaller size is refused. */
  sizeGiB: diskSize,
  /** OpenStack only: the volume type, for disks made afterwards. Default: the cloud's. */
  type: volumeType.optional(),
});

/** An entry of `discardDisks`. */
export const diskOfGroup = field(
  "write <group>.<disk> or <group>-<number>.<disk>, such as workers.data or workers-3.data",
  (given) => (/^[a-z0-9-]{1,68}\.[a-z0-9-]{1,63}$/i.test(given) ? given.toLowerCase() : undefined),
);

const metadataValue = field("write at most 255 characters", (value) => value, { longest: 255 });
const metadataKey = field("write at most 255 letters, digits, spaces and - _ : .", (key) => {
  if (key === GENERATION_KEY) return new Refusal("the stack writes this key itself; choose another");
  if (key.includes("/")) return new Refusal("Nova allows no / in a key; write _ or . instead");
  return /^[\w:. -]{1,255}$/.test(key) ? key : undefined;
});

/** What a group of machines says on either backend. */
export const nodeGroupShape = {
  /** What the nodes are for. It can't change. */
  role: choice(roles),
  /** A count, or a list of numbers: `3` means `[1, 2, 3]`, and `[1, 3]` removes node 2 alone. */
  nodes: nodeNumbers,
  /**
   * The name that the group's machines were built under. The machines, disks and addresses stay, and so do the
   * host names, so this setting has to stay too. Replaces nothing. Default: none.
   */
  renamedFrom: label.optional(),
  /** Applies to nodes made afterwards. Default: the stack's `image`. */
  image: image.optional(),
  /**
   * The boot disk's size. On OpenStack it makes nodes boot from a volume, applies to nodes made afterwards,
   * and defaults to the flavor's own disk. On libvirt it grows in place, and defaults to 20.
   */
  diskGiB: diskSize.optional(),
  /** Disks that outlive a node's replacement, by name. Removing or renaming one needs `discardDisks`. Default: none. */
  dataDisks: named(label, disk, 20).default({}),
  /** cloud-init or Ignition data to merge with the stack's. Applies to nodes made afterwards. Default: none. */
  userData: userData.optional(),
  /** Node 1's address, from which the others count up. It can't change. Default: assigned. */
  firstAddress: address.optional(),
  /** A higher number replaces every node of the group. Each keeps its address and data disks. Default: 1. */
  generation: generation.default(1),
  /** The same for single nodes, by number. Lowering or removing an entry replaces nothing. Default: 1 for each. */
  nodeGenerations: perNode(generation).default({}),
  /** The control planes that `protect` leaves out, by number, to rebuild or remove them. Replaces nothing. Default: none. */
  unprotectedNodes: list(integer(1, MOST_NODES), MOST_NODES).default([]),
  /** How long to wait for a machine to boot or come back. Replaces nothing. Default: 900. */
  readyTimeoutSeconds: integer(1, 86_400).default(900),
};

export const openStackGroupShape = {
  /** OpenStack: a flavor's name or id. A change resizes the nodes, which restarts them. Required there. */
  flavor: flavor.optional(),
  /** OpenStack: another flavor for single nodes, by number, to resize them one by one. Default: none. */
  nodeFlavors: perNode(flavor).default({}),
  /** OpenStack: the boot volume's type. Applies to nodes made afterwards. Default: the cloud's. */
  diskType: volumeType.optional(),
  /** Constellation: the state disk, which goes with its node. Applies to nodes made afterwards. Default: 30 GiB. */
  stateDisk: disk.optional(),
  /** OpenStack: zones to take turns in, sorted by name. Applies to nodes made afterwards. Default: Nova's pick. */
  zones: zones.default([]),
  /** OpenStack: `hard` needs a host for each node. Applies to nodes made afterwards. Default: `soft`. */
  antiAffinity: choice(["soft", "hard", "none"]).default("soft"),
  /** OpenStack: tags for the group's servers, ports and security group, changed in place. Default: none. */
  tags: tags.default([]),
  /** OpenStack: the servers' metadata, changed in place. Default: none. */
  metadata: named(metadataKey, input(metadataValue), 120).default({}),
  /** OpenStack: names or ids of further security groups, changed in place. One that lets everything out opens the metadata service to pods. Default: none. */
  securityGroups: list(input(text("a security group's name or id")), 20).default([]),
};

export const libvirtGroupShape = {
  /** libvirt: processors. A change restarts the nodes. Default: 2. */
  cpus: integer(1, 512).default(2),
  /** libvirt: memory. A change restarts the nodes. Default: 2048. */
  memoryMiB: integer(128, 4_194_304).default(2048),
  /** libvirt: the SHA-256 or SHA-512 sum of the group's own `image`. Replaces nothing. Default: not checked. */
  imageChecksum: imageChecksum.optional(),
};

export const nodeGroup = section({ ...nodeGroupShape, ...openStackGroupShape, ...libvirtGroupShape });
export const nodeGroups = named(label, nodeGroup, 100);

export type NodeGroupSettings = z.output<typeof nodeGroup>;

/** An entry for a node that is not there is most likely a slip for one that is. */
export function* strayNodeEntries(
  group: { nodes: number[] } & Partial<Record<"nodeGenerations" | "nodeFlavors", object>>,
): Iterable<Problem> {
  const present = new Set(group.nodes.map(String));
  for (const key of ["nodeGenerations", "nodeFlavors"] as const) {
    for (const number of Object.keys(group[key] ?? {}).filter((number) => !present.has(number))) {
      yield {
        path: [key, number],
        fix: `there is no node ${number}; remove this entry`,
        restsOn: [["nodes"]],
      };
    }
  }
}
