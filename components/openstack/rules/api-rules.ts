// The rules about `api` that hold on OpenStack only.
import { PAIR_NUMBERS } from "../../model/api";
import { monitorProblems, sshPortProblems } from "../../model/api-rules";
import { unknownNodeProblems } from "../../model/node-group";
import { type PortSettings, servedPorts } from "../../model/ports";
import { EVERYONE } from "../../validation/addresses";
import { ifKnown } from "../../validation/inputs";
import type { Problem } from "../../validation/problems";

/** The limits of each `api.mode`. Paths start inside `api`. */
export function* modeProblems(settings: PortSettings, provider?: string): Iterable<Problem> {
  if (settings.api.mode === "virtual-ip") return yield* virtualIpProblems(settings);
  yield* monitorProblems(settings);
  if (settings.api.mode === "floating-ip") yield* floatingIpProblems(settings);
  else if (provider === "ovn") yield* ovnProblems(settings);
}

function* virtualIpProblems(settings: PortSettings): Iterable<Problem> {
  const { flavor, flavorId, zone, adopt, diskType, diskGiB, nodeGenerations } = settings.api;
  if (!flavor) {
    yield { path: ["flavor"], fix: "write the two HAProxy machines' flavor, from `openstack flavor list`" };
  }
  if (flavorId) yield { path: ["flavorId"], fix: "that is Octavia's; write flavor" };
  if (zone) yield { path: ["zone"], fix: "that is Octavia's; write zones" };
  if (adopt) {
    const fix = "only an Octavia balancer can be adopted; keep its address with floatingIp";
    yield { path: ["adopt"], shownAs: "given", fix };
  }
  if (diskType && !diskGiB)
    yield { path: ["diskGiB"], fix: "diskType is for a boot volume; write that volume's size" };
  yield* unknownNodeProblems({ nodes: PAIR_NUMBERS, nodeGenerations });
  yield* sshPortProblems(settings);
}

/** Paths start inside `api`. */
export function* adoptionProblems(settings: PortSettings, subnetExists: boolean): Iterable<Problem> {
  const { adopt } = settings.api;
  if (!adopt) return;
  if (!subnetExists) {
    const fix = "a balancer can't move to a new subnet; name its own in network.existing";
    yield { path: ["adopt"], shownAs: "given", fix, restsOn: [["..", "network"]] };
  }
  const served = servedPorts(settings).map(({ port }) => `${port}`);
  for (const port of Object.keys(adopt.ports).filter((port) => !served.includes(port))) {
    const fix = "the stack does not serve this port; add it to api.ports, or remove this to leave it alone";
    yield {
      path: ["adopt", "ports", port],
      shownAs: "given",
      fix,
      restsOn: [["ports"], ["..", "nodeGroups"]],
    };
  }
}

function* floatingIpProblems({ api, distribution, nodeGroups }: PortSettings): Iterable<Problem> {
  const needsBalancer = "this needs a balancer; remove it, or set mode to load-balancer or virtual-ip";
  const { members, flavorId, zone, adopt, monitor, balancingMethod } = api;
  const balancerOnly = { members, flavorId, zone, adopt, monitor, balancingMethod, public: !api.public };
  for (const [key, given] of Object.entries(balancerOnly)) {
    if (given) yield { path: [key], fix: needsBalancer };
  }
  for (const [index, { port, targetPort = port, group, proxyProtocol }] of api.ports.entries()) {
    if (targetPort !== port || group || ifKnown(proxyProtocol)) {
      yield { path: ["ports", index], shownAs: "forwarded", fix: needsBalancer };
    }
  }
  if (distribution === "openshift") {
    yield { path: ["mode"], fix: "OpenShift's bootstrap and ingress need a balancer; write load-balancer" };
  }
  const withNodes = Object.values(nodeGroups).filter(
    ({ role, nodes }) => role === "control-plane" && nodes.length,
  );
  if (withNodes.length > 1) {
    yield { path: ["mode"], fix: "the address goes to the first control plane, so keep them in one group" };
  }
}

function* ovnProblems(settings: PortSettings): Iterable<Problem> {
  const { api, allowedCidrs } = settings;
  const missing = servedPorts(settings).find(({ port }) => api.adopt && !api.adopt.ports[port]);
  if (missing) {
    const fix =
      "a new listener can lock an adopted OVN balancer for good while that has a monitor; delete its monitors, " +
      `make the listener and pool for ${missing.port} by hand, and name them here, without any monitorId`;
    yield { path: ["adopt", "ports"], shownAs: `without ${missing.port}`, fix, restsOn: [["ports"]] };
  }
  const lacks = (what: string) => `the ovn provider has no ${what}; remove this, or use the amphora provider`;
  if (ifKnown(api.proxyProtocol)) yield { path: ["proxyProtocol"], fix: lacks("PROXY protocol") };
  if (api.flavorId) yield { path: ["flavorId"], fix: lacks("flavors") };
  if (api.balancingMethod) yield { path: ["balancingMethod"], fix: lacks("choice of method") };
  if (api.zone) yield { path: ["zone"], fix: lacks("availability zones") };
  if ((ifKnown(api.healthCheck) ?? "tcp") !== "tcp")
    yield { path: ["healthCheck"], fix: lacks("check but tcp") };
  for (const [index, { proxyProtocol }] of api.ports.entries()) {
    if (ifKnown(proxyProtocol))
      yield { path: ["ports", index, "proxyProtocol"], fix: lacks("PROXY protocol") };
  }
  if (api.members && !allowedCidrs.includes(EVERYONE)) {
    const fix =
      "with the ovn provider only the members' own firewalls can enforce allowedCidrs; use the amphora " +
      `provider, or filter there and write ${EVERYONE} in allowedCidrs`;
    yield { path: ["members"], fix, restsOn: [["..", "allowedCidrs"]] };
  }
}
