import * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import { refuse } from "../../runtime/arguments";
import { type Destination, portRange, trafficName } from "../../model/firewall";
import type { Traffic } from "../../model/network-args";

/** A range that only the cloud knows. It needs a name, because a rule's name can't wait for an Output. */
export interface NamedRange {
  /** A name for the range, which becomes part of the names of its rules. */
  name: string;
  /** The range. */
  cidr: pulumi.Output<string>;
}

/** An IPv4 range, such as `198.51.100.0/24`. */
export type Range = string | NamedRange;

export function hostRange(name: string, address: pulumi.Output<string>): NamedRange {
  return { name, cidr: address.apply((address) => `${address}/32`) };
}

export const cidrOf = (range: Range) => (typeof range === "string" ? range : range.cidr);

/** @internal */
interface FirewallArgs {
  name: pulumi.Input<string>;
  tags: pulumi.Input<string[]>;
  /** Where the members may send to. A port needs only one security group with such rules. */
  egress: Destination[];
}

/**
 * A security group without Neutron's default rules. Rules are named by their content and have no description, so
 * repeating or reordering them in the settings changes nothing.
 */
export class Firewall {
  /** The security group's resource. */
  readonly securityGroup: openstack.networking.SecGroup;
  /**
   * The last egress rule. Once it exists, all of them do.
   * @internal
   */
  readonly egress?: openstack.networking.SecGroupRule;
  /** The rules by their names, such as `tcp-22-from-198.51.100.0/24`. */
  readonly rules = new Map<string, openstack.networking.SecGroupRule>();

  /** @internal */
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
    // The last rule waits for the others, so that each of many servers has only that one to wait for.
    const last = args.egress.at(-1);
    const others = args.egress.slice(0, -1).map((destination) => this.allowTo(destination));
    this.egress = last && this.allowTo(last, others);
  }

  /** Admits traffic from a range, or from the members of another group. */
  allowFrom(traffic: Traffic, from: Range | Firewall): openstack.networking.SecGroupRule {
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

  private allowTo({ ethertype, cidr }: Destination, dependsOn?: pulumi.Resource[]) {
    // `::` separates the parts of a URN.
    const name = `egress-${cidr ? `to-${cidr.replaceAll(":", "_")}` : ethertype.toLowerCase()}`;
    return this.rule(name, { direction: "egress", ethertype, remoteIpPrefix: cidr }, dependsOn);
  }

  /**
   * Refuses a range from the cloud that turns out to equal one that the user wrote, since Neutron rejects a duplicate
   * rule.
   */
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

  private rule(
    name: string,
    inputs: Omit<openstack.networking.SecGroupRuleArgs, "securityGroupId">,
    dependsOn?: pulumi.Resource[],
  ) {
    const rule =
      this.rules.get(name) ??
      new openstack.networking.SecGroupRule(
        `${this.name}:${name}`,
        { ...inputs, securityGroupId: this.securityGroup.id },
        { parent: this.opts.parent, dependsOn, deleteBeforeReplace: true },
      );
    this.rules.set(name, rule);
    return rule;
  }
}
