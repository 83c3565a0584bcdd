// The steps by which a machine becomes a node, and stops being one.
import { type InstallPlan, minorOf, type NodePlan, type Pki } from "../plan";
import { API_PORT } from "../../model/distributions";
import { shellWord } from "../../model/shell";
import { renderInit } from "./configuration";
import { FOLDER, JOINED, PKI, put, STARTED } from "./script";

const LOG = "/var/log/kube-foundation-install.log";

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

const KEYRING = "/etc/apt/keyrings/kubernetes.asc";

function packages({ version, repository: { url, key } }: InstallPlan): string {
  const source = `Types: deb\nURIs: ${url}\nSuites: /\nSigned-By: ${KEYRING}\n`;
  const keyUrl = `${url.replace(/\/$/, "")}/Release.key`;
  const fetchKey = `mkdir -p /etc/apt/keyrings\nlogged curl -fsSL --retry 3 -o ${KEYRING} ${shellWord(keyUrl)}`;
  return `${key ? put(KEYRING, `${key}\n`) : fetchKey}
${put("/etc/apt/sources.list.d/kubernetes.sources", source)}
apt_install {kubeadm,kubelet,kubectl}='${version}-*'
logged apt-mark hold kubeadm kubelet kubectl`;
}

const CONTAINERD = `version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "%s"
  cni.bin_dir = "/opt/cni/bin"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
  options.SystemdCgroup = true
`;

/** A failed `apt-get update` is ignored, as some of an image's own sources can't be reached from a closed network. */
const APT_INSTALL = `apt-get -q update
apt-get -qy -o DPkg::Lock::Timeout=600 -o DPkg::Options::=--force-confold --no-install-recommends install "$@"`;

const FORWARDING = "net.ipv4.ip_forward = 1\nnet.bridge.bridge-nf-call-iptables = 1\n";

/** Installs what the image lacks, and leaves alone what it has. */
export function prepare(plan: InstallPlan): string {
  const { version, imageRegistry } = plan;
  const unfinished = `${FOLDER}/packages-unfinished`;
  return `have() { type -P "$@" >/dev/null; }
apt_install() {
  have apt-get || { echo "its image lacks $*, and has no apt to install that with" >&2; exit 1; }
  export DEBIAN_FRONTEND=noninteractive
  [[ ! -e ${unfinished} ]] || logged dpkg --force-confold --configure -a
  touch ${unfinished}
  logged sh -c ${shellWord(APT_INSTALL)} apt-get "$@"
  rm ${unfinished}
}
if [[ -e ${unfinished} ]] || ! { have kubeadm && have kubelet && have kubectl; }; then
${packages(plan)}
fi
found=$(kubeadm version -o short)
if [[ $found != v${minorOf(version)}.* ]]; then
  echo "it has kubeadm $found, and the cluster needs ${version}: rebuild it on an image that fits" >&2
  exit 1
fi
if ! have containerd && ! have crio; then
  images=$(kubeadm config images list --kubernetes-version v${version} --image-repository ${shellWord(imageRegistry)})
  mkdir -p /etc/containerd
  printf ${shellWord(CONTAINERD)} "$(grep /pause: <<<"$images")" >/etc/containerd/config.toml
  apt_install containerd
fi
${put("/etc/modules-load.d/kube-foundation.conf", "overlay\nbr_netfilter\n")}
${put("/etc/sysctl.d/90-kube-foundation.conf", FORWARDING)}
modprobe -a overlay br_netfilter
sysctl -q -p /etc/sysctl.d/90-kube-foundation.conf
systemctl --quiet enable kubelet`;
}

/** Clears away a run of kubeadm that did not finish. It leaves the cluster alone, and keeps etcd's data. */
export const RESET = `rm -f /etc/kubernetes/admin.conf
logged kubeadm reset --force --skip-phases remove-etcd-member
[[ ! -d /var/lib/etcd/member ]] || mv /var/lib/etcd/member "${FOLDER}/etcd-$(date +%s)"`;

/**
 * Fails if an API server already answers at the endpoint, so that no second cluster starts behind the same balancer.
 */
export const requireNoCluster = ({
  endpoint,
}: InstallPlan) => `if curl -ks -m 10 --noproxy '*' -o /dev/null https://${endpoint}/readyz; then
  echo "an API server already answers at ${endpoint}, so no second cluster was started" >&2
  exit 1
fi`;

const CONFIGURATION = "/run/kube-foundation/kubeadm.yaml";

export function kubeadm(verb: "init" | "join", configuration: string, clusterId: string, pki: Pki): string {
  return [
    `touch ${STARTED}`,
    ...Object.entries(pki).map(([path, pem]) =>
      put(`${PKI}/${path}`, pem, { secret: path.endsWith(".key") }),
    ),
    put(CONFIGURATION, configuration, { secret: true }),
    `logged kubeadm ${verb} --config ${CONFIGURATION}${verb === "init" ? " --skip-token-print" : ""}`,
    `rm ${CONFIGURATION}`,
    put(JOINED, `${clusterId}\n`),
    "sync",
  ].join("\n");
}

/** Gives the API server a certificate with today's names, which it takes up without a restart. */
export function reissueCertificate(plan: InstallPlan, node: NodePlan): string {
  const folder = "/run/kube-foundation/pki";
  return `rm -rf ${folder}
mkdir -p ${folder}
ln -s ${PKI}/ca.{crt,key} ${folder}
${put(CONFIGURATION, renderInit(plan, node, folder), { secret: true })}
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
