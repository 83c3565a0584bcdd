import * as openstack from "@pulumi/openstack";
import type * as pulumi from "@pulumi/pulumi";
import { type BalancedServer, listenerFor } from "../../haproxy/balancer-plan";
import type { IngressOutputs } from "../../haproxy/ingress-setup";
import { KEEPALIVED_COMEBACK_SECONDS } from "../../haproxy/machine/keepalived";
import { HTTP_PORT, HTTPS_PORT } from "../../haproxy/ports";
import type { IngressTraffic } from "../../haproxy/settings/ingress";
import type { ClusterLogin } from "../../machines/cluster-login";
import { type ApiSettings, BALANCER_GROUP, PAIR_KEYS, PAIR_NUMBERS } from "../../model/api";
import { PLAIN_GROUP } from "../../model/node-group";
import type { ServedPort } from "../../model/ports";
import type { SshHost } from "../../model/ssh";
import { tcp, VRRP } from "../../model/traffic";
import { asOutput } from "../../runtime/arguments";
import { pickGiven } from "../../validation/shapes";
import type { ClusterNetwork } from "../cluster-network";
import { clientsOf } from "../network/clients";
import type { Firewall } from "../network/firewall";
import type { NodeGroup } from "../node-group";
import { Fleet, type FleetSettings, type JumpHost } from "./fleet";
import type { FleetMachine } from "./fleet-addresses";
import { bootHaproxyMachines } from "./haproxy-machines";
import { setUpIngress } from "./ingress";
import type { OpenStackMachine } from "./machine";

/**
 * A port of the API's balancer, with the servers behind it.
 * @internal
 */
export interface ApiService extends ServedPort {
  members: pulumi.Output<BalancedServer[]>;
  /** The members' security groups. */
  firewalls: Firewall[];
}

/** @internal */
interface PairArgs extends ApiSettings {
  network: ClusterNetwork;
  login: ClusterLogin;
  bastion?: JumpHost;
  groups: NodeGroup[];
  ingress?: IngressTraffic;
  services: ApiService[];
}

/** Two HAProxy machines, of which keepalived gives one the API's address. They serve the ingress too. */
export class HaproxyPair {
  /** The port that reserves the shared address. No server is attached to it. */
  readonly port: openstack.networking.Port;
  /** The shared address. */
  readonly address: pulumi.Output<string>;
  /** The security group of the two machines. Servers outside the node groups have to admit its `securityGroup`. */
  readonly firewall: Firewall;
  /** The two machines. */
  readonly machines: OpenStackMachine[];
  /** How SSH reaches each of the machines. */
  readonly sshHosts: pulumi.Output<SshHost>[];
  /** What the ingress adds to the stack's outputs. Absent without an ingress. */
  readonly ingress?: IngressOutputs;

  /** @internal */
  constructor(component: string, args: PairArgs, parent: pulumi.Resource) {
    const { network, login, bastion, groups, services } = args;
    const { subnets, context } = network;
    const name = `${component}-${BALANCER_GROUP}`;
    const inputs = {
      name: context.named("api"),
      networkId: subnets.networkId,
      fixedIps: [{ subnetId: subnets.nodes.id }],
      noSecurityGroups: true,
      tags: network.tags,
    };
    this.port = new openstack.networking.Port(component, inputs, { parent, dependsOn: context.guardsPassed });
    this.address = this.port.allFixedIps.apply((all) => `${all.find((each) => each.includes("."))}`);

    const group = {
      ...PLAIN_GROUP,
      antiAffinity: "hard",
      nodes: PAIR_NUMBERS,
      ...pickGiven(args, PAIR_KEYS),
      image: args.image,
    } as FleetSettings;
    const place = { groupName: BALANCER_GROUP, role: "balancer", setting: "api" } as const;
    const fleet = new Fleet(
      name,
      { network, login, bastion, group, ...place, sharedAddresses: [this.address] },
      parent,
    );
    this.firewall = fleet.firewall;
    this.openFirewalls(args);

    const ingress = args.ingress && setUpIngress(name, args.ingress, { fleet, groups }, parent);
    const listeners = services.map((service) => listenerFor(service, service.members, args));
    const planOf = ({ name, address, number }: FleetMachine) => {
      const peer = fleet.machines.find((other) => other.number !== number)?.address ?? "";
      const virtualAddress = { address: this.address, peer, preferred: number === 1 };
      return asOutput({ name, address, listeners, virtualAddress, ingress: ingress?.plan });
    };
    // Without this rule, each machine would take the address for itself.
    const needs = [this.firewall.allowFrom(VRRP, this.firewall)];
    const own = { what: "API's HAProxy machines", comebackSeconds: KEEPALIVED_COMEBACK_SECONDS };
    this.machines = bootHaproxyMachines(name, { fleet, planOf, needs, updates: "push", ...own }, parent);
    this.sshHosts = this.machines.flatMap(({ ssh }) => (ssh ? [ssh.host] : []));
    this.ingress = ingress?.outputs;
  }

  /** The machines admit the same clients as an Octavia balancer's listeners would. */
  private openFirewalls({ network, services, ingress }: PairArgs): void {
    const ofIngress = ingress
      ? [HTTP_PORT, HTTPS_PORT].map((port) => ({ port, allowedCidrs: ingress.allowedCidrs }))
      : [];
    for (const audience of [...services, ...ofIngress]) {
      for (const from of clientsOf(network, audience)) this.firewall.allowFrom(tcp(audience.port), from);
    }
    for (const { firewalls, targetPort } of services) {
      for (const firewall of firewalls) firewall.allowFrom(tcp(targetPort), this.firewall);
    }
  }
}
