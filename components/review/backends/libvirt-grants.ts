// Who can reach what on libvirt: behind NAT the host, and otherwise whom the network filter admits.
import { portRange } from "../../model/firewall";
import type { FilterAdmission, FilterPlan, FilterSender, FilterTarget } from "../../libvirt/plan/filter";
import { EVERYONE } from "../../validation/addresses";
import { ANYTHING, tcp } from "../../model/traffic";
import { behindPort } from "../access/balanced-ports";
import type { Grant, GrantSender, GrantTarget, Party } from "../access/grants";
import type { Ranges } from "../access/ranges";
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

export function grantsOf(stack: Stack, ranges: Ranges): Grant[] {
  return stack.components().flatMap((cluster) => {
    const { virtualAddress } = cluster.summary;
    if (!virtualAddress) return [];
    const cidr = stack.setting("network.cidr");
    const parties = new Parties(cluster, ranges, cidr);
    const grant = (admission: FilterAdmission) => parties.grantOf(admission);
    if (virtualAddress.behindNat) return [grant({ from: "host", to: "machines", traffic: ANYTHING })];

    const filter = stack.all("LibvirtFilter").find(({ parent }) => parent === cluster.urn);
    const { plan, admissions } = (filter?.inputs ?? {}) as { plan?: FilterPlan; admissions?: OpenFilter };
    if (!admissions) return plan?.admissions.map(grant) ?? [];
    const phrase = say`the unguarded ports of the machines of ${cluster.summary.cluster}`;
    const unguarded = { from: ranges.sender(EVERYONE), to: { key: `${cluster.urn} unguarded`, phrase } };
    return [...ofOpenFilter(admissions, cluster).map(grant), unguarded];
  });
}

/** The senders and targets of one cluster's filter. */
class Parties {
  private readonly targets = new Map<string, GrantTarget>();

  /** `cidr` is the range that the machines are in. */
  constructor(
    private readonly cluster: Component,
    private readonly ranges: Ranges,
    private readonly cidr: string | undefined,
  ) {}

  grantOf({ from, to, traffic }: FilterAdmission): Grant {
    const range = portRange(traffic);
    const [sender, target] = [this.sender(from), this.target(to)];
    const served =
      to === "virtual-address" && this.cluster.summary.ports?.find(({ port }) => port === range?.min);
    if (served) return { from: sender, ...behindPort(target, served, this.cluster) };
    const protocol = traffic.protocol === "any" ? undefined : traffic.protocol;
    return {
      from: sender,
      to: target,
      traffic: { protocol, ports: range && { first: range.min, last: range.max } },
    };
  }

  private sender(from: FilterSender): GrantSender {
    const among = { cidr: from === "pods" ? undefined : this.cidr, isMachines: true };
    if (from === "host") return { key: "host", phrase: say`The libvirt host`, ...among };
    if (typeof from === "object" && "cidr" in from) return this.ranges.sender(from.cidr);
    return { ...this.party(from, "The"), ...among, inside: true };
  }

  private target(to: FilterTarget): GrantTarget {
    const party = this.party(to, "the");
    const target = this.targets.get(party.key) ?? { ...party, parts: this.partsOf(to) };
    this.targets.set(party.key, target);
    return target;
  }

  private partsOf(to: FilterTarget): Party[] | undefined {
    if (typeof to === "object" || to === "virtual-address" || to === "pods") return undefined;
    const jobs = {
      machines: () => true,
      nodes: (job: string) => job !== "balancer",
      balancers: (job: string) => job === "balancer",
      "control-plane": (job: string) => job === "control-plane" || job === "bootstrap",
    };
    const groups = Object.entries(this.cluster.summary.groups ?? {}).filter(([, job]) => jobs[to](job));
    const more = jobs[to]("balancer") ? (["virtual-address"] as const) : [];
    return [...groups.map(([group]) => ({ group })), ...more].map((part) => this.party(part, "the"));
  }

  private party(part: FilterTarget, article: string): Party {
    const { urn, summary } = this.cluster;
    const the = ours(article);
    if (typeof part === "object") {
      const firstName = summary.renamedFrom?.[part.group] ?? part.group;
      return { key: `${urn} group ${firstName}`, phrase: say`${the} group ${part.group}` };
    }
    const phrase =
      part === "virtual-address"
        ? say`${the} balancer ${summary.virtualAddress?.address ?? ""}`
        : say`${the} ${ours(NOUNS[part])} of ${summary.cluster}`;
    return { key: `${urn} ${part}`, phrase };
  }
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
