import type * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import { asOutput } from "../runtime/arguments";
import { checkedArguments } from "../runtime/declared-settings";
import { ClusterLogin } from "../machines/cluster-login";
import { sshCidrsOf, type SshHost } from "../model/ssh";
import type { SummaryInputs } from "../handoff/summary-inputs";
import { renderCloudInit } from "../machines/cloud-init";
import { image, PLAIN_GROUP } from "../model/node-group";
import { bastionShape } from "../settings/openstack";
import { instance, section } from "../validation/shapes";
import { tcp } from "../model/traffic";
import { ClusterNetwork } from "./cluster-network";
import type { Firewall } from "./network/firewall";
import { type BootedMachine, Fleet } from "./machines/fleet";
import type { OpenStackMachine } from "./machines/machine";
import type { FirstBoot } from "../machines/first-boot";
import { insideCidrsOf } from "./network/subnets";
import { PublicAddress } from "./network/public-address";
import { takenName } from "./rules/references";
import { settingsShape } from "../settings/settings";
import { describedBy } from "../validation/described";
import type { BastionMachineArgs } from "../settings/openstack-args";
import { mapInput } from "../validation/inputs";

/** The arguments of `Bastion`. */
export interface BastionArgs extends BastionMachineArgs {
  /** The network that the bastion joins, and whose `sshAllowedCidrs` or `allowedCidrs` it admits. The network can't change later. */
  network: ClusterNetwork;
  /** The SSH keys that the bastion takes. Pass the same login as to the nodes. */
  login: ClusterLogin;
  /** The name or id of a Glance image with cloud-init. A change applies when the bastion is next replaced. */
  image: pulumi.Input<string>;
  /** Whether the public address is protected from deletion. A change replaces nothing. The default is false. */
  protect?: boolean;
}

const schema = describedBy<BastionArgs>()(
  section({
    ...bastionShape,
    image,
    network: instance(ClusterNetwork),
    login: instance(ClusterLogin),
    protect: settingsShape.protect,
  }),
);

/** One machine with a floating IP, which admits SSH from the ranges that may reach it, and nothing else. */
export class Bastion extends pulumi.ComponentResource {
  /** The bastion's floating IP address. */
  readonly publicAddress: pulumi.Output<string>;
  /** The bastion as a jump host. The value arrives once its server and firewall rules exist. */
  readonly sshHost: pulumi.Output<SshHost>;
  /** The bastion's security group. */
  readonly firewall: Firewall;
  /** The bastion's server and port. */
  readonly machine: OpenStackMachine;
  /** The floating IP's resource. Absent unless this component made it. */
  readonly floatingIp?: openstack.networking.FloatingIp;
  /** @internal */
  readonly network: ClusterNetwork;
  /** @internal */
  readonly login: ClusterLogin;

  constructor(name: string, args: BastionArgs, opts?: pulumi.ComponentResourceOptions) {
    const settings = checkedArguments(`Bastion "${name}"`, schema, args, ({ network }) =>
      network.context.declared.sections.bastion ? [takenName(["network"], "a bastion")] : [],
    );
    const { network, login, zone, floatingIp, protect, ...own } = settings;
    const cluster = network.context.settings.clusterName;
    const allowedCidrs = sshCidrsOf(network.context.settings);
    const ports = [{ port: 22, groups: ["bastion"], allowedCidrs }];
    const summary: SummaryInputs = { cluster, groups: { bastion: "bastion" }, ports };
    super("kube-foundation:index:Bastion", name, summary, opts);

    network.context.declared.add({ bastion: settings });
    this.network = network;
    this.login = login;

    const group = {
      ...PLAIN_GROUP,
      ...own,
      nodes: [1],
      zones: zone ? mapInput(zone, (only) => [only]) : [],
      antiAffinity: "none" as const,
    };
    const fleet = new Fleet(
      name,
      { network, login, group, groupName: "bastion", role: "bastion", setting: "bastion", single: true },
      this,
    );
    const rules = allowedCidrs.map((cidr) => fleet.firewall.allowFrom(tcp(22), cidr));
    const userData = (boot: pulumi.Output<FirstBoot>) =>
      asOutput({ boot, insideCidrs: insideCidrsOf(network.subnets) }).apply(({ boot, ...options }) =>
        renderCloudInit(boot, options),
      );
    const [machine] = fleet.boot({
      userData: ({ ssh }) => ssh && userData(ssh.firstBoot),
      sampleUserData: userData(login.sample(network.context.named("bastion"))),
    }) as [Required<BootedMachine>];

    const address = new PublicAddress(
      name,
      { network, purpose: "bastion", existing: floatingIp, protect },
      this,
    );
    this.publicAddress = address.pointAt(machine.port.id);
    this.floatingIp = address.floatingIp;
    this.firewall = fleet.firewall;
    this.machine = machine;
    // These URNs make whatever uses `sshHost` wait for the bastion's server and firewall rules.
    const open = [machine.server, ...rules].map((resource) => resource.urn);
    this.sshHost = asOutput({ host: machine.ssh.host, address: this.publicAddress, open }).apply(
      ({ host, address }) => ({ ...host, address }),
    );
    fleet.keepKeys(this.sshHost);
    this.registerOutputs({ publicAddress: this.publicAddress });
  }
}
