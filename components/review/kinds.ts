// What it costs to delete or replace each kind of resource, machines and disks apart.
// A kind that is in none of these lists is taken to hold something that can't be had again.

/** Others depend on its address or its content. With what to call it. */
export const LASTING: Record<string, string> = {
  "networking.FloatingIp": "public address",
  "networking.Port": "private address",
  "networking.Network": "network",
  "networking.Subnet": "subnet",
  "networking.Router": "router",
  "loadbalancer.LoadBalancer": "balancer",
  "dns.Zone": "DNS zone",
  ZoneRemoval: "DNS zone",
  LibvirtNetwork: "network",
  LibvirtPool: "storage pool",
  "libvirt.Network": "network",
  "libvirt.Pool": "storage pool",
};

/** Something stops working while it is away. With what to call it. */
export const CONNECTING: Record<string, string> = {
  "networking.FloatingIpAssociate": "way from the public address to",
  "networking.RouterInterface": "router's way to",
  "loadbalancer.Listener": "balanced port",
  "loadbalancer.Pool": "balanced port",
  "loadbalancer.Members": "balanced port",
  "compute.VolumeAttach": "attachment of the disk",
};

/** It goes when what used it does, but one made anew is not the one that machines and people know. */
export const GENERATED = [
  "tls.PrivateKey",
  "random.RandomId",
  "random.RandomPassword",
  "random.RandomString",
  "random.RandomBytes",
];

/** Made again at no cost, or reported in a section of its own. */
export const EXPENDABLE = [
  ...["networking.SecGroup", "networking.SecGroupRule", "compute.ServerGroup", "loadbalancer.Monitor"],
  ...["dns.RecordSet", "DnsRecord", "tls.CertRequest", "tls.LocallySignedCert", "tls.SelfSignedCert"],
  ...["BootRecord", "Flush", "Guard", "Push", "Readiness", "KubeadmBridge", "KubeadmReady", "KubeadmRoster"],
  "KubeadmJoin",
  ...["LibvirtBoot", "LibvirtCapacity", "LibvirtFilter", "LibvirtHosts", "LibvirtImage", "LibvirtSeed"],
  ...["AuthorizedKeys", "Keyring"],
  ...["libvirt.CloudInitDisk", "libvirt.Volume"],
];
