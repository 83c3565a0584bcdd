import type { Unwrap } from "@pulumi/pulumi";
import { z } from "zod";
import { address } from "../validation/addresses";
import {
  choice,
  field,
  flag,
  groupName,
  integer,
  label,
  matching,
  Refusal,
  text,
} from "../validation/fields";
import { ifKnown, input, plain } from "../validation/inputs";
import type { Problem } from "../validation/problems";
import { list, named, section, set } from "../validation/shapes";
import { dataDisks, diskShape, diskSize, volumeType } from "./data-disks";
import { furtherNetworks } from "./further-networks";
import { labels, taints } from "./node-labels";
import { groupRule } from "./traffic";
import { networkConfig, userData } from "./user-data";
import type { Role } from "./node-group-args";
import {
  DECIDES_FIREWALL_RULES,
  DECIDES_FLOATING_IP,
  DECIDES_MACHINES,
  DECIDES_REPLACEMENTS,
  NAMES_IMAGE,
  NAMES_MACHINES,
  PLANS_ADDRESSES,
  SETS_PROTECT,
} from "./reasons";

export const roles: readonly Role[] = ["control-plane", "worker", "infra", "bootstrap"];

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

/** The key in a server's metadata that holds the generation that the server was built at. */
export const GENERATION_KEY = "kube-foundation:generation";

/** The metadata by which inventories and billing tell what a server or a volume belongs to. */
export const ownerMetadata = (cluster: string, group: string, role: string) => ({
  "kube-foundation:cluster": cluster,
  "kube-foundation:group": group,
  "kube-foundation:role": role,
});

export const generation = plain(integer(1, 1_000_000), DECIDES_REPLACEMENTS);
const perNode = <Out, In>(item: z.ZodType<Out, In>) => named(integer(1, MOST_NODES), item, MOST_NODES);
export const nodeGenerations = plain(perNode(generation), DECIDES_REPLACEMENTS);
export const flavor = input(text("a flavor's name or id, from `openstack flavor list`"));
export const image = input(text("an image: a Glance name or id on OpenStack, a URL or path on libvirt"));
export const imageChecksum = field("write the image's SHA-256 or SHA-512 sum, in hex", (given) => {
  const [, hex] =
    /^(?:sha-?(?:256|512)[:=]\s*)?([0-9a-f]{64}|[0-9a-f]{128})(?:\s.*)?$/.exec(given.toLowerCase()) ?? [];
  return hex && `sha${hex.length * 4}:${hex}`;
});
export const zones = input(set(text("an availability zone, from `openstack availability zone list`"), 50));
export const tags = input(
  set(matching(/^[^/,\p{Cc}]{1,60}$/u, "write at most 60 characters, without / or ,"), 20),
);

/** An entry of `discardDisks`. */
export const diskOfGroup = field(
  "write <group>.<disk> or <group>-<number>.<disk>, such as workers.data or workers-3.data",
  (given) =>
    /^[\w-]{1,68}\.[a-z0-9-]{1,63}$/i.test(given) ? given.toLowerCase().replaceAll("_", "-") : undefined,
);

const metadataValue = field("write at most 255 characters", (value) => value, { longest: 255 });
const metadataKey = field("write at most 255 letters, digits, spaces and - _ : .", (key) => {
  if (key.startsWith("kube-foundation:"))
    return new Refusal("the stack writes this key itself; choose another");
  if (key.includes("/")) return new Refusal("Nova allows no / in a key; write _ or . instead");
  return /^[\w:. -]{1,255}$/.test(key) ? key : undefined;
});

const idOf = (kind: string) => text(`the id from \`openstack ${kind} list\``);

const adoptedServer = section({
  name: matching(/^[a-z0-9][\w.-]{0,252}$/i, "write the server's name, from `openstack server list`"),
  serverId: idOf("server"),
  portId: idOf("port"),
  volumeIds: named(label, idOf("volume"), 20).default({}),
});

const maxUnavailable = field(
  `write a count from 1 to ${MOST_NODES}, or a percentage such as 25%`,
  (given) => {
    const [, digits, percent] = /^(\d+)\s*(%?)$/.exec(given) ?? [];
    const amount = Number(digits);
    if (!(amount >= 1 && amount <= (percent ? 100 : MOST_NODES))) return undefined;
    return percent ? `${amount}%` : amount;
  },
);

export type MaxUnavailable = z.output<typeof maxUnavailable>;

/** How many of `count` nodes may be down at once. A percentage is rounded down, as in Kubernetes, but not to 0. */
export function mostUnavailable(limit: MaxUnavailable, count: number): number {
  return typeof limit === "number" ? limit : Math.max(Math.floor((count * parseInt(limit)) / 100), 1);
}

/** The settings that a node group has on every backend. */
export const nodeGroupShape = {
  role: plain(choice(roles), "it decides the nodes' firewall rules, and the order in which they are built"),
  nodes: plain(nodeNumbers, DECIDES_MACHINES),
  renamedFrom: plain(groupName, NAMES_MACHINES).optional(),
  image: image.optional(),
  diskGiB: diskSize.optional(),
  dataDisks: dataDisks.default({}),
  labels: labels.default({}),
  taints: plain(taints, "the checks compare them with one another").default([]),
  rules: plain(list(groupRule, 200), DECIDES_FIREWALL_RULES).default([]),
  userData: userData.optional(),
  firstAddress: plain(address, PLANS_ADDRESSES).optional(),
  generation: generation.default(1),
  nodeGenerations: nodeGenerations.default({}),
  unprotectedNodes: plain(list(integer(1, MOST_NODES), MOST_NODES), SETS_PROTECT).default([]),
  maxUnavailable: plain(maxUnavailable, "it decides which machines wait for which").default(1),
  readyTimeoutSeconds: input(integer(1, 86_400)).default(900),
};

export const openStackGroupShape = {
  flavor: flavor.optional(),
  nodeFlavors: input(perNode(flavor)).default({}),
  diskType: volumeType.optional(),
  stateDisk: input(section(diskShape)).optional(),
  networks: plain(furtherNetworks, "it names the interfaces' resources").default({}),
  floatingIps: plain(flag, DECIDES_FLOATING_IP).default(false),
  zones: zones.default([]),
  antiAffinity: plain(choice(["soft", "hard", "none"]), "it names the server group").default("soft"),
  tags: tags.default([]),
  metadata: input(named(metadataKey, input(metadataValue), 120)).default({}),
  securityGroups: input(list(input(text("a security group's name or id")), 20)).default([]),
  addresses: plain(list(address, MOST_NODES), PLANS_ADDRESSES).optional(),
  adopt: plain(
    perNode(adoptedServer),
    "its ids go into Pulumi's option `import`, which takes no Output",
  ).default({}),
};

const cpus = input(integer(1, 512));
const memoryMiB = input(integer(128, 4_194_304));

export const libvirtGroupShape = {
  networkConfig: input(networkConfig).optional(),
  cpus: cpus.default(2),
  memoryMiB: memoryMiB.default(2048),
  nodeSizes: input(
    perNode(input(section({ cpus: cpus.optional(), memoryMiB: memoryMiB.optional() }))),
  ).default({}),
  imageChecksum: plain(imageChecksum, NAMES_IMAGE).optional(),
};

export const nodeGroup = section({ ...nodeGroupShape, ...openStackGroupShape, ...libvirtGroupShape });
export const nodeGroups = named(groupName, nodeGroup, 100);

export type NodeGroupSettings = z.output<typeof nodeGroup>;

/** The defaults for the bastion and the ingress tier, whose settings lack some of a node group's. */
export const PLAIN_GROUP = {
  dataDisks: {},
  labels: {},
  taints: [],
  rules: [],
  networks: {},
  floatingIps: false,
  generation: 1,
  nodeGenerations: {},
  unprotectedNodes: [],
  nodeFlavors: {},
  maxUnavailable: 1,
  readyTimeoutSeconds: 900,
  zones: [],
  antiAffinity: "soft",
  tags: [],
  metadata: {},
  securityGroups: [],
  adopt: {},
} satisfies Partial<NodeGroupSettings>;

export type Flavors = Pick<NodeGroupSettings, "flavor" | "nodeFlavors">;

export function knownFlavorOf({ flavor = "", nodeFlavors }: Unwrap<Flavors>, number: number): string {
  return nodeFlavors[number] ?? flavor;
}

/** Whether some machine is left without a flavor. */
export function lacksFlavor(group: Pick<NodeGroupSettings, "nodes" | "flavor" | "nodeFlavors">): boolean {
  const byNode = ifKnown(group.nodeFlavors);
  return !group.flavor && byNode !== undefined && group.nodes.some((number) => !byNode[number]);
}

/** Refuses an entry for a node that the group lacks, which is most likely a mistyped number. */
export function* unknownNodeProblems(
  group: { nodes: number[] } & Partial<
    Record<"nodeGenerations" | "nodeFlavors" | "nodeSizes" | "adopt", object>
  >,
): Iterable<Problem> {
  const present = new Set(group.nodes.map(String));
  for (const key of ["nodeGenerations", "nodeFlavors", "nodeSizes", "adopt"] as const) {
    for (const number of Object.keys(ifKnown(group[key]) ?? {}).filter((number) => !present.has(number))) {
      yield {
        path: [key, number],
        fix: `there is no node ${number}; remove this entry`,
        restsOn: [["nodes"]],
      };
    }
  }
}
