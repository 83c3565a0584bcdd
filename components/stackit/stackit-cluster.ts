import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import type { DnsArgs } from "../dns/args";
import type { ClusterDns } from "../dns/cluster-dns";
import {
  type CloudOutputs,
  type ClusterParts,
  clusterOutputs,
  describeGroup,
  describeVolumes,
  type IngressTierOutputs,
  loginOutputs,
} from "../handoff/outputs";
import {
  type SummaryInputs,
  summarizeGroups,
  summarizeIngress,
  summarizePorts,
} from "../handoff/summary-inputs";
import { INGRESS_GROUP } from "../haproxy/settings/ingress";
import { KubeadmCluster } from "../kubeadm/kubeadm-cluster";
import { ClusterLogin } from "../machines/cluster-login";
import { ETHERNET_MTU, podMtu } from "../model/mtu";
import type { Role } from "../model/node-group-args";
import { checked, refuse } from "../runtime/arguments";
import { checkedArguments } from "../runtime/declared-settings";
import type { BastionMachineArgs, OpenShiftArgs } from "../settings/openstack-args";
import { settings, settingsShape } from "../settings/settings";
import type { WholeClusterArgs } from "../settings/stack-args";
import { stackit } from "../settings/stackit";
import type { StackitArgs } from "../settings/stackit-args";
import { describedBy } from "../validation/described";
import { plain } from "../validation/inputs";
import type { Problem } from "../validation/problems";
import { instance, pick, section } from "../validation/shapes";
import { buildBalancer } from "./balancer";
import { makeDns } from "./dns";
import type { Fleet } from "./machines/fleet";
import { buildIngress } from "./machines/ingress";
import { buildBastion, buildNodes } from "./machines/nodes";
import { planBalancers } from "./plan/balancers";
import { planGroups } from "./plan/groups";
import { stackitProblems } from "./rules";
import { Site, type StackitSettings } from "./site";

/** The arguments of `StackitCluster`. */
export interface StackitClusterArgs extends Omit<WholeClusterArgs, "libvirt"> {
  /** The project and region that hold the cluster. Neither can change later. */
  stackit: StackitArgs;
  /** The SSH keys and accounts of every machine. */
  login: ClusterLogin;
  /** Installs Kubernetes on the nodes. A change replaces nothing. By default nothing is installed. */
  kubernetes?: KubeadmCluster;
  /** A machine that SSH jumps through. By default there is none. */
  bastion?: BastionMachineArgs;
  /** DNS names for the API, the ingress and the nodes. No change replaces a machine. By default no records are made. */
  dns?: DnsArgs;
  /**
   * Where OpenShift's nodes fetch their configuration. A change applies to nodes made afterwards. By default they get
   * only `userData`.
   */
  openshift?: OpenShiftArgs;
}

const schema = describedBy<StackitClusterArgs>()(
  section({
    stackit: plain(stackit, "it says where every resource is made"),
    login: instance(ClusterLogin),
    kubernetes: instance(KubeadmCluster).optional(),
    ...pick(settingsShape, [
      "clusterName",
      "distribution",
      "image",
      "allowedCidrs",
      "sshAllowedCidrs",
      "protect",
      "discardDisks",
    ]),
    ...pick(settingsShape, ["network", "nodeGroups", "api", "ingress", "bastion", "dns", "openshift"]),
  }),
);

type Arguments = z.output<typeof schema>;

/** The arguments are a part of a stack's settings, and have the same rules. */
function asSettings(args: Arguments, install = args.kubernetes?.settings): StackitSettings {
  return { ...settings.parse({ backend: "stackit", clusterName: args.clusterName }), ...args, install };
}

function problems(args: Arguments, install = args.kubernetes?.settings): Problem[] {
  return (
    args.kubernetes?.problemsBeside(args.login, stackitProblems(asSettings(args, install))) ?? [
      ...stackitProblems(asSettings(args)),
    ]
  );
}

function summarize(settings: StackitSettings): SummaryInputs {
  const ports = planBalancers(settings).flatMap(({ purpose, ports, allowedCidrs }) =>
    summarizePorts(ports).map((port) => ({ ...port, allowedCidrs, balancer: purpose })),
  );
  const { routes } = settings.ingress
    ? summarizeIngress(INGRESS_GROUP, settings.ingress)
    : { routes: undefined };
  return { cluster: settings.clusterName, ...summarizeGroups(planGroups(settings)), ports, routes };
}

function describeNodes({ group, booted }: Fleet): ClusterParts["nodes"] {
  const description = describeGroup(group.name, { ...group, role: group.role as Role });
  return booted.map(({ name, address, publicAddress }) => ({
    name,
    address,
    ...description,
    ...(publicAddress && { publicAddress }),
  }));
}

/**
 * A whole cluster in a STACKIT project: the network, the firewall, the machines, a load balancer for each audience,
 * an ingress tier and DNS records. This component has not run on the real cloud yet.
 */
export class StackitCluster extends pulumi.ComponentResource {
  /** The id of the cluster's network. */
  readonly networkId: pulumi.Output<string>;
  /** The DNS records. Absent without `dns`. */
  readonly dns?: ClusterDns;
  /** The stack's outputs. With `ingress` and no `nodeGroups`, they are only those of the tier. */
  readonly outputs: CloudOutputs | IngressTierOutputs;

  constructor(name: string, args: StackitClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    const subject = `StackitCluster "${name}"`;
    const given = checkedArguments(subject, schema, args, problems);
    const { login, kubernetes } = given;
    const all = asSettings(given);
    const summary = summarize(all);
    super("kube-foundation:index:StackitCluster", name, summary, opts);

    const site = new Site(name, all, login, this);
    const withRole = (role: string) => site.groups.find((group) => group.role === role);
    const [ofBastion, ofIngress] = [withRole("bastion"), withRole("balancer")];
    const bastion = ofBastion && buildBastion(site, ofBastion);
    const groups = site.groups.filter((group) => group !== ofBastion && group !== ofIngress);
    const nodeFleets = buildNodes(site, groups, bastion, kubernetes);
    const ingress =
      ofIngress && all.ingress && buildIngress(site, ofIngress, all.ingress, nodeFleets, bastion);
    login.keyring.declarations.finish();

    const fleets = [...nodeFleets, ...(ingress ? [ingress.fleet] : [])];
    const existing = { api: all.api.floatingIp, "api-int": undefined, ingress: all.ingress?.floatingIp };
    const balancers = planBalancers(all).map((plan) => {
      const address = pulumi.output(
        existing[plan.purpose] ?? site.publicAddress(plan.purpose),
      ) as pulumi.Output<string>;
      return { ...plan, address, resources: buildBalancer(site, plan, address, fleets) };
    });
    const addressOf = (wanted: string) => balancers.find(({ purpose }) => purpose === wanted)?.address;
    const [apiAddress, internalApiAddress = apiAddress, ingressAddress] = ["api", "api-int", "ingress"].map(
      addressOf,
    );

    const named = nodeFleets.flatMap(({ group, machines }) =>
      machines.map(({ name, number, address }) => ({ name, number, address, group: group.name })),
    );
    this.dns =
      all.dns &&
      makeDns(
        `${name}-dns`,
        site.project,
        { ...all.dns, apiAddress, internalApiAddress, ingressAddress, nodes: named },
        this,
      );
    this.networkId = site.network.networkId;

    const sshHosts = [
      ...(bastion ? [bastion.sshHost] : []),
      ...fleets.flatMap(({ machines }) => machines.flatMap(({ ssh }) => ssh?.host ?? [])),
    ];
    const shared = {
      ...(this.dns && { nameServers: this.dns.nameServers }),
      ...(bastion && { bastionAddress: bastion.address }),
    };
    if (!internalApiAddress) {
      const { outputs } = ingress ?? refuse(`${subject} has neither nodes nor an ingress.`);
      this.outputs = {
        ...loginOutputs(all.clusterName, login, sshHosts),
        ...outputs,
        ...shared,
        ingressAddress: ingressAddress as pulumi.Output<string>,
      };
    } else {
      const parts: ClusterParts = {
        ...{
          name: all.clusterName,
          backend: "stackit",
          distribution: all.distribution,
          bastion: bastion?.sshHost,
          login,
          ingressAddress,
          ingress: ingress?.outputs,
          sshHosts,
        },
        api: {
          ...{ privateAddress: internalApiAddress, publicAddress: apiAddress, otherNames: all.api.names },
          ...{ privateName: this.dns?.privateName, publicName: this.dns?.publicName },
        },
        ...{ networkMtu: ETHERNET_MTU, podMtu: podMtu(ETHERNET_MTU, all.distribution, all.network.cni) },
        ...pick(all.network, ["cni", "podCidr"]),
        nodes: nodeFleets.flatMap(describeNodes),
        volumes: nodeFleets
          .flatMap(({ booted }) => booted)
          .flatMap(({ name, volumes }) => describeVolumes(name, volumes, ({ volumeId }) => volumeId)),
        withoutSsh: nodeFleets.some(({ machines }) => machines.some(({ ssh }) => !ssh)),
      };
      const ofApi = balancers
        .filter(({ purpose }) => purpose !== "ingress")
        .flatMap(({ resources }) => resources);
      const kubeconfig = kubernetes?.serve(parts, ofApi, (install) =>
        checked(subject, z.custom(), { ...given, kubernetes: { settings: install } }, () =>
          problems(given, install),
        ),
      );
      this.outputs = { ...clusterOutputs(parts), ...shared, ...(kubeconfig && { kubeconfig }) };
    }
    // A policy on the whole stack sees a component's outputs, and not its inputs.
    this.registerOutputs({ networkId: this.networkId, cluster: summary.cluster, ports: summary.ports });
  }
}
