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
  type IngressTierOutputs,
  loginOutputs,
} from "../handoff/outputs";
import type { Bastion } from "./bastion";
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
  const { declared, declarations, inventory } = parts.network.context;
  checked(subject, z.custom<typeof parts>(), parts, problems);
  declared.check();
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

/**
 * Gives the stack's outputs, from the components of an OpenStack cluster. Call it after the cluster's last component:
 * it also tells the components that the cluster is complete, which lets kubeadm start.
 */
export function openStackOutputs(parts: OpenStackCluster): OpenStackOutputs {
  const { network, login, groups, api, bastion, dns, ingress } = parts;
  const { declared } = network.context;
  const { kubernetes = declared.kubernetes } = parts;
  complete("openStackOutputs", parts);

  const nodes = groups.flatMap((group) => group.nodes);
  const { privateAddress, publicAddress } = api;
  const common: ClusterParts = {
    name: network.clusterName,
    backend: "openstack",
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
    ingress: ingress?.outputs,
    networkMtu: network.subnets.mtu,
    podMtu: network.podMtu,
    cni: network.context.settings.cni,
    podCidr: network.context.settings.podCidr,
    nodes: nodes.map(({ name, group, role, address }) =>
      address.apply((address) => asOutput({ name, group, role, address })),
    ),
    sshHosts: [
      ...(bastion ? [bastion.sshHost] : []),
      ...nodes.flatMap(({ ssh }) => (ssh ? [ssh.host] : [])),
      ...(ingress?.sshHosts ?? []),
    ],
    withoutSsh: nodes.some(({ ssh }) => !ssh),
  };
  const { constellation } = network.context.settings;
  return {
    ...clusterOutputs(common),
    ...(kubernetes && {
      kubeconfig: kubernetes.serve(common, [api], (install) => declared.checkWith({ install })),
    }),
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
