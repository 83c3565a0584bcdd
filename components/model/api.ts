import { z } from "zod";
import { address, cidrs, EVERYONE } from "../validation/addresses";
import { healthChecks } from "./distributions";
import { choice, flag, label, port, text } from "../validation/fields";
import { input, plain } from "../validation/inputs";
import { isMap, list, named, section, set } from "../validation/shapes";
import { DECIDES_FIREWALL_RULES, DECIDES_FLOATING_IP } from "./reasons";

const extraPort = section({
  port,
  targetPort: plain(port, DECIDES_FIREWALL_RULES).optional(),
  group: plain(label, DECIDES_FIREWALL_RULES).optional(),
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

export const apiShape = {
  mode: plain(choice(["load-balancer", "floating-ip"]), "it decides whether a load balancer exists").default(
    "load-balancer",
  ),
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
