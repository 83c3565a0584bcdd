// Which of a cluster's load balancers serves which port. A balancer on STACKIT has one allow-list for all its ports.
import { HTTP_PORT, HTTPS_PORT } from "../../haproxy/ports";
import { INGRESS_GROUP } from "../../haproxy/settings/ingress";
import { API_PORT, distributions } from "../../model/distributions";
import { type ServedPort, servedPorts } from "../../model/ports";
import type { Settings } from "../../settings/settings";

/** A port stays on its balancer whatever the allow-lists are, so that no edit of a list moves it to another address. */
export type BalancerPurpose = "api" | "api-int" | "ingress";

export interface BalancerPlan {
  purpose: BalancerPurpose;
  /** Who may connect, beside the cluster itself. */
  allowedCidrs: string[];
  ports: Omit<ServedPort, "healthCheck" | "insideOnly">[];
}

export function planBalancers(
  settings: Pick<Settings, "distribution" | "allowedCidrs" | "api" | "nodeGroups" | "ingress">,
): BalancerPlan[] {
  const { distribution, allowedCidrs, api, ingress } = settings;
  const all = servedPorts(settings);
  const ofRouters = all.filter(({ port }) => distributions[distribution].ingressPorts.includes(port));
  const others = all.filter((port) => !ofRouters.includes(port));
  const inside = others.filter(({ insideOnly }) => insideOnly);
  const ofTier = [HTTP_PORT, HTTPS_PORT].map((port) => ({
    ...{ port, targetPort: port, groups: [INGRESS_GROUP], ofControlPlane: false },
    allowedCidrs: ingress?.allowedCidrs ?? [],
    proxyProtocol: ingress?.proxyProtocol ?? false,
  }));
  // The nodes know one name for the API and for the ports that only they may reach.
  const forNodes = inside.length > 0 ? [...others.filter(({ port }) => port === API_PORT), ...inside] : [];

  const plans: BalancerPlan[] = [
    { purpose: "api", allowedCidrs, ports: others.filter(({ insideOnly }) => !insideOnly) },
    { purpose: "api-int", allowedCidrs: [], ports: forNodes },
    ingress
      ? { purpose: "ingress", allowedCidrs: ingress.allowedCidrs, ports: ofTier }
      : { purpose: "ingress", allowedCidrs: api.ingressAllowedCidrs, ports: ofRouters },
  ];
  return plans.filter(({ ports }) => ports.length > 0);
}
