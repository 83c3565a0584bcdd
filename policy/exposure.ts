import type { PolicyResource, ResourceValidationPolicy, StackValidationPolicy } from "@pulumi/policy";
import { admitsEveryone } from "./everyone";
import { known, knownItems, ofType, sourcesOf, types } from "./resources";
import { portsOf, ruleOf } from "./stackit";

const GUARDED_PORTS = new Map([
  [22, "SSH"],
  [2379, "etcd"],
  [2380, "etcd's peers"],
  [6443, "the Kubernetes API"],
  [10250, "the kubelet"],
  [22623, "the machine config server"],
]);

const isWorld = (range: string) => admitsEveryone([range]);

/**
 * The guarded services that a rule covers. The provider omits an empty protocol and port 0, and Neutron then admits
 * all of them.
 */
function guardedAmong(protocol: string | undefined, first?: number, last?: number): string[] {
  if (!["", "0", "any", "6", "tcp"].includes(`${protocol ?? ""}`.toLowerCase())) return [];
  return [...GUARDED_PORTS]
    .filter(([port]) => port >= (first || 1) && port <= (last || 65535))
    .map(([port, service]) => `${service} (${port})`);
}

function guardedBy(listener: Record<string, unknown>): string | undefined {
  const port = Number(listener.protocolPort);
  return ["UDP", "SCTP"].includes(`${listener.protocol}`) ? undefined : guardedAmong("tcp", port, port)[0];
}

const guardedAt = (ports: number[]) => ports.flatMap((port) => (port ? guardedAmong("tcp", port, port) : []));

/** The guarded services among the ports of a balancer on STACKIT, which has one allow-list for all of them. */
const guardedByBalancer = (balancer: Pick<PolicyResource, "type" | "props">) =>
  guardedAt(portsOf(balancer).map(({ port }) => port)).join(", ");

/** Each range that is the world by itself, or else all of them in one text if they add up to the world. */
function openRanges(ranges: string[]): string[] {
  const wide = ranges.filter(isWorld);
  return wide.length === 0 && admitsEveryone(ranges) ? [ranges.join(", ")] : wide;
}

const IN_SETTINGS = "In kube-foundation's settings, that is";

export const firewallIsClosed: ResourceValidationPolicy = {
  name: "firewall-is-closed",
  description: "No security group opens SSH, the API, etcd, the kubelet or port 22623 to the world.",
  validateResource({ type, props }, report) {
    const judge = (services: string[], range: () => string | undefined, property: string) => {
      if (services.length === 0 || !isWorld(range() || "0.0.0.0/0")) return;
      report(
        `This rule opens ${services.join(", ")} to ${range() || "everyone"}. Set ${property} to your own range, ` +
          `or admit a security group instead. ${IN_SETTINGS} allowedCidrs, sshAllowedCidrs, network.rules or a group's rules.`,
      );
    };

    const own = ruleOf({ type, props });
    if (own?.direction === "ingress") {
      if (["remoteGroupId", "remoteAddressGroupId"].some((key) => known(() => own[key], true))) return;
      const services = guardedAmong(own.protocol, own.portRangeMin, own.portRangeMax);
      judge(services, () => own.remoteIpPrefix, type === types.stackitRule ? "ipRange" : "remoteIpPrefix");
    }
    for (const rule of type === types.novaFirewall ? (props.rules ?? []) : []) {
      if (known(() => rule.self || rule.fromGroupId, true)) continue;
      judge(guardedAmong(rule.ipProtocol, rule.fromPort, rule.toPort), () => rule.cidr, "cidr");
    }
  },
};

export const listenerIsClosed: ResourceValidationPolicy = {
  name: "listener-is-closed",
  description: "No listener on those ports has the world on its allow-list.",
  validateResource({ type, props }, report) {
    const service = type === types.listener && guardedBy(props);
    // Reading a list that is wholly unknown throws. That is not caught, so that Pulumi reports the policy as not
    // checked.
    const ranges: string[] | undefined = service ? props.allowedCidrs : undefined;
    for (const range of openRanges(knownItems(() => ranges))) {
      report(`This listener opens ${service} to ${range}. Put your own ranges in allowedCidrs instead.`);
    }
    const services = guardedByBalancer({ type, props });
    const acls: string[] | undefined = services ? props.options?.acls : undefined;
    for (const range of openRanges(knownItems(() => acls))) {
      report(
        `This balancer opens ${services} to ${range}. Put your own ranges in options.acls instead. ` +
          `${IN_SETTINGS} allowedCidrs.`,
      );
    }
  },
};

/** OVN has no allow-lists. It keeps the client's address, so the members' security groups decide. */
function isOnOvn(listener: PolicyResource): boolean {
  return sourcesOf(listener, "loadbalancerId", types.loadBalancer).some(({ props }) =>
    known(() => props.loadbalancerProvider === "ovn", false),
  );
}

/** This is a policy for the whole stack, because only the listener's balancer says whether it runs on OVN. */
export const listenerHasAllowList: StackValidationPolicy = {
  name: "listener-has-allow-list",
  description: "Each listener on those ports has an allow-list.",
  validateStack({ resources }, report) {
    for (const listener of ofType(resources, types.listener)) {
      const service = known(() => guardedBy(listener.props), undefined);
      if (!service || known(() => listener.props.allowedCidrs?.length, true)) continue;
      if (isOnOvn(listener)) continue;
      report(
        `The listener ${listener.name} opens ${service} to everyone who reaches the balancer. ` +
          "List who may in allowedCidrs, with the nodes' subnet and their router's address.",
        listener.urn,
      );
    }
    for (const balancer of ofType(resources, types.stackitBalancer)) {
      const services = guardedByBalancer(balancer);
      if (!services || known(() => balancer.props.options?.acls?.length, true)) continue;
      report(
        `The balancer ${balancer.name} opens ${services} to everyone who reaches it. ` +
          "List who may in options.acls, with the network's range and its public address.",
        balancer.urn,
      );
    }
  },
};

/** The ports of a listener's members. A first preview knows no member, but a component of ours says where a port leads. */
function memberPorts(listener: PolicyResource, resources: PolicyResource[]): number[] {
  const pools = [
    ...ofType(resources, types.pool).filter((pool) =>
      sourcesOf(pool, "listenerId", types.listener).includes(listener),
    ),
    ...sourcesOf(listener, "defaultPoolId", types.pool),
  ];
  const members = [...ofType(resources, types.members), ...ofType(resources, types.member)]
    .filter((each) => sourcesOf(each, "poolId", types.pool).some((pool) => pools.includes(pool)))
    .flatMap(({ type, props }) =>
      type === types.member ? [props] : knownItems<typeof props>(() => props.members),
    );
  const port = known(() => listener.props.protocolPort, 0);
  const planned = knownItems<Record<string, number>>(() => listener.parent?.props.ports).filter(
    (each) => each.port === port,
  );
  return [
    ...members.map((member) => known(() => member.protocolPort, 0)),
    ...planned.map(({ targetPort }) => targetPort),
  ];
}

/** A first preview does not know a list that has the router's address in it, but a component of ours has the rest. */
function clientsOf({ parent }: PolicyResource, port: number, list: () => string[] | undefined): string[] {
  const listed = known(() => (list()?.length ? knownItems(list) : ["0.0.0.0/0"]), undefined);
  const ports = knownItems<{ port: number; allowedCidrs: string[] }>(() => parent?.props.ports);
  return listed ?? ports.find((each) => each.port === port)?.allowedCidrs ?? [];
}

export const membersAreClosed: StackValidationPolicy = {
  name: "members-are-closed",
  description: "No listener on another port leads the world to those ports of its members.",
  validateStack({ resources }, report) {
    for (const listener of ofType(resources, types.listener)) {
      const { props, name, urn } = listener;
      if (
        known(() => guardedBy(props), undefined) ||
        isOnOvn(listener) ||
        !admitsEveryone(
          clientsOf(
            listener,
            known(() => props.protocolPort, 0),
            () => props.allowedCidrs,
          ),
        )
      )
        continue;
      const protocol = known(() => props.protocol, "TCP");
      const services = memberPorts(listener, resources).flatMap(
        (protocolPort) => (protocolPort && guardedBy({ protocol, protocolPort })) || [],
      );
      for (const service of new Set(services)) {
        report(
          `The listener ${name} leads everyone to ${service} of its members. Put your own ranges in allowedCidrs.`,
          urn,
        );
      }
    }
    for (const pair of ofType(resources, types.api).filter(({ props }) =>
      known(() => props.mode === "virtual-ip", false),
    )) {
      const open = knownItems<{ port: number; targetPort: number; allowedCidrs: string[] }>(
        () => pair.props.ports,
      ).filter(({ port, allowedCidrs }) => guardedAt([port]).length === 0 && admitsEveryone(allowedCidrs));
      for (const service of new Set(guardedAt(open.map(({ targetPort }) => targetPort)))) {
        report(
          `The balancer ${pair.name} leads everyone to ${service} of its members. Put your own ranges in allowedCidrs.`,
          pair.urn,
        );
      }
    }
    for (const balancer of ofType(resources, types.stackitBalancer)) {
      const open = portsOf(balancer)
        .filter(({ port }) => guardedAt([port]).length === 0)
        .filter(({ port }) => admitsEveryone(clientsOf(balancer, port, () => balancer.props.options?.acls)));
      for (const service of new Set(guardedAt(open.map(({ targetPort }) => targetPort)))) {
        report(
          `The balancer ${balancer.name} leads everyone to ${service} of its targets. Put your own ranges in options.acls.`,
          balancer.urn,
        );
      }
    }
  },
};

export const rulesDoNotAddUp: StackValidationPolicy = {
  name: "rules-do-not-add-up",
  description: "The rules of a security group do not open those ports to the world between them.",
  validateStack({ resources }, report) {
    const admitted = new Map<string, { rule: PolicyResource; service: string; ranges: string[] }>();
    for (const rule of resources) {
      const props = ruleOf(rule);
      if (!props) continue;
      const range = known(() => props.direction === "ingress" && props.remoteIpPrefix, undefined);
      if (!range || isWorld(range)) continue;
      const group =
        rule.propertyDependencies.securityGroupId?.[0]?.urn ?? known(() => props.securityGroupId, "");
      for (const service of known(
        () => guardedAmong(props.protocol, props.portRangeMin, props.portRangeMax),
        [],
      )) {
        const entry = admitted.get(`${group} ${service}`) ?? { rule, service, ranges: [] };
        admitted.set(`${group} ${service}`, entry);
        entry.ranges.push(range);
      }
    }
    for (const { rule, service, ranges } of admitted.values()) {
      if (!admitsEveryone(ranges)) continue;
      report(
        `This rule and others of its group open ${service} to the world: ${ranges.join(", ")}. Keep your own ranges.`,
        rule.urn,
      );
    }
  },
};

export const addressPairsAreNarrow: ResourceValidationPolicy = {
  name: "address-pairs-are-narrow",
  description: "No port may send from every address.",
  validateResource({ type, props }, report) {
    const pairs: { ipAddress: string }[] | undefined =
      type === types.port ? props.allowedAddressPairs : undefined;
    const ranges = knownItems(() => pairs).map((pair) => known(() => pair.ipAddress, ""));
    const addresses: string[] | undefined =
      type === types.stackitInterface ? props.allowedAddresses : undefined;
    const property = addresses ? "allowedAddresses" : "allowedAddressPairs";
    for (const range of openRanges([...ranges, ...knownItems(() => addresses)])) {
      report(
        `The address pair ${range} lets this port pose as anyone, and opens to the world every rule that ` +
          `admits its security group. Put the pod range or the virtual address in ${property} ` +
          `instead. ${IN_SETTINGS} network.addressPairs.`,
      );
    }
  },
};
