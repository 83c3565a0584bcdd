// What differs between the backends, as data for the code that they share.

export const backendNames = ["openstack", "libvirt"] as const;

/** Where a cluster is built. */
export type BackendName = (typeof backendNames)[number];

export interface BackendTraits {
  /**
   * Whether a cloud provides the subnets. The balancers then have a subnet of their own, an existing subnet can be
   * used, and the cloud drops packets from a range that it has not been told of.
   */
  hasCloudSubnets: boolean;
  /** Whether Pulumi reaches the nodes only through a bastion, or over a route that `network.directSsh` promises. */
  needsBastion: boolean;
  /** Whether the API's balancer can lead to servers that were made elsewhere, which `api.members` names. */
  takesOutsideApiServers: boolean;
  /** Whether the ingress has machines of its own. Otherwise it shares those of the API's balancer. */
  hasIngressTier: boolean;
  /** Whether the backend keeps DNS zones. Otherwise `dns` needs a name server of the user's. */
  hasDnsService: boolean;
  /** Whether an image is named by a URL, which may hold a token. */
  downloadsImages: boolean;
}

export const backends: Record<BackendName, BackendTraits> = {
  openstack: {
    hasCloudSubnets: true,
    needsBastion: true,
    takesOutsideApiServers: true,
    hasIngressTier: true,
    hasDnsService: true,
    downloadsImages: false,
  },
  libvirt: {
    hasCloudSubnets: false,
    needsBastion: false,
    takesOutsideApiServers: false,
    hasIngressTier: false,
    hasDnsService: false,
    downloadsImages: true,
  },
};
