import type { PolicyResource, ResourceValidationPolicy, StackValidationPolicy } from "@pulumi/policy";
import { admitsEveryone } from "./everyone";
import { known, knownItems, ofType, sourcesOf, types } from "./resources";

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
          `or admit a security group instead. ${IN_SETTINGS} allowedCidrs or network.rules.`,
      );
    };

    if (type === types.firewallRule && props.direction === "ingress") {
      if (["remoteGroupId", "remoteAddressGroupId"].some((key) => known(() => props[key], true))) return;
      const services = guardedAmong(props.protocol, props.portRangeMin, props.portRangeMax);
      judge(services, () => props.remoteIpPrefix, "remoteIpPrefix");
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
function clientsOf({ props, parent }: PolicyResource): string[] {
  const listed = known(
    () => (props.allowedCidrs?.length ? knownItems<string>(() => props.allowedCidrs) : ["0.0.0.0/0"]),
    undefined,
  );
  const ports = knownItems<{ port: number; allowedCidrs: string[] }>(() => parent?.props.ports);
  return listed ?? ports.find(({ port }) => port === known(() => props.protocolPort, 0))?.allowedCidrs ?? [];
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
        !admitsEveryone(clientsOf(listener))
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
  },
};

export const rulesDoNotAddUp: StackValidationPolicy = {
  name: "rules-do-not-add-up",
  description: "The rules of a security group do not open those ports to the world between them.",
  validateStack({ resources }, report) {
    const admitted = new Map<string, { rule: PolicyResource; service: string; ranges: string[] }>();
    for (const rule of ofType(resources, types.firewallRule)) {
      const { props } = rule;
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
    for (const range of openRanges(ranges)) {
      report(
        `The address pair ${range} lets this port pose as anyone, and opens to the world every rule that ` +
          "admits its security group. Put the pod range or the virtual address in allowedAddressPairs " +
          `instead. ${IN_SETTINGS} network.addressPairs.`,
      );
    }
  },
};
