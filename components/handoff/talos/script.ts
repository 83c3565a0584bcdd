// The script that takes a Talos cluster from its machines to a kubeconfig, with `talosctl`.
import type { CloudAccess } from "../../model/cloud-config";
import type { ClusterDescription } from "../../model/cluster";
import { TALOS_PORT } from "../../model/distributions";
import type { SshFiles, SshHost } from "../../model/ssh";
import { byRole, joiningNodesOf } from "../installer";
import { lookUpFunction, scriptStart, variables } from "../script";
import { renderTalos } from "./patches";

// The load balancer can't choose a node, and a node without a configuration passes no call on. So each node is called
// at its own address, through a tunnel if there is a bastion.
const STEPS = String.raw`
# Runs talosctl on a node. A node that has no configuration yet takes only calls with --insecure.
talos() {
  local address way
  read -r address _ <<<"$(facts_of "$1")"
  way=$address:${TALOS_PORT}
  if [[ $bastion ]]; then
    way=127.0.0.1:$port
    ssh -F "$work/ssh_config" -S "$work/tunnel" -O forward -L "$way:$address:${TALOS_PORT}" "$bastion"
  fi
  local status=0 target=$address
  [[ " $* " != *" --insecure "* ]] || target=$way
  shift
  talosctl "$@" --talosconfig "$folder/talosconfig" --endpoints "$way" --nodes "$target" || status=$?
  [[ ! $bastion ]] || ssh -F "$work/ssh_config" -S "$work/tunnel" -O cancel -L "$way:$address:${TALOS_PORT}" "$bastion"
  return $status
}

generate() {
  talosctl gen config "$cluster" "$endpoint" --with-secrets "$folder/secrets.yaml" --additional-sans "$sans" \
    --install-disk /dev/vda --with-docs=false --with-examples=false --force "$@" 2>"$work/said" || fail "$(<"$work/said")"
}

state_of() {
  if talos "$1" version >/dev/null; then echo member
  else talos "$1" get disks --insecure >/dev/null && echo blank
  fi
}

# Sets "source" to a control plane whose etcd runs.
find_source() {
  for source in $control_planes; do
    ! talos "$source" etcd members >"$work/members" || return 0
  done
  return 1
}

mkdir -p "$folder"
[[ -e $folder/secrets.yaml ]] || talosctl gen secrets --output-file "$folder/secrets.yaml"
[[ -e $folder/talosconfig ]] || {
  generate --output-types talosconfig --output "$folder/talosconfig"
  talosctl config endpoint "$api_host" --talosconfig "$folder/talosconfig"
}
for group in $groups; do
  type=worker
  [[ " $control_plane_groups " != *" $group "* ]] || type=controlplane
  patch_of "$group" >"$work/patch.yaml"
  generate --config-patch "@$work/patch.yaml" --output-types $type --output "$folder/group-$group.yaml" "$@"
  talosctl validate --mode cloud --strict --config "$folder/group-$group.yaml"
done

if [[ $bastion ]]; then
  trap 'ssh -F "$work/ssh_config" -S "$work/tunnel" -O exit "$bastion" 2>/dev/null; rm -rf "$work"' EXIT
  eventually ssh -F "$work/ssh_config" -o BatchMode=yes -M -S "$work/tunnel" -fN "$bastion" >/dev/null
fi
for node in $control_planes $workers; do
  eventually state_of "$node" >"$work/state-$node" ||
    fail "$node does not answer, or has other secrets than those in $folder. No node was changed."
done

# etcd is started only if no node has ever been in a cluster. So a rebuilt first control plane joins the others.
grep -qx member "$work"/state-* || touch "$folder/needs-bootstrap"
: >"$work/members"
if [[ -e $folder/needs-bootstrap ]]; then
  ! find_source 2>/dev/null || rm "$folder/needs-bootstrap"
else
  eventually find_source || fail "No control plane has etcd. Restore a snapshot with: talosctl bootstrap --recover-from"
fi

for node in $control_planes $workers; do
  [[ $(<"$work/state-$node") == blank ]] || continue
  # A rebuilt control plane still has its old vote in etcd.
  member=$(awk -v name="$node" '$3 == name { print $2 }' "$work/members")
  [[ ! $member ]] || talos "$source" etcd remove-member "$member"
  echo "$node: applying its configuration"
  read -r _ group <<<"$(facts_of "$node")"
  talos "$node" apply-config --insecure --file "$folder/group-$group.yaml"
done

if [[ -e $folder/needs-bootstrap ]]; then
  echo "$first: starting etcd"
  eventually talos "$first" bootstrap || fail "$first has not started etcd."
  rm "$folder/needs-bootstrap"
fi
eventually find_source || fail "No control plane has etcd."
talos "$source" kubeconfig - | sed "s|server: .*|server: $api_endpoint|" >"$kubeconfig"
echo "Keep $folder safe: it has the cluster's secrets. To use the cluster, run: export KUBECONFIG=$PWD/$kubeconfig"
`;

/** How the script reaches the nodes. */
export interface TalosAccess {
  /** The host that the script tunnels through. Without one, the script needs a route to the nodes. */
  bastion?: SshHost;
  /** Where the script will find the `sshPrivateKey` and `knownHosts` outputs. */
  files: SshFiles;
}

/** A bash script that configures the Talos nodes that wait for it. With `cloud` it holds a secret. */
export function renderTalosScript(
  cluster: ClusterDescription,
  { bastion, files }: TalosAccess,
  cloud?: CloudAccess,
): string {
  const { endpoint, certSans, patches } = renderTalos(cluster, cloud);
  const nodes = joiningNodesOf(cluster);
  const { controlPlanes, workers } = byRole(nodes);
  const names = controlPlanes.map(({ name }) => name);
  return [
    scriptStart(
      `Configures the Talos nodes of ${cluster.name}. Its arguments go to "talosctl gen config".`,
      bastion ? [bastion] : [],
      files,
    ),
    "port=${TUNNEL_PORT:-50500}\n",
    variables({
      ...{ cluster: cluster.name, folder: `${cluster.name}.talos`, kubeconfig: `${cluster.name}.kubeconfig` },
      ...{ endpoint, api_endpoint: cluster.apiEndpoint, api_host: new URL(cluster.apiEndpoint).hostname },
      // The tunnel's end has to be in the nodes' certificates too.
      sans: [...certSans, "127.0.0.1"].join(),
      ...{ bastion: bastion?.name ?? "", first: names.slice(0, 1), control_planes: names },
      workers: workers.map(({ name }) => name),
      groups: Object.keys(patches),
      control_plane_groups: [...new Set(controlPlanes.map(({ group }) => group))],
    }),
    lookUpFunction(
      "facts_of",
      Object.fromEntries(nodes.map(({ name, address, group }) => [name, `${address} ${group}`])),
    ),
    lookUpFunction("patch_of", patches),
    STEPS,
  ].join("\n");
}
