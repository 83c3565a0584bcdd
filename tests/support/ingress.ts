// Ingress settings and plans, without Pulumi.
import { encrypt } from "unixcrypt";
import { check } from "../../components/validation/check";
import { ingress } from "../../components/haproxy/settings/ingress";
import { readCertificates, renewalsFirst } from "../../components/haproxy/certificates";
import { oneForEachHost } from "../../components/haproxy/settings/routes";
import { trafficProblems } from "../../components/haproxy/settings/rules";

export const PASSWORD = "for-the-page";
const statisticsPasswordHash = encrypt(PASSWORD, "$6$salt");

/** The plan for `given`, which is checked as a user's settings are. */
export function ingressPlan(given, site = {}) {
  const { groups = {} } = site;
  const settings = check("ingress", ingress, given, (all) => trafficProblems(all, Object.keys(groups)));
  const { routes, certificates, raw } = settings;
  const traffic = {
    routes: oneForEachHost(routes),
    raw,
    certificates: renewalsFirst(readCertificates(certificates)),
  };
  return { groups, peers: [], insideCidrs: [], statisticsPasswordHash, ...traffic, ...site };
}
