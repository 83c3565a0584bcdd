import { z } from "zod";
import { address, cidrs, EVERYONE } from "../validation/addresses";
import { healthChecks } from "./distributions";
import { choice, flag, label, port, text } from "../validation/fields";
import { input } from "../validation/inputs";
import { isMap, list, named, section, set } from "../validation/shapes";

const extraPort = section({
  /** The port on the balancer. */
  port,
  /** The port on the nodes. Default: the same. */
  targetPort: port.optional(),
  /** The node group that serves it. Default: the control plane. */
  group: label.optional(),
  /** Who may reach it, beside the cluster. `[]` keeps it inside. Default: the stack's `allowedCidrs`. */
  allowedCidrs: cidrs.optional(),
  /** Tell the nodes the client's address, by PROXY protocol. Default: false. */
  proxyProtocol: flag.default(false),
});

const extraPortOrNumber = z.preprocess((given) => (isMap(given) ? given : { port: given }), extraPort);

const idOf = (kind: string) => text(`the id from \`openstack loadbalancer ${kind}\``);

const adopt = section({
  /** The balancer, which must stand on the balancers' subnet. */
  loadBalancerId: idOf("list"),
  /** What it has on the ports that the stack serves, by port. Its other listeners are left alone. Default: nothing. */
  ports: named(
    port,
    section({
      /** The listener on that port. */
      listenerId: idOf("listener list"),
      /** Its pool, whose members become the stack's: list those that must stay in `api.members`. */
      poolId: idOf("pool list"),
      /** The pool's monitor, of the type that `api.healthCheck` asks for. Default: it has none. */
      monitorId: idOf("healthmonitor list").optional(),
    }),
    60,
  ).default({}),
});

export type Adoption = z.output<typeof adopt>;

export const apiShape = {
  /** OpenStack: `floating-ip` does without Octavia. It can't change. Default: `load-balancer`. */
  mode: choice(["load-balancer", "floating-ip"]).default("load-balancer"),
  /** OpenStack: whether the API has a floating IP. Turning it off gives the address up. Default: true. */
  public: flag.default(true),
  /** Up to 50 further ports, each a number or a map. Default: only the distribution's. */
  ports: list(
    extraPortOrNumber as unknown as z.ZodType<z.output<typeof extraPort>, z.input<typeof extraPort> | number>,
    50,
  ).default([]),
  /** How the API servers are checked. `readyz` needs anonymous requests allowed. Default: by distribution. */
  healthCheck: choice(healthChecks).optional(),
  /** PROXY protocol on OpenShift's 80 and 443. A change makes their pools anew. Default: false. */
  proxyProtocol: flag.default(false),
  /** Who may reach OpenShift's 80 and 443. Default: everyone. */
  ingressAllowedCidrs: cidrs.default([EVERYONE]),
  /** OpenStack: addresses of API servers made elsewhere, whose firewalls stay yours. Default: none. */
  members: input(set(address)).optional(),
  /** OpenStack: a floating IP that the project already holds, and keeps. It can't change. Default: a new one. */
  floatingIp: input(address).optional(),
  /** OpenStack: the id of an Octavia flavor. It can't change. Default: the cloud's. */
  flavorId: text("an id from `openstack loadbalancer flavor list`").optional(),
  /** OpenStack: an Octavia availability zone. It can't change. Default: the cloud's. */
  zone: text("a name from `openstack loadbalancer availabilityzone list`").optional(),
  /** OpenStack: a running balancer that the first `up` takes over, and `destroy` deletes. Default: a new one. */
  adopt: adopt.optional(),
};

export const api = section(apiShape);
export type ApiSettings = z.output<typeof api>;
