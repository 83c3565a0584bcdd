// Who may send what to the machines of a routed or bridged cluster on libvirt.
import { distributions } from "../../model/distributions";
import { HTTP_PORT, HTTPS_PORT, PEER_PORT, STATISTICS_PORT } from "../../haproxy/ports";
import type { NetworkSettings } from "../../model/network";
import { sshCidrsOf } from "../../model/ssh";
import { ANYTHING, ICMP, tcp, udp, VRRP } from "../../model/traffic";
import type { Traffic } from "../../model/network-args";
import {
  ALL_BUT_SSH_AND_ETCD,
  controlPlaneAdmissions,
  ETCD,
  NODE_PORTS,
  nodeAdmissions,
  routedPodRanges,
  ranges,
  ruleAdmissions,
} from "../../model/firewall";
import type { LibvirtSettings, MachinePlan } from "./cluster";
import { publicPortsOf, servedPorts } from "../../model/ports";

/** A part of the cluster. `balancers` includes the virtual address. */
export type FilterPart =
  "nodes" | "control-plane" | "balancers" | "virtual-address" | "pods" | { group: string };
export type FilterSender = FilterPart | "host" | { cidr: string };
/** `machines` and `nodes` stand for any address that those answer on, such as a pod's or MetalLB's. */
export type FilterTarget = FilterPart | "machines";

export interface FilterAdmission {
  from: FilterSender;
  to: FilterTarget;
  traffic: Traffic;
}

export interface FilteredMachine {
  domain: string;
  address: string;
  group: string;
  role: string;
}

export interface FilterPlan {
  machines: FilteredMachine[];
  virtualAddress: string;
  /** The host's address in a routed network. */
  host?: string;
  /** The pods' range. Present if packets with pod addresses travel between the nodes without a tunnel. */
  podCidr?: string;
  /** All that the filter admits, apart from answers to the machines' own connections. */
  admissions: FilterAdmission[];
  /**
   * The traffic that ebtables also filters packet by packet, without the host's connection tracking. Only a few ports
   * can be listed, because the answer to a masqueraded pod may arrive on any port from 1024 up.
   */
  guarded: Omit<FilterAdmission, "from">[];
}

const SSH = tcp(22);
/** The ports of VXLAN and Geneve. Even one unanswered packet to them would get into the pod network. */
const TUNNELS = [4789, 6081, 8472].map(udp);

const allow = (senders: FilterSender[], to: FilterTarget, all: Traffic[]): FilterAdmission[] =>
  senders.flatMap((from) => all.map((traffic) => ({ from, to, traffic })));

export function planFilter(
  settings: LibvirtSettings,
  machines: MachinePlan[],
  addresses: { virtualAddress: string; gateway: string },
): FilterPlan {
  const host = settings.libvirt.mode === "route" ? addresses.gateway : undefined;
  const [podCidr] = routedPodRanges(settings.network);
  const inside: FilterSender[] = ["nodes", "balancers"];
  if (host) inside.push("host");
  if (podCidr) inside.push("pods");

  const admissions = [
    ...allow([...(host ? ["host" as const] : []), ...ranges(sshCidrsOf(settings))], "machines", [SSH]),
    ...throughBalancers(settings, inside),
    ...throughIngress(settings, inside),
    ...betweenNodes(settings),
    ...(podCidr ? ofPods() : []),
    ...opened(settings.network),
    ...Object.entries(settings.nodeGroups).flatMap(([group, { rules }]) =>
      ruleAdmissions(rules).map((admission) => ({ ...admission, to: { group } })),
    ),
  ];
  const apiPorts = [...publicPortsOf(settings), ...distributions[settings.distribution].insidePorts].map(tcp);
  return {
    machines: machines
      .map(({ domain, address, group, labels: { role } }) => ({ domain, address, group, role }))
      .sort((one, other) => (one.domain < other.domain ? -1 : 1)),
    virtualAddress: addresses.virtualAddress,
    ...(host && { host }),
    ...(podCidr && { podCidr }),
    admissions: inNormalForm(admissions),
    guarded: [
      ...[SSH, ...TUNNELS].map((traffic) => ({ to: "machines" as const, traffic })),
      ...[ETCD, ...apiPorts].map((traffic) => ({ to: "control-plane" as const, traffic })),
      ...apiPorts.map((traffic) => ({ to: "balancers" as const, traffic })),
    ],
  };
}

/** Sorts the admissions and drops duplicates, so that reordering or repeating a setting changes nothing in the plan. */
function inNormalForm(admissions: FilterAdmission[]): FilterAdmission[] {
  const byText = new Map(admissions.map((admission) => [JSON.stringify(admission), admission]));
  return [...byText].sort(([one], [other]) => (one < other ? -1 : 1)).map(([, admission]) => admission);
}

/** Clients reach the virtual address alone, so that nobody gets around the balancer. */
function throughBalancers(settings: LibvirtSettings, inside: FilterSender[]): FilterAdmission[] {
  return [
    ...allow(["balancers"], "balancers", [VRRP]),
    ...servedPorts(settings).flatMap(({ port, targetPort, groups, allowedCidrs, insideOnly }) => {
      const senders = inside.filter((sender) => !insideOnly || sender !== "host");
      return [
        ...allow([...senders, ...ranges(allowedCidrs)], "virtual-address", [tcp(port)]),
        ...groups.flatMap((group) => allow(["balancers"], { group }, [tcp(targetPort)])),
      ];
    }),
  ];
}

function throughIngress({ ingress }: LibvirtSettings, inside: FilterSender[]): FilterAdmission[] {
  if (!ingress) return [];
  return [
    ...allow(
      [...inside, ...ranges(ingress.allowedCidrs)],
      "virtual-address",
      [HTTP_PORT, HTTPS_PORT].map(tcp),
    ),
    ...allow([...inside, ...ranges(ingress.metricsAllowedCidrs)], "balancers", [tcp(STATISTICS_PORT)]),
    ...allow(["balancers"], "balancers", [tcp(PEER_PORT)]),
    // A route's own `addresses` may be on the nodes, and may not be known yet.
    ...ingress.routes.flatMap(({ group, port }) =>
      allow(["balancers"], group ? { group } : "nodes", [tcp(port)]),
    ),
  ];
}

/** The traffic between nodes, which is the same as OpenStack's security groups admit. */
function betweenNodes({ network, distribution }: LibvirtSettings): FilterAdmission[] {
  const presetAlone = {
    ...network,
    podCidr: undefined,
    addressPairs: [],
    nodePorts: [],
    icmp: [],
    rules: [],
  };
  return [
    ...nodeAdmissions(presetAlone, distribution).map((each) => ({ ...each, to: "nodes" as const })),
    ...controlPlaneAdmissions(presetAlone, distribution).map((each) => ({
      ...each,
      to: "control-plane" as const,
    })),
    // A control plane that starts again probes the others' SSH port, to find out whether they are up.
    ...allow(["control-plane"], "control-plane", [SSH]),
  ];
}

function ofPods(): FilterAdmission[] {
  return [...allow(["pods", "nodes"], "pods", [ANYTHING]), ...allow(["pods"], "nodes", ALL_BUT_SSH_AND_ETCD)];
}

function opened({ nodePorts, icmp, rules }: NetworkSettings): FilterAdmission[] {
  return [
    ...allow(ranges(nodePorts), "nodes", NODE_PORTS),
    ...allow(ranges(icmp), "machines", [ICMP]),
    ...rules.flatMap(({ from, protocol, ports }) =>
      allow(from ? ranges(from) : ["nodes"], "machines", [{ protocol, ...(ports && { ports }) }]),
    ),
  ];
}
