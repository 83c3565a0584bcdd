import type { Input } from "@pulumi/pulumi";
import { address } from "../validation/addresses";
import { choice, dnsName, field, flag, integer, label, matching, Refusal } from "../validation/fields";
import { diskSize, imageChecksum, libvirtGroupShape, nodeGroupShape, nodeNumbers } from "../model/node-group";
import { section } from "../validation/shapes";

const DEBIAN_IMAGES = "https://cloud.debian.org/images/cloud/bookworm/latest";
export const DEFAULT_IMAGE = `${DEBIAN_IMAGES}/debian-12-genericcloud-amd64.qcow2`;
export const DEFAULT_IMAGE_SUMS = `${DEBIAN_IMAGES}/SHA512SUMS`;

/** Balancers are named like the nodes of a group with this name. */
export const BALANCER_GROUP = "lb";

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
  /** A change restarts the balancers, one at a time. Default: 1. */
  cpus: integer(1, 512).default(1),
  /** A change restarts the balancers, one at a time. Default: 512. */
  memoryMiB: integer(128, 4_194_304).default(512),
  /** Grows in place. Default: 10. */
  diskGiB: diskSize.default(10),
  image,
  /** The SHA-256 or SHA-512 sum of their own `image`. Replaces nothing. Default: not checked. */
  imageChecksum: libvirtGroupShape.imageChecksum,
  userData,
  generation,
  nodeGenerations,
  readyTimeoutSeconds,
});

export const libvirt = section({
  /** The daemon. It may change to another way to the same host. Default: `LIBVIRT_DEFAULT_URI`, or `qemu:///system`. */
  uri: uri.optional(),
  /** `virsh`, or `provider` for the resources of `@pulumi/libvirt`. It can't change. Default: `virsh`. */
  driver: choice(["virsh", "provider"]).default("virsh"),
  /** `provider` driver: the host has no KVM. A change restarts every machine. Default: false. */
  emulate: flag.default(false),
  /** Goes before every name on the host, and into no host name. It can't change. Default: none. */
  prefix: label.optional(),
  /** An existing, running pool of type `dir`, `fs` or `netfs`. It can't change. Default: the stack makes one. */
  pool: objectName("a pool's name, from `virsh pool-list`").optional(),
  /** Where the stack's own pool gets its folder. It can't change. Default: `/var/lib/libvirt/images`. */
  poolFolder: folder.default("/var/lib/libvirt/images"),
  /** The checksum of the stack's `image`. Default: Debian's own list for the default image, else not checked. */
  imageChecksum: imageChecksum.optional(),
  /** `nat` is for the host alone. `route` and `bridge` admit whom the settings name. It can't change. Default: `nat`. */
  mode: choice(["nat", "route", "bridge"]).default("nat"),
  /** An existing NAT or routed network, whose range is `network.cidr`. It can't change. Default: the stack makes one. */
  network: objectName("a network's name, from `virsh net-list`").optional(),
  /** The host's bridge, in `bridge` mode. It can't change. */
  bridge: matching(/^\w[\w.-]{0,14}$/, "write a bridge of the host, such as br0").optional(),
  /** It can't change. Default: the first address of `network.cidr`. */
  gateway: address.optional(),
  /** The machines' DNS domain. It can't change. Default: `<clusterName>.internal`. */
  domain: dnsName.optional(),
  /** Of the API and the ingress. The balancers take the next two. It can't change. Default: the second address. */
  virtualAddress: address.optional(),
  /** 1 or 2, or `[2]` to keep only the second. Default: 1. */
  balancers: nodeNumbers
    .refine(
      (numbers) => numbers.length > 0 && numbers.every((number) => number <= 2),
      "write 1, or 2 for a standby",
    )
    .default([1]),
  /** The balancers' machines. */
  balancer: balancer.prefault({}),
  /** A change restarts every machine. Default: `auto`, the host's processor under KVM, else Nehalem. */
  cpuMode: choice(["auto", "host-passthrough", "host-model"]).default("auto"),
  /** A VNC display for each machine, on the host's loopback, with no password. A change restarts every machine. Default: false. */
  vnc: flag.default(false),
  /** Start the machines when the host starts. Default: true. */
  autostart: flag.default(true),
});
