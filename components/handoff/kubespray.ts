import { IPv4 } from "ipaddr.js";
import { Scalar } from "yaml";
import { quoteIfNeeded } from "../model/shell";
import { API_PORT } from "../model/distributions";
import type { CloudAccess } from "../model/cloud-config";
import type { ClusterDescription } from "../model/cluster";
import {
  connectionId,
  hostOf,
  type InstallerNode,
  membersOf,
  proxyCommandOf,
  type SshAccess,
  strictOptions,
} from "./installer";
import { toYaml } from "../model/yaml";
import type { SshFiles, SshHost } from "../model/ssh";
import type { CniName } from "../model/network-args";

/** An Ansible inventory with Kubespray's groups and variables. With `cloud` it holds a secret. */
export function renderKubespray(cluster: ClusterDescription, access: SshAccess, cloud?: CloudAccess): string {
  const { controlPlanes, workers } = membersOf(cluster, access);
  const members = [...controlPlanes, ...workers];
  const bastions = members.flatMap(({ ssh }) => ssh.via ?? []);
  // Kubespray refuses an even number of etcd members.
  const etcd = controlPlanes.length % 2 === 1 ? controlPlanes : controlPlanes.slice(0, -1);

  // These are repeated for each host, since only a host's variables override `group_vars`, where Kubespray's sample
  // sets a plugin and a pod range.
  const network = networkVariables(cluster);
  const node = ({ address, ssh, labels, taints }: InstallerNode) => ({
    ...login(ssh, access.files),
    ip: address,
    node_labels: labels,
    node_taints: taints,
    ...network,
  });
  return toYaml({
    all: {
      vars: {
        ...sshVariables(access),
        ...apiVariables(cluster),
        ...network,
        ...(cloud && cloudVariables(cluster, cloud)),
      },
      ...group(members, node),
      children: {
        kube_control_plane: group(controlPlanes),
        // Kubespray would name etcd members by position, so removing one would rename those after it.
        etcd: group(etcd, ({ name }) => ({ etcd_member_name: name })),
        kube_node: group(workers.length > 0 ? workers : controlPlanes),
        ...(bastions.length > 0 && { bastion: group(bastions, (host) => login(host, access.files)) }),
      },
    },
  });
}

function group<Host extends { name: string }>(hosts: Host[], variables?: (host: Host) => object) {
  return { hosts: Object.fromEntries(hosts.map((host) => [host.name, variables?.(host) ?? {}])) };
}

/** Tags text that has braces as `!unsafe`, so that Ansible does not expand it as a template. */
function literal(text: string) {
  return text.includes("{") ? Object.assign(new Scalar(text), { tag: "!unsafe" }) : text;
}

/** These variables override Kubespray's `ansible.cfg`, which turns off the check of host keys. */
function sshVariables({ files, hosts }: SshAccess) {
  return {
    ansible_control_path_dir: `~/.ansible/cp-${connectionId(hosts)}`,
    ansible_ssh_private_key_file: literal(files.privateKey),
    ansible_ssh_host_key_checking: true,
    ansible_ssh_args: literal(`-o ControlMaster=auto -o ControlPersist=30m ${strictOptions(files)}`),
  };
}

function login(host: SshHost, files: SshFiles) {
  const { address, user } = host;
  const proxy = proxyCommandOf(host, files);
  return {
    ansible_host: address,
    ansible_user: user,
    ansible_ssh_common_args: proxy && literal(`-o ${quoteIfNeeded(`ProxyCommand=${proxy}`)}`),
  };
}

function apiVariables({ certSans, internalApiEndpoint }: ClusterDescription) {
  return {
    // The address goes in the administrator's kubeconfig, and the name in the nodes'.
    loadbalancer_apiserver: { address: certSans.find(IPv4.isValidFourPartDecimal), port: API_PORT },
    apiserver_loadbalancer_domain_name: hostOf(internalApiEndpoint),
    supplementary_addresses_in_ssl_keys: certSans,
  };
}

/** Kubespray writes the configuration of the cloud controller and of Cinder CSI itself, and installs both. */
function cloudVariables({ name }: ClusterDescription, cloud: CloudAccess) {
  const { loadBalancers: balancers } = cloud;
  const login = {
    auth_url: literal(cloud.authUrl),
    region: cloud.region,
    application_credential_id: literal(cloud.credentialId),
    application_credential_secret: literal(cloud.credentialSecret),
    // Kubespray demands a name, though Keystone goes by the id.
    application_credential_name: name,
    // These would come from the environment, and Keystone refuses a scope beside a credential.
    ...{ tenant_id: "", tenant_name: "", domain_id: "", domain_name: "" },
  };
  const ofController = {
    ...login,
    lbaas_enabled: balancers !== undefined,
    lbaas_provider: balancers?.provider,
    lbaas_method: balancers?.method,
    lbaas_subnet_id: balancers?.subnetId,
    lbaas_member_subnet_id: balancers?.memberSubnetId,
    lbaas_floating_network_id: balancers?.floatingNetworkId,
    lbaas_create_monitor: true,
    // The default is the cluster's DNS domain, so two clusters in a project would take each other's balancers.
    cloud_controller_extra_args: { "cluster-name": name },
  };
  const prefixed = (prefix: string, values: object) =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [prefix + key, value]));
  return {
    cloud_provider: "external",
    external_cloud_provider: "openstack",
    ...prefixed("external_openstack_", ofController),
    ...prefixed("cinder_", { ...login, csi_enabled: true, csi_ignore_volume_az: cloud.ignoresVolumeZones }),
  };
}

const calico = { kube_network_plugin: "calico" };
const calicoOnBgp = { ...calico, calico_network_backend: "bird", calico_vxlan_mode: "Never" };
const cilium = { kube_network_plugin: "cilium" };
const flannel = { kube_network_plugin: "flannel" };

/**
 * Kubespray's variables for each CNI. They fix the mode too, as the node firewall may admit only that mode's traffic.
 */
const plugins: Record<CniName, object> = {
  calico,
  "calico-vxlan": calico,
  "calico-ipip": { ...calicoOnBgp, calico_ipip_mode: "Always" },
  "calico-wireguard": { ...calico, calico_wireguard_enabled: true },
  "calico-native": calicoOnBgp,
  cilium,
  "cilium-geneve": { ...cilium, cilium_tunnel_mode: "geneve" },
  "cilium-native": {
    ...cilium,
    cilium_auto_direct_node_routes: true,
    cilium_extra_values: { routingMode: "native" },
  },
  flannel,
  "flannel-host-gw": { ...flannel, flannel_backend_type: "host-gw" },
};

function networkVariables({ cni, podCidr }: ClusterDescription) {
  return {
    ...(cni && plugins[cni]),
    kube_pods_subnet: podCidr,
    cilium_native_routing_cidr: cni === "cilium-native" ? podCidr : undefined,
  };
}
