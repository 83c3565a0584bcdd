import type { z } from "zod";
import { address, cidrs, EVERYONE } from "../../validation/addresses";
import { choice, flag, text } from "../../validation/fields";
import { certificates } from "./certificates";
import { rawLines, routes } from "./routes";
import { input, plain } from "../../validation/inputs";
import { diskSize } from "../../model/data-disks";
import { nodeGroupShape, nodeNumbers, openStackGroupShape } from "../../model/node-group";
import { section } from "../../validation/shapes";
import { DECIDES_FIREWALL_RULES, DECIDES_FLOATING_IP, DECIDES_MACHINES } from "../../model/reasons";

/** The tier's machines are named like the nodes of a group with this name. */
export const INGRESS_GROUP = "ingress";

const MOST_MACHINES = 16;

/** What HAProxy does, on every backend. */
const trafficShape = {
  routes: plain(routes, "the routes decide which firewall rules and certificates exist").default([]),
  certificates: input(certificates).default({}),
  allowedCidrs: plain(cidrs, DECIDES_FIREWALL_RULES).default([EVERYONE]),
  metricsAllowedCidrs: plain(cidrs, DECIDES_FIREWALL_RULES).default([]),
  raw: input(
    section({
      global: rawLines.optional(),
      frontend: rawLines.optional(),
      sections: rawLines.optional(),
    }),
  ).default({}),
};

const { image, userData, firstAddress, generation, nodeGenerations, readyTimeoutSeconds } = nodeGroupShape;
const { flavor, nodeFlavors, diskType, zones, tags, securityGroups, addresses } = openStackGroupShape;

/** The tier's machines and balancer in a cloud. On libvirt the cluster's balancers do the work. */
const tierShape = {
  nodes: plain(
    nodeNumbers.refine(
      ({ length }) => length >= 2 && length <= MOST_MACHINES,
      `write 2 to ${MOST_MACHINES} machines, so that one serves while another is down`,
    ),
    DECIDES_MACHINES,
  ).default([1, 2]),
  updates: plain(
    choice(["push", "replace"]),
    "it decides whether the resources that push changes exist",
  ).default("push"),
  diskGiB: diskSize.default(10),
  keepBootVolume: input(flag).default(false),
  antiAffinity: plain(choice(["soft", "hard", "none"]), "it names the server group").default("hard"),
  loadBalancer: plain(
    choice(["cluster", "own"]),
    "it decides whether the tier has a load balancer of its own",
  ).optional(),
  public: plain(flag, DECIDES_FLOATING_IP).optional(),
  floatingIp: input(address).optional(),
  loadBalancerId: input(text("an id from `openstack loadbalancer list`")).optional(),
  proxyProtocol: plain(flag, "the rules about clients' addresses depend on it").default(true),
  balancerAddresses: plain(cidrs, DECIDES_FIREWALL_RULES).optional(),
  keyPair: input(text("a name from `openstack keypair list`")).optional(),
  securityGroups,
  addresses,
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

export const TIER_KEYS = Object.keys(tierShape) as (keyof typeof tierShape)[];

export const ingressShape = { ...trafficShape, ...tierShape };
export const ingress = section(ingressShape);

export type IngressSettings = z.output<typeof ingress>;
export type IngressTraffic = Pick<IngressSettings, keyof typeof trafficShape>;

/** A tier that asks for a public address gets a balancer of its own, so that the API's can be private. */
export const balancerOf = (tier: Pick<IngressSettings, "loadBalancer" | "public">) =>
  tier.loadBalancer ?? (tier.public ? "own" : "cluster");
