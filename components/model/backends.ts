// What differs between the backends, as data for the code that they share.

export const backendNames = ["openstack", "libvirt", "stackit"] as const;

/** Where a cluster is built. */
export type BackendName = (typeof backendNames)[number];

export interface BackendTraits {
  /**
   * Whether a cloud provides the network. The cloud then drops packets from a range that it has not been told of.
   */
  hasCloudSubnets: boolean;
  /** Whether the balancers have a subnet of their own. */
  hasBalancerSubnet: boolean;
  /** Whether Pulumi reaches the nodes only through a bastion, or over a route that `network.directSsh` promises. */
  needsBastion: boolean;
  /** Whether the API's balancer can lead to servers that were made elsewhere, which `api.members` names. */
  takesOutsideApiServers: boolean;
  /** Whether the ingress has machines of its own. Otherwise it shares those of the API's balancer. */
  hasIngressTier: boolean;
  /** Whether an ingress tier can put its ports on the API's balancer. */
  sharesBalancer: boolean;
  /** What the settings `flavor` and `image` take, in words that complete "write …". */
  flavor: string;
  image: string;
  /** Whether the backend keeps DNS zones. Otherwise `dns` needs a name server of the user's. */
  hasDnsService: boolean;
  /** Whether the stack can prepare a cluster for the backend's cloud controller. */
  hasCloudProvider: boolean;
  /** Whether an image is named by a URL, which may hold a token. */
  downloadsImages: boolean;
}

export const backends: Record<BackendName, BackendTraits> = {
  openstack: {
    hasBalancerSubnet: true,
    hasCloudSubnets: true,
    needsBastion: true,
    takesOutsideApiServers: true,
    hasIngressTier: true,
    sharesBalancer: true,
    flavor: "a flavor's name or id, from `openstack flavor list`",
    image: "a Glance name or id, from `openstack image list`",
    hasDnsService: true,
    hasCloudProvider: true,
    downloadsImages: false,
  },
  libvirt: {
    hasBalancerSubnet: false,
    hasCloudSubnets: false,
    needsBastion: false,
    takesOutsideApiServers: false,
    hasIngressTier: false,
    sharesBalancer: true,
    flavor: "cpus and memoryMiB",
    image: "a URL or a path",
    hasDnsService: false,
    hasCloudProvider: false,
    downloadsImages: true,
  },
  stackit: {
    hasBalancerSubnet: false,
    hasCloudSubnets: true,
    needsBastion: true,
    takesOutsideApiServers: true,
    hasIngressTier: true,
    sharesBalancer: false,
    flavor: "a machine type, from `stackit server machine-type list`",
    image: "an image's id, from `stackit image list --all`",
    hasDnsService: true,
    hasCloudProvider: false,
    downloadsImages: false,
  },
};
