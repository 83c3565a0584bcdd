import type { BackendName } from "../model/backends";
import { type CloudAccess, renderCloudConfig } from "../model/cloud-config";
import { toYaml } from "../model/yaml";
import type { ClusterDescription } from "../model/cluster";
import { hostOf, type InstallerNode, membersOf, type SshAccess } from "./installer";
import { SSH_PORT, type SshHost } from "../model/ssh";

/** KubeOne's name for each backend. */
const CLOUD_PROVIDERS: Record<BackendName, string> = {
  openstack: "openstack",
  libvirt: "none",
  stackit: "none",
};

/** For `kubeone apply --tfjson`. Workers are static ones, as the stack has made their machines. */
export function renderKubeOne(cluster: ClusterDescription, access: SshAccess): string {
  const { controlPlanes, workers } = membersOf(cluster, access);
  const endpoint = hostOf(cluster.apiEndpoint);
  const inGroup = (name: string) => workers.filter(({ group }) => group === name);
  const groups = [...new Set(workers.map(({ group }) => group))].sort();

  const outputs = {
    kubeone_api: {
      // KubeOne adds the endpoint to these names by itself.
      value: { endpoint, apiserver_alternative_names: cluster.certSans.filter((name) => name !== endpoint) },
    },
    kubeone_hosts: {
      value: {
        control_plane: {
          cluster_name: cluster.name,
          cloud_provider: CLOUD_PROVIDERS[cluster.backend],
          ...hostList(controlPlanes, access),
        },
      },
    },
    kubeone_static_workers: {
      value: Object.fromEntries(groups.map((name) => [name, hostList(inGroup(name), access)])),
    },
  };
  return `${JSON.stringify(outputs, null, 2)}\n`;
}

/** For `kubeone apply --credentials`. KubeOne refuses the provider `openstack` without a `cloudConfig`. */
export function renderKubeOneCredentials(cloud: CloudAccess): string {
  return toYaml({
    OS_AUTH_URL: cloud.authUrl,
    OS_REGION_NAME: cloud.region,
    OS_APPLICATION_CREDENTIAL_ID: cloud.credentialId,
    OS_APPLICATION_CREDENTIAL_SECRET: cloud.credentialSecret,
    cloudConfig: renderCloudConfig(cloud),
  });
}

/** The control planes of all groups are one list, which gets the labels that they all have. */
function sharedLabels(members: InstallerNode[]) {
  const shared = Object.entries(members[0]?.labels ?? {}).filter(([key, value]) =>
    members.every(({ labels }) => labels?.[key] === value),
  );
  return shared.length > 0 ? Object.fromEntries(shared) : undefined;
}

const bareKey = ({ hostKey }: SshHost) => hostKey.split(" ")[1];

/** KubeOne's format has one login for a whole list of hosts, so the first host's is used. */
function hostList(members: InstallerNode[], { files }: SshAccess) {
  const { user, via } = members[0]?.ssh ?? {};
  return {
    private_address: members.map(({ address }) => address),
    hostnames: members.map(({ name }) => name),
    ssh_hosts_keys: members.map(({ ssh }) => bareKey(ssh)),
    labels: sharedLabels(members),
    ssh_user: user,
    ssh_port: SSH_PORT,
    ssh_private_key_file: files.privateKey,
    ...(via && {
      bastion: via.address,
      bastion_port: SSH_PORT,
      bastion_user: via.user,
      bastion_host_key: bareKey(via),
    }),
  };
}
