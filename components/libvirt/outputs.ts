import type { ClusterDns } from "../dns/cluster-dns";
import type { KubeadmCluster } from "../kubeadm/kubeadm-cluster";
import { type ClusterOutputs, clusterOutputs, type ClusterParts } from "../handoff/outputs";
import type { LibvirtCluster } from "./libvirt-cluster";

interface LibvirtComponents {
  cluster: LibvirtCluster;
  dns?: ClusterDns;
  kubernetes?: KubeadmCluster;
}

/** Clients get the API's name in the zone, and the nodes keep their network's. */
function withNames({ api, ...parts }: ClusterParts, dns: ClusterDns): ClusterParts {
  const names = { publicName: dns.publicName, privateName: api.privateName ?? dns.privateName };
  return { ...parts, api: { ...api, ...names, otherNames: [dns.privateName] } };
}

/** The stack's outputs, from the components of a libvirt cluster. */
export function libvirtOutputs({ cluster, dns, kubernetes }: LibvirtComponents): ClusterOutputs {
  const parts = dns ? withNames(cluster.parts, dns) : cluster.parts;
  const balancers = cluster.machines.filter(({ plan }) => plan.labels.role === "balancer");
  const serving = balancers.map(({ booted }) => booted);
  return { ...(dns ? clusterOutputs(parts) : cluster.outputs), ...kubernetes?.serve(parts, serving) };
}
