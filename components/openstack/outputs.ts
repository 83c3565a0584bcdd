import type * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { asOutput, checked } from "../runtime/arguments";
import type { ClusterDns } from "../dns/cluster-dns";
import type { KubeadmCluster } from "../kubeadm/kubeadm-cluster";
import type { ClusterLogin } from "../machines/cluster-login";
import {
  type CloudOutputs,
  clusterOutputs,
  type ClusterParts,
  describeVolumes,
  type IngressTierOutputs,
  loginOutputs,
} from "../handoff/outputs";
import type { Bastion } from "./bastion";
import type { CloudProvider } from "./cloud-provider";
import { providerIdOf } from "./machines/fleet-steps";
import type { ClusterNetwork } from "./cluster-network";
import type { Constellation } from "./constellation";
import type { HaproxyL7Tier } from "./haproxy-l7-tier";
import type { KubeApiLoadBalancer } from "./kube-api-load-balancer";
import type { NodeGroup } from "./node-group";
import { referenceProblems } from "./rules/references";
import type { Problem } from "../validation/problems";

/** The components of a cluster on OpenStack. */
export interface OpenStackCluster {
  /** The cluster's network. */
  network: ClusterNetwork;
  /** The login that all of the cluster's machines were given. */
  login: ClusterLogin;
  /** All of the cluster's node groups. */
  groups: NodeGroup[];
  /** The API's load balancer. */
  api: KubeApiLoadBalancer;
  /** The bastion, through which the outputs reach the nodes. By default there is none. */
  bastion?: Bastion;
  /** The DNS records, whose names become the API's. By default the outputs name its addresses. */
  dns?: ClusterDns;
  /** The ingress tier. By default there is none. */
  ingress?: HaproxyL7Tier;
  /** What `install` and the hand-offs prepare the cluster for the cloud controller with. By default they don't. */
  cloudProvider?: CloudProvider;
  /** The `KubeadmCluster` that the groups were given, which is also the default. */
  kubernetes?: KubeadmCluster;
}

/** The outputs of a stack on OpenStack. */
export interface OpenStackOutputs extends CloudOutputs {
  /** With that distribution: what Constellation's CLI needs to start the cluster. `initSecret` and `authUrl` are secrets. */
  constellation?: ConstellationOutputs;
}

/** What Constellation's own module gives as its outputs, beside the addresses in the output `cluster`. */
export interface ConstellationOutputs extends Pick<Constellation, "uid" | "initSecret" | "authUrl"> {
  /** The id of the cluster's network. */
  networkId: pulumi.Output<string>;
  /** The id of the subnet in which the cluster makes the balancers of its Services. */
  loadBalancerSubnetId: pulumi.Output<string>;
}

/** The components of an ingress tier that stands alone. */
export interface IngressTier extends Pick<OpenStackCluster, "network" | "login" | "bastion" | "dns"> {
  /** The tier. */
  ingress: HaproxyL7Tier;
}

function* problems(parts: OpenStackCluster | IngressTier): Iterable<Problem> {
  yield* referenceProblems(parts);
  for (const [machines, login] of parts.network.context.declared.logins) {
    if (login === parts.login) continue;
    const fix = `the machines of ${machines} take another key, so sshPrivateKey would not open them; give them this login`;
    yield { path: ["login"], shownAs: "given", fix };
  }
}

/** Tells the components that no other will follow. */
function complete(subject: string, parts: OpenStackCluster | IngressTier): void {
  const { declared, declarations, inventory, groupFirewalls } = parts.network.context;
  checked(subject, z.custom<typeof parts>(), parts, problems);
  declared.check();
  groupFirewalls.requireAll();
  declarations.finish();
  inventory.declarations.finish();
  parts.login.keyring.declarations.finish();
}

// Pulumi warns of each output that is undefined.
const ofDnsAndBastion = ({ dns, bastion }: Pick<OpenStackCluster, "dns" | "bastion">) => ({
  ...(dns && { nameServers: dns.nameServers }),
  ...(bastion && { bastionAddress: bastion.publicAddress }),
});

/** Gives the outputs of a stack that has an ingress tier on OpenStack, and no cluster. Call it after the last component. */
export function ingressTierOutputs(parts: IngressTier): IngressTierOutputs {
  const { network, login, ingress, bastion } = parts;
  complete("ingressTierOutputs", parts);
  const hosts = [...(bastion ? [bastion.sshHost] : []), ...ingress.sshHosts];
  return {
    ingressAddress: ingress.address,
    ...ingress.outputs,
    ...loginOutputs(network.clusterName, login, hosts),
    ...ofDnsAndBastion(parts),
  };
}

function describeNodes({ groups, cloudProvider }: OpenStackCluster): ClusterParts["nodes"] {
  return groups.flatMap(({ nodes, description }) =>
    nodes.map(({ name, address, publicAddress, server }) =>
      // Each Output holds memory while it waits, so the others are made only once the address has arrived.
      address.apply((address) =>
        asOutput({
          ...{ name, address, ...description },
          ...(publicAddress && { publicAddress }),
          ...(cloudProvider && { providerId: providerIdOf(server) }),
        }),
      ),
    ),
  );
}

function idsOf({ network, groups }: OpenStackCluster): ClusterParts["openstack"] {
  const { subnets, nodeFirewall, controlPlaneFirewall, externalNetworkId } = network;
  const firewalls = [
    ["all-nodes", nodeFirewall] as const,
    ["all-control-plane", controlPlaneFirewall] as const,
    ...groups.map(({ groupName, firewall }) => [groupName, firewall] as const),
  ];
  return asOutput({
    networkId: subnets.networkId,
    subnetId: subnets.nodes.id,
    loadBalancerSubnetId: subnets.balancers.id,
    routerId: subnets.router?.id,
    externalNetworkId,
    securityGroupIds: Object.fromEntries(
      firewalls.map(([name, { securityGroup }]) => [name, securityGroup.id]),
    ),
  });
}

/**
 * Gives the stack's outputs, from the components of an OpenStack cluster. Call it after the cluster's last component:
 * it also tells the components that the cluster is complete, which lets kubeadm start.
 */
export function openStackOutputs(parts: OpenStackCluster): OpenStackOutputs {
  const { network, login, groups, api, bastion, dns, ingress, cloudProvider } = parts;
  const { declared } = network.context;
  const { kubernetes = declared.kubernetes } = parts;
  complete("openStackOutputs", parts);

  const nodes = groups.flatMap((group) => group.nodes);
  const { privateAddress, publicAddress } = api;
  const common: ClusterParts = {
    name: network.clusterName,
    backend: "openstack",
    distribution: network.distribution,
    openstack: idsOf(parts),
    cloud: cloudProvider?.access,
    bastion: bastion?.sshHost,
    login,
    api: {
      privateAddress,
      publicAddress,
      privateName: dns?.privateName,
      publicName: dns?.publicName,
      otherNames: api.names,
    },
    nodesReachApiEndpoint: api.nodesReachAddress,
    ingressAddress: ingress?.address ?? api.ingressAddress,
    ingress: ingress?.outputs ?? api.pair?.ingress,
    networkMtu: network.subnets.mtu,
    podMtu: network.podMtu,
    cni: network.context.settings.cni,
    podCidr: network.context.settings.podCidr,
    nodes: describeNodes(parts),
    volumes: nodes.flatMap(({ name, volumes }) => describeVolumes(name, volumes, ({ id }) => id)),
    sshHosts: [
      ...(bastion ? [bastion.sshHost] : []),
      ...nodes.flatMap(({ ssh }) => (ssh ? [ssh.host] : [])),
      ...((ingress ?? api.pair)?.sshHosts ?? []),
    ],
    withoutSsh: nodes.some(({ ssh }) => !ssh),
  };
  const { constellation } = network.context.settings;
  const site = { ...common, hasBalancer: Boolean(api.balancer ?? api.pair) };
  const kubeconfig = kubernetes?.serve(site, [api], (install) => declared.checkWith({ install }));
  const others = [bastion, dns, ingress, kubernetes].filter((part) => part !== undefined);
  cloudProvider?.outlastServices([network, login, ...groups, api, ...others]);
  return {
    ...clusterOutputs(common),
    ...(kubeconfig && { kubeconfig }),
    ...ofDnsAndBastion(parts),
    ...(constellation && {
      constellation: {
        uid: constellation.uid,
        initSecret: constellation.initSecret,
        authUrl: constellation.authUrl,
        networkId: network.subnets.networkId,
        loadBalancerSubnetId: network.subnets.balancers.id,
      },
    }),
  };
}
