import * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import { refuse } from "../core/arguments";
import { portRange, trafficName } from "../plan/firewall";
import type { Traffic } from "../spec/traffic";

/** A range that only the cloud knows. `name` stands for it in the state. */
export interface NamedRange {
  name: string;
  cidr: pulumi.Output<string>;
}

export type Range = string | NamedRange;

export const cidrOf = (range: Range) => (typeof range === "string" ? range : range.cidr);

interface FirewallArgs {
  name: pulumi.Input<string>;
  tags: pulumi.Input<string[]>;
  /** Whether to let everything out. One such group on a port is enough. */
  egress: boolean;
}

/**
 * A security group without Neutron's default rules. Rules are named by their content and have no description,
 * so saying one twice or in another order changes nothing.
 */
export class Firewall {
  readonly securityGroup: openstack.networking.SecGroup;
  readonly egress: openstack.networking.SecGroupRule[];
  /** By name, such as `tcp-22-from-198.51.100.0/24`. */
  readonly rules = new Map<string, openstack.networking.SecGroupRule>();

  constructor(
    private readonly name: string,
    args: FirewallArgs,
    private readonly opts: { parent: pulumi.Resource; dependsOn?: pulumi.Resource[] },
  ) {
    const inputs = {
      name: args.name,
      description: "Kept by Pulumi",
      tags: args.tags,
      deleteDefaultRules: true,
    };
    this.securityGroup = new openstack.networking.SecGroup(name, inputs, opts);
    this.egress = (args.egress ? ["IPv4", "IPv6"] : []).map((ethertype) =>
      this.rule(`egress-${ethertype.toLowerCase()}`, { direction: "egress", ethertype }),
    );
  }

  /** Admits traffic from a range, or from the members of another group. */
  admit(traffic: Traffic, from: Range | Firewall): openstack.networking.SecGroupRule {
    const what = trafficName(traffic);
    const ports = portRange(traffic);
    const sender =
      typeof from === "string" ? from : from instanceof Firewall ? `group-${from.name}` : from.name;
    return this.rule(`${what}-from-${sender}`, {
      direction: "ingress",
      ethertype: "IPv4",
      protocol: traffic.protocol === "any" ? undefined : traffic.protocol,
      portRangeMin: ports?.min,
      portRangeMax: ports?.max,
      ...(from instanceof Firewall
        ? { remoteGroupId: from.securityGroup.id }
        : { remoteIpPrefix: this.unrepeated(what, from) }),
    });
  }

  /** Neutron refuses a rule twice, and a range from the cloud may turn out to be one that the user wrote. */
  private unrepeated(what: string, range: Range): pulumi.Input<string> {
    if (typeof range === "string") return range;
    return range.cidr.apply((cidr) =>
      this.rules.has(`${what}-from-${cidr}`)
        ? refuse(
            `${cidr} is the cluster's own ${range.name}, which is always admitted: remove it from allowedCidrs`,
          )
        : cidr,
    );
  }

  private rule(name: string, inputs: Omit<openstack.networking.SecGroupRuleArgs, "securityGroupId">) {
    const rule =
      this.rules.get(name) ??
      new openstack.networking.SecGroupRule(
        `${this.name}:${name}`,
        { ...inputs, securityGroupId: this.securityGroup.id },
        { parent: this.opts.parent, deleteBeforeReplace: true },
      );
    this.rules.set(name, rule);
    return rule;
  }
}
