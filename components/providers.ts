// States name this module and these kinds (see core/dynamic.ts), so neither may ever be renamed.
import { bootRecordProvider } from "./core/boot-record-provider";
import { guardProvider } from "./core/guard-provider";
import { keyringProvider } from "./core/keyring-provider";
import { bootProvider } from "./libvirt/boot-provider";
import { capacityProvider } from "./libvirt/virsh/capacity-provider";
import { diskProvider } from "./libvirt/virsh/disk-provider";
import { domainProvider } from "./libvirt/virsh/domain-provider";
import { filterProvider } from "./libvirt/virsh/filter-provider";
import { onOwnHost } from "./libvirt/virsh/host-identity";
import { hostsProvider } from "./libvirt/virsh/hosts-provider";
import { imageProvider } from "./libvirt/virsh/image-provider";
import { networkProvider } from "./libvirt/virsh/network-provider";
import { poolProvider } from "./libvirt/virsh/pool-provider";
import { seedProvider } from "./libvirt/virsh/seed-provider";
import { zoneRemovalProvider } from "./openstack/zone-removal-provider";
import { authorizedKeysProvider } from "./remote/authorized-keys-provider";
import { dnsRecordProvider } from "./remote/dns-record-provider";
import { flushProvider } from "./remote/flush-provider";
import { bridgeProvider } from "./remote/kubeadm/bridge-provider";
import { initProvider } from "./remote/kubeadm/init-provider";
import { joinProvider } from "./remote/kubeadm/join-provider";
import { manifestsProvider } from "./remote/kubeadm/manifests-provider";
import { memberProvider } from "./remote/kubeadm/member-provider";
import { readyProvider } from "./remote/kubeadm/ready-provider";
import { rosterProvider } from "./remote/kubeadm/roster-provider";
import { pushProvider } from "./remote/push-provider";
import { readinessProvider } from "./remote/readiness-provider";

const providers = {
  AuthorizedKeys: authorizedKeysProvider,
  BootRecord: bootRecordProvider,
  DnsRecord: dnsRecordProvider,
  Flush: flushProvider,
  Guard: guardProvider,
  Keyring: keyringProvider,
  KubeadmBridge: bridgeProvider,
  KubeadmInit: initProvider,
  KubeadmJoin: joinProvider,
  KubeadmManifests: manifestsProvider,
  KubeadmMember: memberProvider,
  KubeadmReady: readyProvider,
  KubeadmRoster: rosterProvider,
  LibvirtBoot: bootProvider,
  LibvirtCapacity: capacityProvider,
  LibvirtDisk: onOwnHost(diskProvider),
  LibvirtDomain: onOwnHost(domainProvider),
  LibvirtFilter: onOwnHost(filterProvider),
  LibvirtHosts: onOwnHost(hostsProvider),
  LibvirtImage: onOwnHost(imageProvider),
  LibvirtNetwork: onOwnHost(networkProvider),
  LibvirtPool: onOwnHost(poolProvider),
  LibvirtSeed: onOwnHost(seedProvider),
  Push: pushProvider,
  Readiness: readinessProvider,
  ZoneRemoval: zoneRemovalProvider,
};

/** The code behind a dynamic resource. Pulumi calls this; programs don't. */
export function provider(kind: keyof typeof providers) {
  return providers[kind];
}
