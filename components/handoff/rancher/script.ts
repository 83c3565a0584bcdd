// The script that takes a k3s or RKE2 cluster from its machines to a kubeconfig, over SSH.
import { type CloudAccess, cloudSecretOf } from "../../model/cloud-config";
import type { ClusterDescription } from "../../model/cluster";
import { membersOf, type SshAccess } from "../installer";
import { lookUpFunction, scriptStart, variables } from "../script";
import { folderOf, type RancherName, renderRancher } from "./config";

const INSTALLERS = {
  k3s: { url: "https://get.k3s.io", server_unit: "k3s", kubectl: "k3s kubectl" },
  rke2: {
    url: "https://get.rke2.io",
    server_unit: "rke2-server",
    kubectl: "/var/lib/rancher/rke2/bin/kubectl --kubeconfig /etc/rancher/rke2/rke2.yaml",
  },
};

// Tokens travel from node to node through pipes, so they are on no command line and in no local file.
const STEPS = String.raw`
as_root() {
  local command="export PATH=/usr/local/bin:/opt/bin:/opt/rke2/bin:\$PATH; $2"
  ssh -F "$work/ssh_config" -o BatchMode=yes "$1" "sudo bash -euo pipefail -c $(printf %q "$command")"
}
on() { as_root "$@" </dev/null; }
put() { as_root "$1" "umask 077; mkdir -p $folder; cat >$folder/$2"; }

state_of() {
  on "$1" "! command -v cloud-init >/dev/null || test -e /run/cloud-init/result.json
    if systemctl -q is-enabled $server_unit || systemctl -q is-enabled $program-agent; then echo installed
    elif test -e $data/server/db -o -e $data/agent/client-kubelet.crt; then echo has-data
    else echo blank; fi 2>/dev/null"
}

install() {
  local node=$1 type=$2 unit=$program-agent
  [[ $type == agent ]] || unit=$server_unit
  echo "$node: installing the $type"
  on "$node" "curl -fsSL $(printf %q "$url") |
    env INSTALL_K3S_VERSION=$version INSTALL_RKE2_VERSION=$version INSTALL_RKE2_TYPE=$type sh -s - $type >/dev/null
    timeout $patience systemctl -q enable --now $unit"
}

start_cluster() {
  on "$1" "! curl -ks -m 10 --noproxy '*' -o /dev/null $internal_endpoint" ||
    fail "An API server already answers at $internal_endpoint, so no second cluster was started."
  for file in token agent-token; do od -An -N32 -tx1 /dev/urandom | tr -d ' \n' | put "$1" $file; done
  printf %s "$first_config" | put "$1" config.yaml
  install "$1" server
}

# Sets "source" to a server whose API is ready.
find_source() {
  for source in $servers; do
    [[ $(<"$work/state-$source") != installed ]] || ! on "$source" "$kubectl get --raw /readyz" >/dev/null || return 0
  done
  return 1
}

# A server can join only if it has the others' values of these keys.
shared_keys() { grep -E '^(cluster-cidr|cni|disable|flannel)' | sort; }

# The API's address may be that of the very server that is rebuilt, so a server joins through "source" itself.
write_server_config() {
  local running
  running=$(on "$source" "cat $folder/config.yaml")
  [[ $(shared_keys <<<"$running") == "$(config_of "$1" | shared_keys)" ]] ||
    fail "$1 can't join, as its pod network or cloud controller differs from that in $source's $folder/config.yaml. Make them agree."
  config_of "$1" | sed "s|^server: .*:|server: https://$(sed -n 's/^node-ip: //p' <<<"$running"):|" | put "$1" config.yaml
}

join() {
  local node=$1 type=$2
  if [[ $(<"$work/state-$node") != installed ]]; then
    if [[ $type == server ]]; then write_server_config "$node"; else config_of "$node" | put "$node" config.yaml; fi
    # The cluster keeps a password for each name, and a vote in etcd for each server, until the old Node is deleted.
    on "$source" "$kubectl delete node $node --ignore-not-found"
    if [[ $type == server ]]; then
      on "$source" "cat $data/server/token" | put "$node" token
      on "$source" "sed 's/.*://' $data/server/agent-token" | put "$node" agent-token
    else
      on "$source" "cat $data/server/agent-token" | put "$node" token
    fi
    install "$node" "$type"
  fi
  eventually on "$source" "$kubectl get node $node" >/dev/null || fail "$node has not joined. Its journal says why."
}

for node in $servers $agents; do
  eventually state_of "$node" >"$work/state-$node" || fail "$node does not answer, so nothing was changed."
done

# A cluster is started only if no node has ever been in one. So a rebuilt first server joins the others.
if ! grep -qvx blank "$work"/state-*; then
  start_cluster "$first"
  echo installed >"$work/state-$first"
fi
(cd "$work" && for node in $servers; do cat "state-$node"; done) | grep -x installed >/dev/null ||
  fail "No server has $program, but some nodes have been in a cluster. Restore a snapshot, or rebuild all nodes."
eventually find_source || fail "No server's API is ready, so no node can join."
version=$(on "$source" "$program --version" | awk 'NR == 1 { print $3 }')

for node in $servers; do join "$node" server; done
running=''
for node in $agents ''; do
  if [[ ! $node ]] || (($(wc -w <<<"$running") == 5)); then
    failed=''
    for job in $running; do wait "$job" || failed=yes; done
    [[ ! $failed ]] || exit 1
    running=''
  fi
  [[ ! $node ]] || { join "$node" agent & running="$running $!"; }
done

[[ ! $secret ]] || printf %s "$secret" | as_root "$source" "$kubectl apply --server-side --force-conflicts -f -"
on "$source" "cat $folder/$program.yaml" | sed "s|https://127.0.0.1:6443|$endpoint|" >"$kubeconfig"
echo "The cluster runs $version. To use it, run: export KUBECONFIG=$PWD/$kubeconfig"
`;

/** A bash script that installs k3s or RKE2 on the nodes that lack it. With `cloud` it holds a secret. */
export function renderRancherScript(
  name: RancherName,
  cluster: ClusterDescription,
  access: SshAccess,
  cloud?: CloudAccess,
): string {
  const { controlPlanes, workers } = membersOf(cluster, access);
  const { nodes, firstServer } = renderRancher(name, cluster);
  const { url, ...ofInstaller } = INSTALLERS[name];
  const hosts = [...controlPlanes, ...workers].map(({ ssh }) => ssh);
  const servers = controlPlanes.map((node) => node.name);
  return [
    scriptStart(`Installs ${name} on the nodes of ${cluster.name}.`, hosts, access.files),
    `version=\${VERSION:-}\nurl=\${INSTALLER_URL:-${url}}\n`,
    variables({
      ...{ program: name, folder: folderOf(name), data: `/var/lib/rancher/${name}`, ...ofInstaller },
      ...{ endpoint: cluster.apiEndpoint, internal_endpoint: cluster.internalApiEndpoint },
      ...{
        servers,
        agents: workers.map((node) => node.name),
        first: servers.slice(0, 1),
        first_config: firstServer,
      },
      kubeconfig: `${cluster.name}.kubeconfig`,
      secret: cloud ? JSON.stringify(cloudSecretOf(cloud)) : "",
    }),
    lookUpFunction("config_of", nodes),
    STEPS,
  ].join("\n");
}
