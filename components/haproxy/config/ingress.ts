import { backendsOf, checkSeconds, type IngressPlan, planRoutes, STATISTICS_USER } from "../ingress-plan";
import { planGuards } from "../route-guards";
import { STATISTICS_PORT } from "../ports";
import { ANY_HOST } from "../settings/routes";
import { backendSection, serverCaFile } from "./backend";
import { CERTIFICATES, frontends, ROUTES_MAP, SERVER_NAMES_MAP } from "./frontends";
import { guardFiles } from "./guard-maps";
import { routesMap, serverNamesMap } from "./maps";
import { admitOnly, type Files, type Lines, section, textOf } from "./syntax";
import { peerSections } from "./tables";

/** The ingress's sections of haproxy.cfg on the machine `self`, and the files that they read. */
export function renderIngress(self: string, ingress: IngressPlan): { sections: Lines; files: Files } {
  const routes = planRoutes(ingress);
  const backends = backendsOf(routes);
  const guards = planGuards(routes);
  const interval = checkSeconds(backends);
  const certificates = Object.entries(ingress.certificates);
  const serverCas = backends.flatMap(({ serverTls }) => serverTls?.caCertificate ?? []);
  const has = {
    certificates: certificates.length > 0,
    passthrough: backends.some((backend) => backend.passthrough),
    wildcard: routes.some(({ host }) => host.startsWith("*.")),
    anyHost: routes.some(({ host }) => host === ANY_HOST),
  };
  return {
    sections: [
      peerSections(self, ingress.peers, backends),
      statistics(ingress),
      // OVN checks only whether ports 80 and 443 are open, so they stay closed until the routes have been pushed.
      !ingress.awaitsPush && frontends(ingress, has, guards),
      backends.map((backend) => backendSection(backend, interval)),
      textOf(ingress.raw.sections),
    ],
    files: {
      [ROUTES_MAP]: routesMap(routes),
      [SERVER_NAMES_MAP]: serverNamesMap(routes),
      ...guardFiles(guards),
      ...Object.fromEntries(serverCas.map((pem) => [serverCaFile(pem), textOf(pem)])),
      ...Object.fromEntries(certificates.map(([name, { pem }]) => [`${CERTIFICATES}${name}.pem`, pem])),
    },
  };
}

function statistics({ insideCidrs, statisticsPasswordHash }: IngressPlan): Lines {
  return [
    section("userlist statistics", `user ${STATISTICS_USER} password ${statisticsPasswordHash}`),
    section(
      "frontend statistics",
      "mode http",
      "no log",
      `bind :${STATISTICS_PORT}`,
      "timeout client 60s",
      admitOnly([...insideCidrs, "127.0.0.1"]),
      "http-request use-service prometheus-exporter if { path /metrics }",
      "http-request auth realm statistics unless { http_auth(statistics) }",
      "stats enable",
      "stats uri /stats",
      "stats show-node",
    ),
  ];
}
