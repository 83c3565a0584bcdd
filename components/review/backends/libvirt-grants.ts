// Who can reach what on libvirt: behind NAT the host, and otherwise whom the network filter admits.
import { portRange } from "../../model/firewall";
import type { FilterAdmission, FilterPlan, FilterSender, FilterTarget } from "../../libvirt/plan/filter";
import { EVERYONE } from "../../validation/addresses";
import { ANYTHING, tcp } from "../../model/traffic";
import { type Grant, type Party, range, type GrantSender } from "../grants";
import type { Component, Stack } from "../stack";
import { ours, say } from "../words";

/** The filter in a state that 0.1.0 wrote, which left every port open but these. */
interface OpenFilter {
  cluster: string[];
  ports: { port: number; allowed: string[] }[];
}

const NOUNS = {
  machines: "machines",
  nodes: "nodes",
  "control-plane": "control plane",
  balancers: "balancers",
  pods: "pods",
};

export function grantsOf(stack: Stack): Grant[] {
  return stack.components().flatMap((cluster) => {
    const { virtualAddress } = cluster.summary;
    if (!virtualAddress) return [];
    const grant = (admission: FilterAdmission) => grantOf(admission, cluster, stack);
    if (virtualAddress.behindNat) return [grant({ from: "host", to: "machines", traffic: ANYTHING })];

    const filter = stack.all("LibvirtFilter").find(({ parent }) => parent === cluster.urn);
    const { plan, admissions } = (filter?.inputs ?? {}) as { plan?: FilterPlan; admissions?: OpenFilter };
    if (!admissions) return plan?.admissions.map(grant) ?? [];
    const phrase = say`the unguarded ports of the machines of ${cluster.summary.cluster}`;
    const unguarded = { from: range(EVERYONE, stack), to: { key: `${cluster.urn} unguarded`, phrase } };
    return [...ofOpenFilter(admissions, cluster).map(grant), unguarded];
  });
}

function grantOf({ from, to, traffic }: FilterAdmission, cluster: Component, stack: Stack): Grant {
  const ports = portRange(traffic);
  return {
    from: senderOf(from, cluster, stack),
    to: targetOf(to, cluster),
    traffic: {
      protocol: traffic.protocol === "any" ? undefined : traffic.protocol,
      ports: ports && { first: ports.min, last: ports.max },
    },
  };
}

function senderOf(from: FilterSender, cluster: Component, stack: Stack): GrantSender {
  if (from === "host") return { key: "host", phrase: say`The libvirt host` };
  if (typeof from === "object" && "cidr" in from) return range(from.cidr, stack);
  return { ...targetOf(from, cluster, "The"), inside: true };
}

function targetOf(to: FilterTarget, { urn, summary }: Component, article = "the"): Party {
  const keyOf = (part: string) => `${urn} ${part}`;
  const the = ours(article);
  if (typeof to === "object") {
    const phrase = say`${the} group ${to.group}`;
    return { key: keyOf(`group ${to.group}`), phrase, within: ["nodes", "machines"].map(keyOf) };
  }
  if (to === "virtual-address") {
    const phrase = say`${the} balancer ${summary.virtualAddress?.address ?? ""}`;
    return { key: keyOf(to), phrase, within: ["balancers", "machines"].map(keyOf) };
  }
  const within = ["control-plane", "pods"].includes(to) ? ["nodes", "machines"] : ["machines"];
  return {
    key: keyOf(to),
    phrase: say`${the} ${ours(NOUNS[to])} of ${summary.cluster}`,
    within: within.map(keyOf),
  };
}

function ofOpenFilter({ cluster, ports: guarded }: OpenFilter, { summary }: Component): FilterAdmission[] {
  // On a bridge the filter named each machine, and in a routed network the whole range, with the host.
  const host = cluster[0]?.endsWith("/32") ? [] : (["host"] as const);
  const inside = ["nodes", "control-plane", "balancers", ...host] as const;
  const allow = (cidrs: string[], to: FilterTarget, port: number) =>
    cidrs.map((cidr) => ({ from: { cidr }, to, traffic: tcp(port) }));
  return [
    ...inside.map((from) => ({ from, to: "machines" as const, traffic: ANYTHING })),
    ...guarded.flatMap(({ port, allowed }) => allow(allowed, port === 22 ? "machines" : "nodes", port)),
    ...(summary.ports ?? []).flatMap(({ port, allowedCidrs }) =>
      allow(allowedCidrs, "virtual-address", port),
    ),
  ];
}
