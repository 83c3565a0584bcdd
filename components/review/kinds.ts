// The resource kinds that the summary knows, as `Resource.kind` writes them. A resource of a kind that is in none of
// these lists is taken to hold data, so deleting or replacing it counts as destructive.
import type { BackendName } from "../model/backends";

interface Kinds {
  /** The components that record `SummaryInputs`. */
  components: string[];
  machines: string[];
  disks: string[];
  /** Resources with a `cidr` input, whose range is a part of the cluster. */
  subnets: string[];
  dnsRecords: string[];
  /** What the setting `protect` covers besides machines and disks. */
  protectable: string[];
  /** Resources whose address or content others depend on, each with the words that the summary has for it. */
  lasting: Record<string, string>;
  /** Resources whose absence interrupts traffic or storage, each with the words that the summary has for it. */
  connecting: Record<string, string>;
  /** Resources that can be made again at no cost, or that another section of the summary reports. */
  expendable: string[];
}

const BACKEND_KINDS: Record<BackendName, Kinds> = {
  openstack: {
    components: ["KubeApiLoadBalancer", "HaproxyL7Tier", "Bastion", "NodeGroup"],
    machines: ["compute.Instance"],
    disks: ["blockstorage.Volume"],
    subnets: ["networking.Subnet"],
    dnsRecords: ["dns.RecordSet"],
    protectable: ["networking.FloatingIp"],
    lasting: {
      "networking.FloatingIp": "public address",
      "networking.Port": "private address",
      "networking.Network": "network",
      "networking.Subnet": "subnet",
      "networking.Router": "router",
      "loadbalancer.LoadBalancer": "balancer",
      "dns.Zone": "DNS zone",
      ZoneRemoval: "DNS zone",
    },
    connecting: {
      "networking.FloatingIpAssociate": "way from the public address to",
      "networking.RouterInterface": "router's way to",
      "loadbalancer.Listener": "balanced port",
      "loadbalancer.Pool": "balanced port",
      "loadbalancer.Members": "balanced port",
      "compute.VolumeAttach": "attachment of the disk",
      "compute.InterfaceAttach": "further interface",
    },
    expendable: [
      ...["identity.ApplicationCredential", "ServiceBalancers"],
      "networking.SecGroup",
      "networking.SecGroupRule",
      "compute.ServerGroup",
      "loadbalancer.Monitor",
    ],
  },
  // `Libvirt…` kinds are the virsh driver's, and `libvirt.…` kinds the provider driver's.
  libvirt: {
    components: ["LibvirtCluster"],
    machines: ["LibvirtDomain", "libvirt.Domain"],
    disks: ["LibvirtDisk", "libvirt.Volume"],
    subnets: ["LibvirtNetwork"],
    dnsRecords: [],
    protectable: [],
    lasting: {
      LibvirtNetwork: "network",
      LibvirtPool: "storage pool",
      "libvirt.Network": "network",
      "libvirt.Pool": "storage pool",
    },
    connecting: {},
    expendable: [
      ...["LibvirtBoot", "LibvirtCapacity", "LibvirtFilter", "LibvirtHosts", "LibvirtImage", "LibvirtSeed"],
      ...["Flush", "libvirt.CloudInitDisk", "libvirt.Volume"],
    ],
  },
  stackit: {
    components: ["StackitCluster"],
    machines: ["stackit.Server"],
    disks: ["stackit.Volume"],
    subnets: [],
    dnsRecords: ["stackit.DnsRecordSet"],
    protectable: ["stackit.PublicIp"],
    lasting: {
      "stackit.PublicIp": "public address",
      "stackit.NetworkInterface": "private address",
      "stackit.Network": "network",
      "stackit.Loadbalancer": "balancer",
      "stackit.DnsZone": "DNS zone",
      StackitZoneRemoval: "DNS zone",
    },
    connecting: { "stackit.ServerVolumeAttach": "attachment of the disk" },
    expendable: ["stackit.SecurityGroup", "stackit.SecurityGroupRule", "stackit.AffinityGroup"],
  },
};

const tables = Object.values(BACKEND_KINDS);

export const COMPONENT_KINDS = tables.flatMap(({ components }) => components);
export const MACHINE_KINDS = tables.flatMap(({ machines }) => machines);
export const DISK_KINDS = tables.flatMap(({ disks }) => disks);
export const SUBNET_KINDS = tables.flatMap(({ subnets }) => subnets);
export const RECORD_KINDS = [...tables.flatMap(({ dnsRecords }) => dnsRecords), "DnsRecord"];
export const PROTECTABLE = tables.flatMap(({ protectable }) => protectable);
export const LASTING = Object.fromEntries(tables.flatMap(({ lasting }) => Object.entries(lasting)));
export const CONNECTING = Object.fromEntries(tables.flatMap(({ connecting }) => Object.entries(connecting)));

export const EXPENDABLE = [
  ...tables.flatMap(({ expendable }) => expendable),
  ...RECORD_KINDS,
  ...["tls.CertRequest", "tls.LocallySignedCert", "tls.SelfSignedCert"],
  ...["AuthorizedKeys", "BootRecord", "Devices", "Guard", "Keyring", "Push", "Readiness"],
  ...[
    "KubeadmBridge",
    "KubeadmCloudConfig",
    "KubeadmInit",
    "KubeadmJoin",
    "KubeadmManifests",
    "KubeadmMember",
  ],
  ...["KubeadmCertificates", "KubeadmReady", "KubeadmRoster", "KubeadmTimers", "KubeadmUpgrade"],
  ...["RolloutLeave", "RolloutReturn"],
];

/** Keys and random values. Deleting one is harmless, but a replacement is not the one that machines and people know. */
export const GENERATED = [
  "tls.PrivateKey",
  "random.RandomId",
  "random.RandomPassword",
  "random.RandomString",
  "random.RandomBytes",
];
