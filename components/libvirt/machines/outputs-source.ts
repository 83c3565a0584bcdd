import type * as pulumi from "@pulumi/pulumi";
import type { ClusterDns } from "../../dns/cluster-dns";
import { type ClusterOutputs, clusterOutputs, type ClusterParts } from "../../handoff/outputs";
import type { KubeadmCluster } from "../../kubeadm/kubeadm-cluster";
import { asOutput, refuse } from "../../runtime/arguments";
import { Declarations } from "../../runtime/declarations";
import type { InstallSettings } from "../../kubeadm/settings/install";

/** Clients use the API's name in the DNS zone, while the nodes keep using the name in their libvirt network. */
function withNames(api: ClusterParts["api"], dns: ClusterDns | undefined): ClusterParts["api"] {
  if (!dns) return api;
  const names = { publicName: dns.publicName, privateName: api.privateName ?? dns.privateName };
  return {
    ...api,
    ...names,
    otherNames: asOutput(api.otherNames).apply((names = []) => [dns.privateName, ...names]),
  };
}

/**
 * Makes a libvirt cluster's outputs. A `ClusterDns` is declared after the cluster, and its names belong in the API
 * server's certificate. So kubeadm starts only once the program has named its `ClusterDns` or read the kubeconfig.
 */
export class LibvirtOutputsSource {
  private readonly declarations = new Declarations();
  private readonly kubeconfig?: pulumi.Output<string>;
  private dns?: ClusterDns;

  /** `balancers` must exist before the API answers. */
  constructor(
    private readonly parts: ClusterParts,
    readonly kubernetes: KubeadmCluster | undefined,
    balancers: pulumi.Resource[],
    checkInstall: (settings: InstallSettings) => void,
  ) {
    const api = asOutput(this.declarations.whenComplete(() => withNames(parts.api, this.dns)));
    const names = { publicName: api.publicName, privateName: api.privateName, otherNames: api.otherNames };
    this.kubeconfig = kubernetes?.serve(
      { ...parts, api: { ...parts.api, ...names } },
      balancers,
      checkInstall,
    );
  }

  outputs(dns?: ClusterDns): ClusterOutputs {
    const { parts, declarations, kubeconfig } = this;
    if (dns && kubeconfig && declarations.isComplete && dns !== this.dns) {
      refuse(
        "kubeadm has started without the names of this ClusterDns, because the program has read the kubeconfig " +
          "already. Take the kubeconfig from libvirtOutputs, and not from the cluster's `outputs`.",
      );
    }
    this.dns = dns ?? this.dns;
    const outputs = clusterOutputs({ ...parts, api: withNames(parts.api, dns) });
    if (!kubeconfig) return outputs;
    return {
      ...outputs,
      get kubeconfig() {
        declarations.finish();
        return kubeconfig;
      },
    };
  }
}
