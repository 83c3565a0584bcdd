import type * as pulumi from "@pulumi/pulumi";
import { portRange, trafficName } from "../model/firewall";
import type { Traffic } from "../model/network-args";
import type { Project } from "./cloud/plugin";

/** A range, or else a sender that only the cloud knows, with a name for the rule. */
export type RuleSender =
  | string
  | Firewall
  | { name: string; ipRange?: pulumi.Input<string>; remoteSecurityGroupId?: pulumi.Input<string> };

/**
 * A security group, which on STACKIT lets everything out and nothing in. Rules are named by their content, because
 * the provider does not notice an input that is taken away from a rule.
 */
export class Firewall {
  readonly id: pulumi.Output<string>;
  private readonly rules = new Map<string, pulumi.Resource>();

  constructor(
    private readonly name: string,
    private readonly project: Project,
    inputs: { name: string; labels: pulumi.Inputs },
    private readonly opts: { parent: pulumi.Resource; dependsOn: pulumi.Resource[] },
  ) {
    this.id = project.make(
      "SecurityGroup",
      name,
      { ...inputs, description: "Kept by Pulumi" },
      opts,
    ).securityGroupId;
  }

  allowFrom(traffic: Traffic, sender: RuleSender): pulumi.Resource {
    const { name: from, ...remote } =
      typeof sender === "string"
        ? { name: sender, ipRange: sender }
        : sender instanceof Firewall
          ? { name: `group-${sender.name}`, remoteSecurityGroupId: sender.id }
          : sender;
    const name = `${this.name}:${trafficName(traffic)}-from-${from}`;
    const inputs = {
      ...{ securityGroupId: this.id, direction: "ingress", etherType: "IPv4" },
      protocol: protocolOf(traffic),
      portRange: portRange(traffic),
      ...remote,
    };
    const rule =
      this.rules.get(name) ??
      this.project.make("SecurityGroupRule", name, inputs, { parent: this.opts.parent });
    this.rules.set(name, rule);
    return rule;
  }
}

function protocolOf({ protocol }: Traffic) {
  if (protocol === "any") return undefined;
  return /^\d/.test(protocol) ? { number: Number(protocol) } : { name: protocol };
}
