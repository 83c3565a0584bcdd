import { z } from "zod";
import { address, cidrs, EVERYONE } from "../validation/addresses";
import { healthChecks } from "./distributions";
import { choice, dnsName, field, flag, groupName, integer, port, text } from "../validation/fields";
import { input, plain } from "../validation/inputs";
import { isMap, list, named, section, set } from "../validation/shapes";
import { diskSize, volumeType } from "./data-disks";
import { flavor, generation, image, nodeGenerations, zones } from "./node-group";
import { DECIDES_FIREWALL_RULES, DECIDES_FLOATING_IP } from "./reasons";

const extraPort = section({
  port,
  targetPort: plain(port, DECIDES_FIREWALL_RULES).optional(),
  group: plain(groupName, DECIDES_FIREWALL_RULES).optional(),
  allowedCidrs: plain(cidrs, DECIDES_FIREWALL_RULES).optional(),
  proxyProtocol: input(flag).default(false),
});

const extraPortOrNumber = z.preprocess((given) => (isMap(given) ? given : { port: given }), extraPort);

const idOf = (kind: string) => text(`the id from \`openstack loadbalancer ${kind}\``);

const adopt = section({
  loadBalancerId: idOf("list"),
  ports: named(
    port,
    section({
      listenerId: idOf("listener list"),
      poolId: idOf("pool list"),
      monitorId: idOf("healthmonitor list").optional(),
    }),
    60,
  ).default({}),
});

export type Adoption = z.output<typeof adopt>;

/** Octavia takes thresholds up to 10. */
const monitor = section({
  intervalSeconds: integer(1, 300).optional(),
  timeoutSeconds: integer(1, 300).optional(),
  healthyThreshold: integer(1, 10).optional(),
  unhealthyThreshold: integer(1, 10).optional(),
});

export type MonitorSettings = z.output<typeof monitor>;

/** In a cloud, a dead server is by default dropped after three failed checks: 3 × (5 + 3) = 24 s at worst. */
export function checkTiming({
  intervalSeconds = 5,
  healthyThreshold = 2,
  unhealthyThreshold = 3,
  ...given
}: MonitorSettings) {
  const { timeoutSeconds = Math.min(3, intervalSeconds) } = given;
  return { intervalSeconds, timeoutSeconds, healthyThreshold, unhealthyThreshold };
}

const apiName = field("write a DNS name or an IPv4 address", (given) => {
  if (/^[\d.]+$/.test(given)) return address.safeParse(given).data;
  const [, wildcard = "", name] = /^(\*\.)?(.*)$/s.exec(given) ?? [];
  const clean = dnsName.safeParse(name).data;
  return clean && wildcard + clean;
});

/** HAProxy machines that hold the API's address are named like the nodes of a group with this name. */
export const BALANCER_GROUP = "lb";
export const PAIR_NUMBERS = [1, 2];

/** The two machines of the mode `virtual-ip`. */
const pairShape = {
  flavor: flavor.optional(),
  image: image.optional(),
  diskGiB: diskSize.optional(),
  diskType: volumeType.optional(),
  zones: zones.optional(),
  antiAffinity: plain(choice(["soft", "hard", "none"]), "it names the server group").optional(),
  generation: generation.optional(),
  nodeGenerations: nodeGenerations.optional(),
  readyTimeoutSeconds: input(integer(1, 86_400)).optional(),
};

export const PAIR_KEYS = Object.keys(pairShape) as (keyof typeof pairShape)[];

export const apiShape = {
  ...pairShape,
  mode: plain(
    choice(["load-balancer", "virtual-ip", "floating-ip"]),
    "it decides whether a load balancer exists",
  ).default("load-balancer"),
  public: plain(flag, DECIDES_FLOATING_IP).default(true),
  ports: plain(
    list(
      extraPortOrNumber as unknown as z.ZodType<
        z.output<typeof extraPort>,
        z.input<typeof extraPort> | number
      >,
      50,
    ),
    "it names the balancer's listeners and pools",
  ).default([]),
  healthCheck: input(choice(healthChecks)).optional(),
  monitor: input(monitor).optional(),
  balancingMethod: input(choice(["round-robin", "least-connections", "source-address"])).optional(),
  names: input(set(apiName, 50)).optional(),
  proxyProtocol: input(flag).default(false),
  ingressAllowedCidrs: plain(cidrs, DECIDES_FIREWALL_RULES).default([EVERYONE]),
  members: input(set(address)).optional(),
  floatingIp: input(address).optional(),
  flavorId: input(text("an id from `openstack loadbalancer flavor list`")).optional(),
  zone: input(text("a name from `openstack loadbalancer availabilityzone list`")).optional(),
  adopt: plain(adopt, "its ids go into Pulumi's option `import`, which takes no Output").optional(),
};

export const api = section(apiShape);
export type ApiSettings = z.output<typeof api>;
