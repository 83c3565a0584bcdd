import type { ResourceValidationPolicy, StackValidationPolicy } from "@pulumi/policy";
import { isValid, isValidCIDR, parse, parseCIDR } from "ipaddr.js";
import { known, knownItems, ofType, sourcesOf, types } from "./resources";

const GUARDED_PORTS = new Map([
  [22, "SSH"],
  [2379, "etcd"],
  [2380, "etcd's peers"],
  [6443, "the Kubernetes API"],
  [10250, "the kubelet"],
  [22623, "the machine config server"],
]);

/**
 * Whether a range is wider than any one organisation's. Testing for /0 alone would let two /1 ranges open a port to
 * everyone.
 */
function isWorld(range: string): boolean {
  const cidr = range.trim();
  if (!isValidCIDR(cidr))
    return (
      isValid(cidr) &&
      parse(cidr)
        .toByteArray()
        .every((byte) => byte === 0)
    );
  const [start, prefixLength] = parseCIDR(cidr);
  if (start.kind() === "ipv4") return prefixLength < 8;
  return prefixLength < 16 && !(prefixLength >= 7 && ["uniqueLocal", "linkLocal"].includes(start.range()));
}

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
    for (const range of knownItems(() => ranges).filter(isWorld)) {
      report(`This listener opens ${service} to ${range}. Put your own ranges in allowedCidrs instead.`);
    }
  },
};

/** This is a policy for the whole stack, because only the listener's balancer says whether it runs on OVN. */
export const listenerHasAllowList: StackValidationPolicy = {
  name: "listener-has-allow-list",
  description: "Each listener on those ports has an allow-list.",
  validateStack({ resources }, report) {
    for (const listener of ofType(resources, types.listener)) {
      const service = known(() => guardedBy(listener.props), undefined);
      if (!service || known(() => listener.props.allowedCidrs?.length, true)) continue;
      // OVN has no allow-lists. It keeps the client's address, so the members' security groups decide.
      const onOvn = sourcesOf(listener, "loadbalancerId", types.loadBalancer).some(({ props }) =>
        known(() => props.loadbalancerProvider === "ovn", false),
      );
      if (onOvn) continue;
      report(
        `The listener ${listener.name} opens ${service} to everyone who reaches the balancer. ` +
          "List who may in allowedCidrs, with the nodes' subnet and their router's address.",
        listener.urn,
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
    for (const pair of knownItems(() => pairs)) {
      const range = known(() => pair.ipAddress, "");
      if (!isWorld(range)) continue;
      report(
        `The address pair ${range} lets this port pose as anyone, and opens to the world every rule that ` +
          "admits its security group. Put the pod range or the virtual address in allowedAddressPairs " +
          `instead. ${IN_SETTINGS} network.addressPairs.`,
      );
    }
  },
};
