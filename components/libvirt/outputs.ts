import type { ClusterDns } from "../core/cluster-dns";
import { type ClusterOutputs, clusterOutputs } from "../core/outputs";
import type { LibvirtCluster } from "./cluster";

/** The stack's outputs. With `dns`, clients get the API's name in that zone, and the nodes keep their network's. */
export function libvirtOutputs({
  cluster,
  dns,
}: {
  cluster: LibvirtCluster;
  dns?: ClusterDns;
}): ClusterOutputs {
  if (!dns) return cluster.outputs;
  const { api } = cluster.parts;
  const names = { publicName: dns.publicName, privateName: api.privateName ?? dns.privateName };
  return clusterOutputs({ ...cluster.parts, api: { ...api, ...names, otherNames: [dns.privateName] } });
}
