import type { Input } from "@pulumi/pulumi";
import { address } from "../validation/addresses";
import { choice, dnsName, field, flag, integer, label, matching, Refusal } from "../validation/fields";
import { diskSize } from "../model/data-disks";
import { imageChecksum, libvirtGroupShape, nodeGroupShape, nodeNumbers } from "../model/node-group";
import { section } from "../validation/shapes";
import { input, plain } from "../validation/inputs";
import { DECIDES_MACHINES, NAMES_IMAGE, PLANS_ADDRESSES } from "../model/reasons";

const DEBIAN_IMAGES = "https://cloud.debian.org/images/cloud/bookworm/latest";
export const DEFAULT_IMAGE = `${DEBIAN_IMAGES}/debian-12-genericcloud-amd64.qcow2`;
export const DEFAULT_IMAGE_SUMS = `${DEBIAN_IMAGES}/SHA512SUMS`;

/** Messages and the state would show a password in a URL. */
export const holdsPassword = (url: string) => /^[\w+]+:\/\/[^/]*:[^/]*@/.test(url);

/** Whether an image's source may name a resource, by its hash. A short password could be guessed from that. */
export const isNameable = (source: Input<string>): source is string =>
  typeof source === "string" && !holdsPassword(source);

/** A URL without the parts that carry a token: its user and its query. A path stays as it is. */
export const withoutToken = (source: string) =>
  source.replace(/^(\w+:\/\/)(?:[^/?#]*@)?([^?#]*).*$/s, "$1$2");

const uri = field(
  "write a URI such as qemu:///system or qemu+ssh://user@host/system",
  (given) => {
    if (holdsPassword(given)) return new Refusal("it holds a password; log in with an SSH key instead");
    if (!/^qemu(\+\w+)?:\/\/[!-~]+$/.test(given) || !URL.canParse(given)) return undefined;
    const { pathname } = new URL(given);
    if (pathname === "/system") return given;
    return new Refusal("only the system daemon can make networks, so end the URI's path in /system");
  },
  { secret: true },
);

const objectName = (what: string) => matching(/^\w[\w.+-]{0,99}$/, `write ${what}`);

const folder = field("write a full path on the libvirt host, such as /srv/libvirt", (path) =>
  /^(\/[\w.+-]+)+\/?$/.test(path) ? path.replace(/\/$/, "") : undefined,
);

const { image, userData, generation, nodeGenerations, readyTimeoutSeconds } = nodeGroupShape;

const balancer = section({
  cpus: input(integer(1, 512)).default(1),
  memoryMiB: input(integer(128, 4_194_304)).default(512),
  diskGiB: diskSize.default(10),
  image,
  imageChecksum: libvirtGroupShape.imageChecksum,
  userData,
  generation,
  nodeGenerations,
  readyTimeoutSeconds,
});

export const libvirtShape = {
  uri: input(uri).optional(),
  driver: plain(choice(["virsh", "provider"]), "it decides the types of the resources").default("virsh"),
  emulate: input(flag).default(false),
  prefix: plain(
    label,
    "the stack finds the cluster's machines in the state by it, to check which may be replaced or deleted",
  ).optional(),
  pool: input(objectName("a pool's name, from `virsh pool-list`")).optional(),
  poolFolder: input(folder).default("/var/lib/libvirt/images"),
  imageChecksum: plain(imageChecksum, NAMES_IMAGE).optional(),
  mode: plain(
    choice(["nat", "route", "bridge"]),
    "it decides whether a network and a network filter exist",
  ).default("nat"),
  network: input(objectName("a network's name, from `virsh net-list`")).optional(),
  bridge: input(matching(/^\w[\w.-]{0,14}$/, "write a bridge of the host, such as br0")).optional(),
  gateway: plain(address, PLANS_ADDRESSES).optional(),
  domain: input(dnsName).optional(),
  virtualAddress: plain(address, PLANS_ADDRESSES).optional(),
  balancers: plain(
    nodeNumbers.refine(
      (numbers) => numbers.length > 0 && numbers.every((number) => number <= 2),
      "write 1, or 2 for a standby",
    ),
    DECIDES_MACHINES,
  ).default([1]),
  balancer: plain(balancer, "its generations decide which balancers are replaced").prefault({}),
  cpuMode: input(choice(["auto", "host-passthrough", "host-model"])).default("auto"),
  vnc: input(flag).default(false),
  autostart: input(flag).default(true),
};

export const libvirt = section(libvirtShape);
