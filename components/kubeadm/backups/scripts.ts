// The scripts that save etcd's data on a control plane, and bring it back.
import { shellWord } from "../../model/shell";
import { ETCD_URL, etcdCurl } from "../access/etcd";
import type { InstallPlan, NodePlan } from "../plan";
import { renderInit } from "../scripts/configuration";
import { CONFIGURATION, etcdFolderOf, LOG } from "../scripts/node-scripts";
import { FOLDER, put, UPGRADED } from "../scripts/script";
import { MANIFESTS, startControlPlane, stopControlPlane } from "../scripts/static-pods";
import { originMark } from "./snapshot-file";

export const SNAPSHOTS = `${FOLDER}/snapshots`;

/** Prints the paths of the snapshots, the oldest first. */
export const LIST_SNAPSHOTS = `[[ ! -d ${SNAPSHOTS} ]] || find ${SNAPSHOTS} -name 'etcd-*.db' | sort`;

/** When a snapshot was taken, by its path. */
export const timeOf = (path: string) =>
  new Date(path.replace(/.*etcd-(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z\.db$/, "$1-$2-$3T$4:$5:$6Z"));

/** The kubelet evicts pods when a disk is nearly full, so a snapshot leaves 15% of it free, or this many bytes. */
const MOST_RESERVED_BYTES = 4 * 2 ** 30;

const LONGEST_SNAPSHOT_SECONDS = 1800;

/** Deletes old snapshots until a new one has room, but never the newest. */
const MAKE_ROOM = String.raw`needed=$(${etcdCurl()} --fail -d '{}' ${ETCD_URL}/v3/maintenance/status | grep -oP '"dbSize": ?"\K\d+')
has_room() {
  read -r size free < <(df -B1 --output=size,avail ${SNAPSHOTS} | tail -n 1)
  ((free - needed > size * 15 / 100 || free - needed > ${MOST_RESERVED_BYTES}))
}
for old in $(list | head -n -1); do has_room || rm "$old"; done
has_room || { echo "the disk of ${SNAPSHOTS} has no room for a snapshot of $needed bytes" >&2; exit 1; }`;

/**
 * Saves a snapshot of this control plane's etcd, and prints its path. Unless `keep` is 0, only that many of the newest stay.
 * A file gets its name only once its checksum is right.
 */
export function saveSnapshot(cluster: { clusterId: string; version: string }, keep = 0): string {
  const origin = JSON.stringify({ key: btoa("/kube-foundation/origin"), value: btoa(originMark(cluster)) });
  const part = `${SNAPSHOTS}/unfinished`;
  // The write also shows that this member has a quorum, and so that its data is current.
  return String.raw`umask 077
mkdir -p ${SNAPSHOTS}
list() { ${LIST_SNAPSHOTS}; }
${etcdCurl()} --fail -d ${shellWord(origin)} ${ETCD_URL}/v3/kv/put >/dev/null
rm -f ${part}
${MAKE_ROOM}
${etcdCurl(LONGEST_SNAPSHOT_SECONDS)} --fail -d '{}' ${ETCD_URL}/v3/maintenance/snapshot |
  grep -oP '"blob": ?"\K[^"]*' | base64 -d >${part}
if [[ $(head -c -32 ${part} | sha256sum | cut -c1-64) != "$(tail -c 32 ${part} | od -An -v -tx1 | tr -d ' \n')" ]]; then
  echo "etcd's snapshot has the wrong checksum" >&2
  exit 1
fi
file=${SNAPSHOTS}/etcd-$(date -u +%Y%m%dT%H%M%SZ).db
sync ${part}
mv ${part} "$file"
${keep ? `list | head -n -${keep} | xargs -r rm` : ""}
echo "$file"`;
}

/** Where the snapshot that is to be restored goes on a control plane. */
export const UPLOADED = `${FOLDER}/restore/snapshot.db`;
const STOPPED = `${FOLDER}/manifests-during-restore`;

/**
 * Defines `etcdutl`, whose output goes to the log. Nodes mostly have that program only in etcd's image. The images of
 * etcd 3.5 lack it, and their etcdctl does the same work.
 */
function findEtcdutl(plan: InstallPlan, node: NodePlan, folder: string): string {
  const mounts = [folder, UPLOADED].map(
    (path) => `--mount ${shellWord(`type=bind,src=${path},dst=${path},options=rbind:rw`)}`,
  );
  return String.raw`tool=(etcdutl)
if ! type -P etcdutl >/dev/null; then
  type -P ctr >/dev/null || { echo "it has neither etcdutl nor containerd's ctr: install etcdutl on it" >&2; exit 1; }
${put(CONFIGURATION, renderInit(plan, node), { secret: true })}
  image=$(grep -hsoP '^\s*image: \K\S+' {${MANIFESTS},${STOPPED}}/etcd.yaml | sed -n 1p) || true
  [[ $image ]] || image=$(kubeadm config images list --config ${CONFIGURATION} | grep /etcd:)
  [[ $(ctr -n k8s.io images list -q "name==$image") ]] || logged kubeadm config images pull --config ${CONFIGURATION}
  rm ${CONFIGURATION}
  tool=(ctr -n k8s.io run --rm ${mounts.join(" ")} "$image" "restore-$$" etcdutl)
  "${"$"}{tool[@]}" version &>/dev/null || tool[-1]=etcdctl
fi
etcdutl() { logged "${"$"}{tool[@]}" "$@"; }`;
}

/** What sets a restored etcd apart from the one before. */
export interface FreshStart {
  /** Gives the members a new cluster id, so that they take no message from an old one. */
  token: string;
  /** The revision to start at. A watch of an earlier one then ends, and its controller reads everything anew. */
  revision: number;
}

/** Makes a member's data from the uploaded snapshot, beside the data that etcd is still using. */
export function unpackSnapshot(
  plan: InstallPlan,
  node: NodePlan,
  members: NodePlan[],
  { token, revision }: FreshStart,
): string {
  const folder = etcdFolderOf(plan);
  const unpacked = shellWord(`${folder}/restored`);
  const peerUrl = ({ address }: NodePlan) => `https://${address}:2380`;
  const cluster = members.map((member) => `${member.name}=${peerUrl(member)}`).join();
  return String.raw`(umask 077 && mkdir -p ${shellWord(folder)})
${findEtcdutl(plan, node, folder)}
rm -rf ${unpacked}
etcdutl snapshot status ${UPLOADED} --write-out json
saved=$(grep -oP '"revision":\K\d+' ${LOG})
etcdutl snapshot restore ${UPLOADED} --data-dir ${unpacked} --name ${node.name} --initial-cluster ${cluster} \
  --initial-advertise-peer-urls ${peerUrl(node)} --initial-cluster-token ${token} \
  --bump-revision $((${revision} > saved ? ${revision} - saved : 1000000000)) --mark-compacted
rm ${UPLOADED}`;
}

/** A node joins only a cluster whose stored version is that of the settings. */
export const recordVersion = ({
  version,
}: InstallPlan) => `kubectl -n kube-system get configmap kubeadm-config --output json |
  sed -E 's/(kubernetesVersion: )v[0-9.]+/\\1v${version}/' | kubectl replace --filename -`;

export const stopForRestore = ({ address }: NodePlan) => stopControlPlane(address, STOPPED);
export const START_AFTER_RESTORE = startControlPlane(STOPPED);

/**
 * Puts the unpacked data in the place of etcd's own, which is kept under another name. An unfinished upgrade has to begin
 * anew, as the data does not know of it.
 */
export const exchangeData = (plan: InstallPlan) => `cd ${shellWord(etcdFolderOf(plan))}
[[ ! -d member ]] || mv member member-until-"$(date +%s)"
mv restored/member member
rmdir restored
rm -f ${UPGRADED}
sync`;
