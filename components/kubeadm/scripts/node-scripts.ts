// The steps by which a machine becomes a node, and stops being one.
import { type InstallPlan, type NodePlan, type Pki } from "../plan";
import { API_PORT } from "../../model/distributions";
import { shellWord } from "../../model/shell";
import { renderInit } from "./configuration";
import { settingIn } from "../settings/kubeadm-file";
import { APT, kubernetesPackages } from "./packages";
import { containerRuntime } from "./runtime";
import { FOLDER, JOINED, PKI, put, STARTED } from "./script";

export const LOG = "/var/log/kube-foundation-install.log";

/**
 * Takes the machine's lock. An interrupted `pulumi up` leaves its step running, and the next run must wait for that
 * step.
 */
export const TAKE_LOCK = `mkdir -p ${FOLDER}\nexec 9>${FOLDER}/kubeadm-lock\nflock 9`;

/** Defines `logged`, which writes to a file so that a command outlives a lost connection. */
export const logging = (seconds: number) => `logged() {
  local status=0
  (umask 077 && : >${LOG})
  timeout ${seconds} "$@" &>${LOG} 9>&- || status=$?
  ((status != 0)) || return 0
  tail -n 25 ${LOG} >&2
  ((status != 124)) || echo "it did not finish in ${seconds} s (install.timeoutSeconds)" >&2
  exit "$status"
}`;

/** A `foreign` machine is in another cluster. An `unfinished` one is half way into or out of the stack's cluster. */
export type JoinState = "new" | "unfinished" | "member" | "foreign";

export const joinState = (
  clusterId: string,
) => `if grep -qsxF ${shellWord(clusterId)} ${JOINED}; then echo member
elif [[ -e ${JOINED} ]]; then echo foreign
elif [[ -e ${STARTED} ]]; then echo unfinished
elif [[ -e /etc/kubernetes/kubelet.conf ]]; then echo foreign
else echo new
fi`;

/** The name sorts last, so that this file wins over those of a hardened image at every boot. */
const SYSCTL = "/etc/sysctl.d/zz-kube-foundation.conf";

const FORWARDING = `${put("/etc/modules-load.d/kube-foundation.conf", "overlay\nbr_netfilter\n")}
${put(SYSCTL, "net.ipv4.ip_forward = 1\nnet.bridge.bridge-nf-call-iptables = 1\n")}
modprobe -a overlay br_netfilter
sysctl -q -p ${SYSCTL}`;

/** The kubelet does not start beside swap. The mask also holds back swap that is not in fstab, such as zram. */
const SWAP_OFF = String.raw`[[ ! -e /etc/fstab ]] || sed -Ei 's/^[^#]\S*\s+\S+\s+swap\s/#&/' /etc/fstab
systemctl --quiet mask swap.target
logged swapoff --all`;

/** Installs what the image lacks, and changes only what does not fit Kubernetes. */
export function prepare(plan: InstallPlan): string {
  const allowsSwap = settingIn(plan.kubeadm, "KubeletConfiguration", "failSwapOn") === false;
  return [
    APT,
    kubernetesPackages(plan),
    containerRuntime(plan),
    FORWARDING,
    ...(allowsSwap ? [] : [SWAP_OFF]),
    "systemctl --quiet enable kubelet",
  ].join("\n");
}

/** Clears away a run of kubeadm that did not finish. It leaves the cluster alone, and keeps etcd's data. */
export const RESET = `rm -f /etc/kubernetes/admin.conf
logged kubeadm reset --force --skip-phases remove-etcd-member`;

export const etcdFolderOf = ({ kubeadm }: InstallPlan) =>
  `${settingIn(kubeadm, "ClusterConfiguration", "etcd.local.dataDir") ?? "/var/lib/etcd"}`;

/**
 * A failed attempt leaves a member's data behind, and so does a rebuild if etcd has a data disk. The data is kept on
 * the same disk, under a name that etcd does not read.
 */
export function setEtcdDataAside(plan: InstallPlan): string {
  const member = shellWord(`${etcdFolderOf(plan)}/member`);
  return `if [[ -d ${member} ]]; then
  if [[ ! -e ${STARTED} ]] && (: </dev/tcp/127.0.0.1/2379) 2>/dev/null; then
    echo "an etcd that the stack did not start runs on it" >&2
    exit 1
  fi
  mv ${member} ${member}-until-"$(date +%s)"
fi`;
}

/**
 * Fails if an API server already answers at the endpoint, so that no second cluster starts behind the same balancer.
 */
export const requireNoCluster = ({
  endpoint,
}: InstallPlan) => `if curl -ks -m 10 --noproxy '*' -o /dev/null https://${endpoint}/readyz; then
  echo "an API server already answers at ${endpoint}, so no second cluster was started" >&2
  exit 1
fi`;

export const CONFIGURATION = "/run/kube-foundation/kubeadm.yaml";

/** Prints kubeadm's warnings about keys that it does not know. */
export function kubeadm(
  verb: "init" | "join",
  configuration: string,
  { plan, clusterId, pki }: { plan: InstallPlan; clusterId: string; pki: Pki },
): string {
  // kubeadm wants etcd's folder empty, but a disk has lost+found, and `setEtcdDataAside` has seen to the rest.
  const skipped = shellWord(
    `--ignore-preflight-errors=DirAvailable-${etcdFolderOf(plan).replaceAll("/", "-")}`,
  );
  return [
    `touch ${STARTED}`,
    ...Object.entries(pki).map(([path, pem]) =>
      put(`${PKI}/${path}`, pem, { secret: path.endsWith(".key") }),
    ),
    put(CONFIGURATION, configuration, { secret: true }),
    `logged kubeadm ${verb} --config ${CONFIGURATION} ${skipped}${verb === "init" ? " --skip-token-print" : ""}`,
    `rm ${CONFIGURATION}`,
    put(JOINED, `${clusterId}\n`),
    "sync",
    `grep -oE 'unknown field [^ ]+' ${LOG} | sort -u || true`,
  ].join("\n");
}

/** Gives the API server a certificate with today's names, which it takes up without a restart. */
export function reissueCertificate(plan: InstallPlan, node: NodePlan): string {
  const folder = "/run/kube-foundation/pki";
  return `rm -rf ${folder}
mkdir -p ${folder}
ln -s ${PKI}/ca.{crt,key} ${folder}
${put(CONFIGURATION, renderInit(plan, node, { certificatesDir: folder }), { secret: true })}
logged kubeadm init phase certs apiserver --config ${CONFIGURATION}
cp ${folder}/apiserver.{key,crt} ${PKI}
rm -r ${folder} ${CONFIGURATION}`;
}

/**
 * Restarts the kubelet, which registers its Node only at its start. Prints the runtime's socket if the kubelet's
 * flags name it.
 */
export const REGISTER_AGAIN = `logged systemctl restart kubelet
grep -osP -- '--container-runtime-endpoint=\\K[^ "]+' /var/lib/kubelet/kubeadm-flags.env || true`;

export function markControlPlane(plan: InstallPlan, node: NodePlan): string {
  return `${put(CONFIGURATION, renderInit(plan, node), { secret: true })}
logged kubeadm init phase mark-control-plane --config ${CONFIGURATION}
rm ${CONFIGURATION}`;
}

/** Lets the API server finish its requests, and keeps the kubelet from reporting back. etcd runs on. */
export const WITHDRAW = `rm -f ${JOINED} /etc/kubernetes/manifests/kube-apiserver.yaml
for _ in {1..30}; do
  (: </dev/tcp/127.0.0.1/${API_PORT}) 2>/dev/null || break
  sleep 2
done
systemctl --quiet disable --now kubelet`;
