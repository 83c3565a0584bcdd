// How a node gets the programs that its image lacks.
import { shellWord } from "../../model/shell";
import { type InstallPlan, minorOf } from "../plan";
import { minorNumberOf } from "../upgrade/versions";
import { FOLDER, put } from "./script";

/** The proxy's variables, one on each line, in the form that both `env` and systemd read. */
export const PROXY = `${FOLDER}/proxy`;

/** Defines `outside`, which runs a command with the proxy of /etc/environment. No other command may have that proxy. */
const OUTSIDE = String.raw`(umask 077 && : >${PROXY})
[[ ! -e /etc/environment ]] ||
  sed -nE 's/^\s*(export\s+)?((https?|no)_proxy)=["'\'']?([^"'\'']*)["'\'']?\s*$/\2=\4/Ip' /etc/environment >${PROXY}
outside() (
  while read -r variable; do declare -x "$variable"; done <${PROXY}
  "$@"
)`;

const UNFINISHED = `${FOLDER}/packages-unfinished`;
const UPDATE_LOG = `${FOLDER}/apt-update.log`;

/**
 * apt can wait for dpkg's lock, but not for that of its lists, which its daily job takes right after a first boot.
 * A failed update alone is no error, as some of an image's own sources can't be reached from a closed network.
 */
const APT_INSTALL = `until apt-get -q update >${UPDATE_LOG} 2>&1 || ! grep "Could not get lock" ${UPDATE_LOG}; do sleep 2; done
apt-get -qy -o DPkg::Lock::Timeout=600 -o DPkg::Options::=--force-confold --no-install-recommends \\
  --allow-downgrades --allow-change-held-packages install "$@" && exit
! grep -qE "^[EW]: " ${UPDATE_LOG} || { echo "Before that, apt-get update had failed:"; grep -E "^[EW]: " ${UPDATE_LOG}; }
exit 1`;

/** Defines `is_packaged`, which tells a program that apt can upgrade from one that was copied into the image. */
export const IS_PACKAGED = `is_packaged() { dpkg-query --search "$(type -P "$1")" &>/dev/null; }`;

/** Defines `have`, `is_packaged` and `apt_install`. */
export const APT = `${OUTSIDE}
have() { type -P "$@" >/dev/null; }
${IS_PACKAGED}
apt_install() {
  have apt-get || { echo "its image lacks $*, and has no apt to install that with" >&2; exit 1; }
  export DEBIAN_FRONTEND=noninteractive
  [[ ! -e ${UNFINISHED} ]] || logged dpkg --force-confold --configure -a
  touch ${UNFINISHED}
  outside logged sh -c ${shellWord(APT_INSTALL)} apt-get "$@"
  rm ${UNFINISHED}
}`;

const KEYRING = "/etc/apt/keyrings/kubernetes.asc";
const NEWEST_KEYRING = "/etc/apt/keyrings/kubernetes-newest.asc";

/** Far more minor versions than appear in the life of a cluster. */
const NEWER_MINORS = 20;

/**
 * The repositories of all minor versions share a key, whose life is extended from time to time. A repository without
 * new releases keeps the old copy, so the copy of the newest one is fetched too.
 */
function fetchKeys(version: string, url: string): string {
  const keyUrl = `${url.replace(/\/$/, "")}/Release.key`;
  const [before = "", after] = keyUrl.split(`/v${minorOf(version)}/`);
  const own = minorNumberOf(version);
  const newer = `for minor in {${own + 1}..${own + NEWER_MINORS}}; do
  outside curl -fsL -m 60 -o ${NEWEST_KEYRING}.part ${shellWord(before)}/v1."$minor"/${shellWord(after ?? "")} || break
  grep -q "BEGIN PGP PUBLIC KEY" ${NEWEST_KEYRING}.part || break
  mv ${NEWEST_KEYRING}.part ${NEWEST_KEYRING}
done
rm -f ${NEWEST_KEYRING}.part`;
  return [
    "mkdir -p /etc/apt/keyrings",
    `outside logged curl -fsSL --retry 3 -o ${KEYRING} ${shellWord(keyUrl)}`,
    `cp ${KEYRING} ${NEWEST_KEYRING}`,
    ...(after === undefined ? [] : [newer]),
  ].join("\n");
}

export type PackagePlan = Pick<InstallPlan, "version" | "repository">;

/** Installs the programs at the plan's version, and keeps apt from upgrading them by itself. */
function installPackages({ version, repository: { url, key } }: PackagePlan, programs: string[]): string {
  // Of two copies of one key, apt uses the first.
  const keyrings = key ? KEYRING : `${NEWEST_KEYRING} ${KEYRING}`;
  return `${key ? put(KEYRING, `${key}\n`) : fetchKeys(version, url)}
${put("/etc/apt/sources.list.d/kubernetes.sources", `Types: deb\nURIs: ${url}\nSuites: /\nSigned-By: ${keyrings}\n`)}
apt_install ${programs.map((program) => `${program}='${version}-*'`).join(" ")}
logged apt-mark hold ${programs.join(" ")}`;
}

/** A whole script that brings the programs to the plan's version, unless the first of them is in no package. */
export const upgradePackages = (plan: PackagePlan, programs: [string, ...string[]]) =>
  `${APT}\nif is_packaged ${programs[0]}; then\n${installPackages(plan, programs)}\nfi`;

/** Installs kubeadm, the kubelet and kubectl, unless the image has them of this minor version. */
export function kubernetesPackages(plan: PackagePlan): string {
  const { version } = plan;
  return `if [[ -e ${UNFINISHED} ]] || ! { have kubeadm && have kubelet && have kubectl; } ||
  { is_packaged kubeadm && [[ $(kubeadm version -o short) != v${minorOf(version)}.* ]]; }; then
${installPackages(plan, ["kubeadm", "kubelet", "kubectl"])}
fi
found=$(kubeadm version -o short)
if [[ $found != v${minorOf(version)}.* ]]; then
  echo "it has kubeadm $found, and the cluster needs ${version}: rebuild it on an image that fits" >&2
  exit 1
fi`;
}
