// The stack's program, and the worked example of the library: it uses only what the package exports.
import {
  Bastion,
  CloudProvider,
  ClusterDns,
  ClusterLogin,
  ClusterNetwork,
  Constellation,
  HaproxyL7Tier,
  ingressTierOutputs,
  KubeadmCluster,
  KubeApiLoadBalancer,
  LibvirtCluster,
  libvirtOutputs,
  NodeGroup,
  openStackOutputs,
  readSettings,
  StackitCluster,
} from "kube-foundation";

const settings = readSettings();
const { clusterName, distribution, allowedCidrs, sshAllowedCidrs, discardDisks } = settings;
const { image, protect, sshKeys, machines } = settings;
const ofCluster = { clusterName, distribution, allowedCidrs, sshAllowedCidrs, discardDisks };
const login = new ClusterLogin("login", { sshKeys, machines });
const kubernetes = settings.install && new KubeadmCluster("kubernetes", { ...settings.install, login });

function onOpenStack() {
  // With `ingress` and no `nodeGroups`, the stack builds only the ingress tier.
  const hasNodes = Object.keys(settings.nodeGroups).length > 0 || settings.api.members !== undefined;
  const constellation = settings.constellation && new Constellation("constellation", settings.constellation);
  const network = new ClusterNetwork("network", {
    ...settings.network,
    ...settings.openstack,
    ...ofCluster,
    constellation,
    ...(!hasNodes && { hasNodes }),
  });

  const shared = { network, login, image, protect };
  const bastion = settings.bastion && new Bastion("bastion", { ...shared, ...settings.bastion });
  const groups = Object.entries(settings.nodeGroups).map(
    ([name, group]) =>
      new NodeGroup(name, { ...shared, ...group, bastion, kubernetes, openshift: settings.openshift }),
  );
  // In this mode the API has two HAProxy machines, which serve the ingress too.
  const pair =
    settings.api.mode === "virtual-ip" ? { login, image, bastion, ingress: settings.ingress } : undefined;
  const api = hasNodes
    ? new KubeApiLoadBalancer("api", { ...pair, ...settings.api, network, groups, protect })
    : undefined;
  const ingress =
    settings.ingress && !pair
      ? new HaproxyL7Tier("ingress", { ...shared, ...settings.ingress, groups, api, bastion })
      : undefined;
  const cloudProvider =
    settings.cloudProvider && new CloudProvider("cloud-provider", { ...settings.cloudProvider, network });
  const dns =
    settings.dns &&
    new ClusterDns("dns", {
      ...settings.dns,
      apiAddress: api?.address,
      internalApiAddress: api?.privateAddress,
      ingressAddress: ingress?.address ?? api?.ingressAddress,
      nodes: groups.flatMap((group) => group.nodes),
    });

  if (api) return openStackOutputs({ network, login, groups, api, bastion, ingress, dns, cloudProvider });
  return ingress && ingressTierOutputs({ network, login, bastion, ingress, dns });
}

function onLibvirt() {
  const { network, nodeGroups, api, ingress, libvirt } = settings;
  const shared = { ...ofCluster, login, image, protect, kubernetes };
  const cluster = new LibvirtCluster("cluster", { ...shared, network, nodeGroups, api, ingress, libvirt });
  const { apiAddress, ingressAddress, nodes } = cluster;
  const dns = settings.dns && new ClusterDns("dns", { ...settings.dns, apiAddress, ingressAddress, nodes });

  return libvirtOutputs({ cluster, dns });
}

function onStackit() {
  const { network, nodeGroups, api, ingress, bastion, dns, openshift, stackit } = settings;
  const shared = { ...ofCluster, login, image, protect, kubernetes };
  const parts = { network, nodeGroups, api, ingress, bastion, dns, openshift };
  return stackit && new StackitCluster("cluster", { ...shared, ...parts, stackit }).outputs;
}

export = { openstack: onOpenStack, libvirt: onLibvirt, stackit: onStackit }[settings.backend]();
