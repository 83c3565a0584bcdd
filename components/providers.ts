// States name this module and these kinds (see runtime/dynamic.ts), so neither may ever be renamed.
import { bootRecordProvider } from "./haproxy/machine/boot-record-provider";
import { guardProvider } from "./runtime/guard-provider";
import { keyringProvider } from "./machines/keys/keyring-provider";
import { bootProvider } from "./libvirt/machines/boot-provider";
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
import { zoneRemovalProvider } from "./openstack/designate/zone-removal-provider";
import { authorizedKeysProvider } from "./machines/keys/authorized-keys-provider";
import { dnsRecordProvider } from "./dns/dns-record-provider";
import { flushProvider } from "./libvirt/plugin-driver/flush-provider";
import { bridgeProvider } from "./kubeadm/steps/bridge-provider";
import { certificatesProvider } from "./kubeadm/steps/certificates-provider";
import { cloudConfigProvider } from "./kubeadm/steps/cloud-config-provider";
import { devicesProvider } from "./machines/devices/devices-provider";
import { serviceBalancersProvider } from "./openstack/octavia/service-balancers-provider";
import { timersProvider } from "./kubeadm/steps/timers-provider";
import { initProvider } from "./kubeadm/steps/init-provider";
import { joinProvider } from "./kubeadm/steps/join-provider";
import { manifestsProvider } from "./kubeadm/steps/manifests-provider";
import { memberProvider } from "./kubeadm/steps/member-provider";
import { readyProvider } from "./kubeadm/steps/ready-provider";
import { rosterProvider } from "./kubeadm/steps/roster-provider";
import { pushProvider } from "./haproxy/machine/push-provider";
import { readinessProvider } from "./machines/rollout/readiness-provider";
import { leaveProvider, returnProvider } from "./machines/rollout/step-providers";
import { nodeSteps } from "./kubeadm/steps/rollout-steps";
import { upgradeProvider } from "./kubeadm/steps/upgrade-provider";
import { stackitZoneRemovalProvider } from "./stackit/cloud/zone-removal-provider";

const providers = {
  AuthorizedKeys: authorizedKeysProvider,
  BootRecord: bootRecordProvider,
  Devices: devicesProvider,
  DnsRecord: dnsRecordProvider,
  Flush: flushProvider,
  Guard: guardProvider,
  Keyring: keyringProvider,
  KubeadmBridge: bridgeProvider,
  KubeadmCertificates: certificatesProvider,
  KubeadmCloudConfig: cloudConfigProvider,
  KubeadmInit: initProvider,
  KubeadmJoin: joinProvider,
  KubeadmManifests: manifestsProvider,
  KubeadmMember: memberProvider,
  KubeadmReady: readyProvider,
  KubeadmRoster: rosterProvider,
  KubeadmTimers: timersProvider,
  KubeadmUpgrade: upgradeProvider,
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
  RolloutLeave: leaveProvider(nodeSteps),
  RolloutReturn: returnProvider(nodeSteps),
  ServiceBalancers: serviceBalancersProvider,
  StackitZoneRemoval: stackitZoneRemovalProvider,
  ZoneRemoval: zoneRemovalProvider,
};

/** The code behind a dynamic resource. Pulumi calls this; programs don't. */
export function provider(kind: keyof typeof providers) {
  return providers[kind];
}
