import type { z } from "zod";
import { address, cidrs, EVERYONE } from "../../validation/addresses";
import { choice, flag } from "../../validation/fields";
import { certificates } from "./certificates";
import { rawLines, routes } from "./routes";
import { input } from "../../validation/inputs";
import { diskSize, nodeGroupShape, nodeNumbers, openStackGroupShape } from "../../model/node-group";
import { section } from "../../validation/shapes";

/** The tier's machines are named like the nodes of a group with this name. */
export const INGRESS_GROUP = "ingress";

const MOST_MACHINES = 16;

/** What HAProxy does, on either backend. No change replaces a machine, unless `updates` is `replace`. */
const trafficShape = {
  /** In any order: the most specific host wins, then the longest path. Default: none, so every answer is 404. */
  routes: routes.default([]),
  /** Your certificates, under names of your choosing. Clients get the one for their host. Default: none. */
  certificates: certificates.default({}),
  /** Who may reach ports 80 and 443, beside the cluster. Default: everyone. */
  allowedCidrs: cidrs.default([EVERYONE]),
  /** Your own lines for haproxy.cfg. Default: none. */
  raw: section({
    /** For the `global` section. */
    global: rawLines.optional(),
    /** For the HTTP frontend, once the route is chosen. */
    frontend: rawLines.optional(),
    /** Whole sections, for the end of the file. */
    sections: rawLines.optional(),
  }).default({}),
};

const { image, userData, firstAddress, generation, nodeGenerations, readyTimeoutSeconds } = nodeGroupShape;
const { flavor, nodeFlavors, diskType, zones, tags } = openStackGroupShape;

/** The tier's machines and balancer on OpenStack. On libvirt the cluster's balancers do the work. */
const tierShape = {
  /** A count, or a list of numbers. Replaces no other machine, unless `updates` is `replace`. Default: 2. */
  nodes: nodeNumbers
    .refine(
      ({ length }) => length >= 2 && length <= MOST_MACHINES,
      `write 2 to ${MOST_MACHINES} machines, so that one serves while another is down`,
    )
    .default([1, 2]),
  /** How changes reach the machines: `push` over SSH, or `replace`, one in each `pulumi up`. Default: `push`. */
  updates: choice(["push", "replace"]).default("push"),
  /** The boot volume's size. Applies to machines made afterwards. Default: 10. */
  diskGiB: diskSize.default(10),
  /** Keep a deleted machine's boot volume, private keys included. Applies to machines made afterwards. Default: false. */
  keepBootVolume: flag.default(false),
  /** `hard` needs a host for each machine. Applies to machines made afterwards. Default: `hard`. */
  antiAffinity: choice(["soft", "hard", "none"]).default("hard"),
  /** Listen on the `cluster`'s balancer, or on one of the tier's `own`. It can't change. Default: `cluster`. */
  loadBalancer: choice(["cluster", "own"]).default("cluster"),
  /** Whether its own balancer has a floating IP. Replaces no machine. Default: true. */
  public: flag.optional(),
  /** For its own balancer, a floating IP that the project already holds. It can't change. Default: a new one. */
  floatingIp: input(address).optional(),
  flavor,
  nodeFlavors,
  image,
  diskType,
  zones,
  firstAddress,
  userData,
  tags,
  generation,
  nodeGenerations,
  readyTimeoutSeconds,
};

export const ingressShape = { ...trafficShape, ...tierShape };
export const ingress = section(ingressShape);

export type IngressSettings = z.output<typeof ingress>;
export type IngressTraffic = Pick<IngressSettings, keyof typeof trafficShape>;
