// A cluster's network filter, as described at https://libvirt.org/formatnwfilter.html.
//
// The filter has two layers, and a packet must pass both. libvirt gives one layer to iptables, which tracks
// connections, and the other to ebtables, which does not. iptables sees what a guest sends, and what reaches the
// guest over the bridge. It does not see what the host routes or sends to a guest, so for that traffic it drops the
// guest's answer.
import { hostAddress, prefixLength, sizeOf, toAddress, toNumber } from "../../model/cidr";
import { portRange } from "../../model/firewall";
import { cidrsOf, type AddressRun, runsOf } from "../plan/addresses";
import type { FilteredMachine, FilterPlan, FilterSender, FilterTarget } from "../plan/filter";
import type { Traffic } from "../../model/network-args";
import { toXml } from "./xml";

/**
 * The protocols that iptables tracks. libvirt writes no iptables rule for a protocol number, so ebtables alone
 * filters the rest.
 */
const TRACKED = ["tcp", "udp", "sctp", "icmp"];

/**
 * The first word in the comment of a temporary rule. The addresses that follow it are those of machines that are
 * being removed, and the rule is dropped with them.
 */
const LEAVING = "leaving";

/** One end of a connection. Without `run`, it matches any address. */
interface End {
  run?: AddressRun;
  leaving?: boolean;
}

interface Match {
  from?: End;
  to: End;
  traffic: Traffic;
}

/** What the filter must know about the host, beyond the plan. */
export interface FilterContext {
  /** Machines that still run, and are no longer in the plan. */
  leaving?: FilteredMachine[];
  /**
   * The ranges of the host's NAT and isolated networks. A filtered guest bypasses libvirt's rules that close those
   * networks, so the filter has to close them itself.
   */
  closedNetworks?: string[];
}

export function filterXml(name: string, plan: FilterPlan, context: FilterContext = {}, uuid?: string) {
  const { leaving = [], closedNetworks = [] } = context;
  const endsOf = (party: FilterSender): End[] => [
    ...runsFor(party, plan).map((run) => ({ run })),
    ...addressesIn(party, leaving).map((address) => ({ run: runOf(`${address}/32`), leaving: true })),
  ];
  const targetsOf = (to: FilterTarget) => (to === "machines" || to === "nodes" ? [{}] : endsOf(to));
  const matchesOf = (admissions: FilterPlan["admissions"]): Match[] =>
    admissions.flatMap(({ from, to, traffic }) =>
      endsOf(from).flatMap((from) => targetsOf(to).map((to) => ({ from, to, traffic }))),
    );
  const everyTracked = (ends: End[]) =>
    ends.flatMap((to) => TRACKED.map((protocol) => ({ to, traffic: { protocol } })));

  const isTracked = ({ protocol }: Traffic) => protocol === "any" || TRACKED.includes(protocol);
  const tracked = plan.admissions.filter(({ traffic }) => isTracked(traffic));
  const iptables = [
    rules(
      "drop",
      closedNetworks.map((cidr) => ({ all: { $state: "NEW", ...ipRange("dst", runOf(cidr)) } })),
      "out",
    ),
    rules("accept", [{ all: {} }], "out"),
    rules("accept", [{ icmp: { $state: "RELATED" } }], "inout"),
    rules("accept", matchesOf(tracked.filter(({ to }) => to !== "nodes")).map(forIptables)),
    // The next rules are for any address of the nodes, so other traffic to the balancers is dropped first.
    rules("drop", everyTracked(endsOf("balancers")).map(forIptables)),
    rules("accept", matchesOf(tracked.filter(({ to }) => to === "nodes")).map(forIptables)),
    rules("drop", everyTracked([{}]).map(forIptables)),
    rules("accept", [{ all: { $state: "NONE" } }], "inout"),
  ];

  const untracked = plan.admissions.filter(
    ({ traffic }) =>
      !TRACKED.includes(traffic.protocol) || plan.guarded.some((each) => share(each.traffic, traffic)),
  );
  const guarded = plan.guarded.flatMap(({ to, traffic }) => targetsOf(to).map((to) => ({ to, traffic })));
  const ebtables = [
    rules("accept", matchesOf(untracked).flatMap(forEbtables)),
    rules("drop", guarded.flatMap(forEbtables)),
    rules("accept", [...everyTracked([{}]).flatMap(forEbtables), { mac: { $protocolid: "arp" } }]),
    // This also drops IPv6, for which every guest has a link-local address, and frames with a VLAN tag.
    rules("drop", [{ mac: {} }]),
  ];

  const rule = [...iptables, ...ebtables].flatMap((step, index) =>
    step.map((each) => ({ ...each, $priority: 100 + index })),
  );
  return toXml({ filter: { $name: name, $chain: "root", uuid, rule } });
}

/**
 * A filter's XML without the temporary rules for the machine at `address`, or without all of them if no address is
 * given.
 */
export function withoutLeaving(xml: string, address?: string): string {
  return xml.replace(/\s*<rule\b[^>]*[^/]>.*?<\/rule>/gs, (rule) => {
    const kept = new RegExp(`comment=.${LEAVING} ([\\d. ]+)`).exec(rule)?.[1]?.split(" ");
    return kept && (!address || kept.includes(address)) ? "" : rule;
  });
}

function rules($action: "accept" | "drop", matches: object[], $direction = "in") {
  return matches.map((match) => ({ $action, $direction, ...match }));
}

function addressesIn(party: FilterSender, machines: FilteredMachine[]): string[] {
  const isMember = ({ group, role }: FilteredMachine) => {
    if (typeof party === "object") return "group" in party && party.group === group;
    return role === "balancer" ? party === "balancers" : party === "nodes" || party === role;
  };
  return machines.filter(isMember).map(({ address }) => address);
}

function runOf(cidr: string): AddressRun {
  const first = toNumber(hostAddress(cidr, 0));
  return { first, last: first + sizeOf(cidr) - 1 };
}

/** libvirt starts a program for each rule and interface, so addresses in a row share a rule. */
function runsFor(party: FilterSender, { machines, virtualAddress, host, podCidr }: FilterPlan): AddressRun[] {
  if (typeof party === "object" && "cidr" in party) return [runOf(party.cidr)];
  if (party === "pods") return podCidr ? [runOf(podCidr)] : [];
  if (party === "host") return runsOf(host ? [host] : []);
  const shared = party === "balancers" || party === "virtual-address" ? [virtualAddress] : [];
  return runsOf([...shared, ...addressesIn(party, machines)]);
}

function share(one: Traffic, other: Traffic): boolean {
  const [first, second] = [one, other].map(portRange);
  if (one.protocol !== other.protocol) return false;
  return !first || !second || (first.min <= second.max && second.min <= first.max);
}

function commonAttributes({ from = {}, to, traffic }: Match) {
  const ports = portRange(traffic);
  const leaving = [from, to].flatMap(({ run, leaving }) => (run && leaving ? toAddress(run.first) : []));
  const $comment = leaving.length > 0 ? [LEAVING, ...leaving].join(" ") : undefined;
  return { $dstportstart: ports?.min, $dstportend: ports?.max, $comment };
}

function ipRange(side: "src" | "dst", run?: AddressRun) {
  return run && { [`$${side}ipfrom`]: toAddress(run.first), [`$${side}ipto`]: toAddress(run.last) };
}

function forIptables(match: Match) {
  const { from, to, traffic } = match;
  const attributes = { ...ipRange("src", from?.run), ...ipRange("dst", to.run), ...commonAttributes(match) };
  return { [traffic.protocol === "any" ? "all" : traffic.protocol]: attributes };
}

function forEbtables(match: Match) {
  const { from, to, traffic } = match;
  const side = (side: string, run?: AddressRun) =>
    run
      ? cidrsOf(run).map((cidr) => ({
          [`$${side}ipaddr`]: hostAddress(cidr, 0),
          [`$${side}ipmask`]: prefixLength(cidr),
        }))
      : [{}];
  const rest = {
    $protocol: traffic.protocol === "any" ? undefined : traffic.protocol,
    ...commonAttributes(match),
  };
  return side("src", from?.run).flatMap((src) =>
    side("dst", to.run).map((dst) => ({ ip: { ...src, ...dst, ...rest } })),
  );
}
