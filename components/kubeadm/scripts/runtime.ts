// Gives a node a container runtime whose settings fit the kubelet's.
import { shellWord } from "../../model/shell";
import type { InstallPlan } from "../plan";
import { settingIn } from "../settings/kubeadm-file";
import { minorNumberOf } from "../upgrade/versions";
import { PROXY } from "./packages";
import { put } from "./script";

const FILE = "/etc/containerd/config.toml";

const SETTINGS = `version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "%s"
  cni.bin_dir = "/opt/cni/bin"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
  options.SystemdCgroup = %s
`;

/** Succeeds if nobody has changed the file that came with containerd's package. */
const IS_THE_PACKAGES = `is_the_packages() {
  if have dpkg-query; then
    [[ $(dpkg-query --status containerd containerd.io 2>/dev/null) == *" ${FILE} $(md5sum <${FILE} | cut -c1-32)"* ]]
  else
    rpm -qf ${FILE} &>/dev/null && [[ $(rpm -Vf ${FILE}) != *5*${FILE}* ]]
  fi
}`;

/**
 * The user's own settings stay in force. containerd can't merge two files key by key, so where the settings don't fit
 * they are written out in full, with the two changes that the kubelet needs.
 */
const adapt = (systemdCgroup: boolean) => String.raw`fits() {
  effective=$(containerd config dump) || { echo "containerd can't read ${FILE}" >&2; exit 1; }
  ! grep -qE '^disabled_plugins.*\bcri\b' <<<"$effective" && ${systemdCgroup ? "" : "! "}grep -q 'SystemdCgroup = true' <<<"$effective"
}
adapt() {
  cp -a ${FILE} ${FILE}.original
  sed -Ei '/^ *disabled_plugins/s/["'\''][a-z0-9.]*\bcri["'\''],? *//' ${FILE}
  fits && return
  pause=
  grep -q sandbox ${FILE} || pause="s#^( *sandbox(_image)? = ).*#\1\"$(pause_image)\"#"
  sed -E -e "$pause" \
    -e '/^imports/s|["'\'']${FILE}["'\''],? *||' \
    -e '/^ *SystemdCgroup =/d' \
    -e '/^ *\[.*runtimes\.runc\.options\]/a SystemdCgroup = ${systemdCgroup}' <<<"$effective" >${FILE}
  fits && return
  mv ${FILE}.original ${FILE}
  echo "${FILE} does not fit the kubelet: enable the plugin cri, and give runc SystemdCgroup = ${systemdCgroup}" >&2
  exit 1
}`;

/** From this minor version on, the kubelet needs containerd 2. */
const NEEDS_CONTAINERD_2 = 38;

const REQUIRE_VERSION_2 = `if [[ $(containerd --version) =~ \\ v?1\\.[0-9]+\\. ]]; then
  echo "it has containerd 1, and Kubernetes 1.${NEEDS_CONTAINERD_2} and later need containerd 2: put that in the image" >&2
  exit 1
fi`;

export function containerRuntime({ version, imageRegistry, kubeadm }: InstallPlan): string {
  const systemdCgroup = settingIn(kubeadm, "KubeletConfiguration", "cgroupDriver") !== "cgroupfs";
  const images = `kubeadm config images list --kubernetes-version v${version} --image-repository ${shellWord(imageRegistry)}`;
  return `${IS_THE_PACKAGES}
${adapt(systemdCgroup)}
pause_image() { ${images} | grep /pause:; }
runtime=containerd action=start
if have crio; then
  runtime=crio
else
  have containerd || apt_install containerd
${minorNumberOf(version) >= NEEDS_CONTAINERD_2 ? REQUIRE_VERSION_2 : ""}
  if [[ ! -e ${FILE} ]] || is_the_packages; then
    mkdir -p /etc/containerd
    printf ${shellWord(SETTINGS)} "$(pause_image)" ${systemdCgroup} >${FILE}
    action=restart
  elif ! fits; then
    adapt
    action=restart
  fi
fi
if [[ -s ${PROXY} ]]; then
${put('/etc/systemd/system/"$runtime".service.d/kube-foundation.conf', `[Service]\nEnvironmentFile=${PROXY}\n`)}
  systemctl daemon-reload
  action=restart
fi
systemctl --quiet enable "$runtime"
logged systemctl "$action" "$runtime"`;
}
