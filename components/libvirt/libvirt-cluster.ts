import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { asOutput, checked, mapInputs } from "../runtime/arguments";
import { checkedArguments } from "../runtime/declared-settings";
import { IngressSetup } from "../haproxy/ingress-setup";
import { KubeadmCluster } from "../kubeadm/kubeadm-cluster";
import { ClusterLogin } from "../machines/cluster-login";
import { type ClusterOutputs, type ClusterParts, describeGroup, describeVolumes } from "../handoff/outputs";
import type { NodeDescription } from "../model/cluster";
import { planLibvirt } from "./plan/cluster";
import { summarizeLibvirt } from "./plan/summary-inputs";
import { mapInput } from "../validation/inputs";
import { ETHERNET_MTU, podMtu } from "../model/mtu";
import type { NodeGroupSettings } from "../model/node-group";
import type { Problem } from "../validation/problems";
import { settings, settingsShape } from "../settings/settings";
import { libvirtProblems } from "./rules/stack-rules";
import { instance, pick, section } from "../validation/shapes";
import { buildBalancers } from "./machines/balancers";
import { LibvirtHost } from "./machines/host";
import type { Machine } from "./machine";
import { LibvirtOutputsSource } from "./machines/outputs-source";
import { buildNodes } from "./machines/nodes";
import { describedBy } from "../validation/described";
import type { WholeClusterArgs } from "../settings/stack-args";

/** The arguments of `LibvirtCluster`. */
export interface LibvirtClusterArgs extends WholeClusterArgs {
  /** The SSH keys and accounts of every machine. */
  login: ClusterLogin;
  /** Installs Kubernetes on the nodes. A change replaces nothing. By default nothing is installed. */
  kubernetes?: KubeadmCluster;
}

const schema = describedBy<LibvirtClusterArgs>()(
  section({
    login: instance(ClusterLogin),
    kubernetes: instance(KubeadmCluster).optional(),
    ...pick(settingsShape, [
      "clusterName",
      "distribution",
      "image",
      "allowedCidrs",
      "sshAllowedCidrs",
      "network",
      "nodeGroups",
      "api",
      "ingress",
      "libvirt",
      "protect",
      "discardDisks",
    ]),
  }),
);

/** The arguments are a part of a stack's settings, and have the same rules. */
function problems(args: z.output<typeof schema>, install = args.kubernetes?.settings): Problem[] {
  const found = libvirtProblems({
    ...settings.parse({ backend: "libvirt", clusterName: args.clusterName }),
    ...args,
    install,
  });
  return args.kubernetes?.problemsBeside(args.login, found) ?? [...found];
}

/**
 * A whole cluster on one libvirt host: a storage pool, a network with a DNS name for each machine, the nodes,
 * and HAProxy machines that serve the API on a virtual address. It is up once every machine has booted.
 */
export class LibvirtCluster extends pulumi.ComponentResource {
  /** The virtual address, which stays the same however many balancers there are. */
  readonly apiAddress: string;
  /** The ingress's address, which is the same as `apiAddress`. Absent without `ingress`. */
  readonly ingressAddress?: string;
  /** The nodes of all groups, each with its number in its group. */
  readonly nodes: (NodeDescription & { number: number })[];
  /** The machines of the nodes and of the balancers, with their resources. */
  readonly machines: Machine[];
  /** The stack's outputs. With a `ClusterDns`, take them from `libvirtOutputs`, which adds the API's names. */
  readonly outputs: ClusterOutputs;
  /** @internal */
  readonly outputsSource: LibvirtOutputsSource;

  constructor(name: string, args: LibvirtClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    const given = checkedArguments(`LibvirtCluster "${name}"`, schema, args, problems);
    const plan = planLibvirt(given);
    super("kube-foundation:index:LibvirtCluster", name, summarizeLibvirt(given, plan), opts);

    const libvirtHost = new LibvirtHost(name, given, plan, this);
    const peers = plan.balancers.map(({ name, address }) => ({ name, address }));
    const ingress = given.ingress && new IngressSetup(`${name}-ingress`, given.ingress, peers, this);
    const balancers = buildBalancers(libvirtHost, given, plan, ingress);
    const nodes = buildNodes(libvirtHost, given, plan);
    const machines = [...balancers, ...nodes];

    this.machines = machines;
    const hosts = machines.map(({ access }) => access.host);
    const timeouts = [...new Set(machines.map(({ plan }) => plan.readyTimeoutSeconds))];
    const holders = {
      hosts: given.login.keyring.changes.apply((changes) => asOutput(changes === 0 ? [] : hosts)),
      removed: libvirtHost.inventory
        .removed()
        .then((machines) => machines.flatMap(({ boot }) => boot?.id ?? [])),
      after: machines.map(({ booted }) => booted),
      timeoutSeconds: mapInputs(timeouts, (all) => Math.max(...all)),
    };
    given.login.keyring.keep(name, holders, this);
    given.login.keyring.declarations.finish();

    this.apiAddress = plan.virtualAddress;
    this.ingressAddress = ingress && plan.virtualAddress;
    this.nodes = plan.nodes.map(({ name, number, group, labels: { role }, address }) => ({
      name,
      number,
      group,
      role,
      address,
    }));
    const { mtu: networkMtu = ETHERNET_MTU } = given.network;
    const parts: ClusterParts = {
      name: given.clusterName,
      backend: "libvirt",
      distribution: given.distribution,
      login: given.login,
      api: { privateAddress: plan.virtualAddress, privateName: plan.apiName, otherNames: given.api.names },
      ingressAddress: this.ingressAddress,
      ingress: ingress?.outputs,
      networkMtu,
      podMtu: mapInput(networkMtu, (mtu) => podMtu(mtu, given.distribution, given.network.cni)),
      cni: given.network.cni,
      podCidr: given.network.podCidr,
      nodes: nodes.map(({ name, address, plan: { group } }) => ({
        name,
        address,
        ...describeGroup(group, given.nodeGroups[group] as NodeGroupSettings),
      })),
      volumes: nodes.flatMap(({ name, diskIds }) => describeVolumes(name, diskIds, (id) => id)),
      sshHosts: hosts,
    };
    this.outputsSource = new LibvirtOutputsSource(
      parts,
      given.kubernetes,
      balancers.map(({ booted }) => booted),
      (install) =>
        checked(`LibvirtCluster "${name}"`, z.custom(), { ...given, kubernetes: { settings: install } }, () =>
          problems(given, install),
        ),
    );
    this.outputs = this.outputsSource.outputs();
    // Pulumi reads a component's enumerable properties when it likes, and reading the kubeconfig starts kubeadm.
    Object.defineProperty(this, "outputs", { enumerable: false });
    this.registerOutputs({ cluster: this.outputs.cluster });
  }
}
