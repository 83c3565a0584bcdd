# shellcheck shell=bash disable=SC2034
# What `npm start` and `npm stop` share: paths, the choices of the first run, and messages.

PATH=$PATH:/usr/sbin:/sbin
checkout=$(pwd -P)
local_folder=$checkout/.local

# The first run's choices hold until `npm stop`, as the machines were built with them.
# The work folder is outside the checkout because the path of a socket must be short.
work_folder=/var/tmp/kube-foundation-$(sha256sum <<<"$EUID $checkout" | cut -c1-8)
libvirt_uri=
default_image=
with_kubernetes=
# shellcheck source=/dev/null
[[ ! -f $local_folder/choices ]] || source "$local_folder/choices"

kubernetes_image=$work_folder/image/images/kubernetes.qcow2
installs=()

say() { printf '==> %s\n' "$*" >&2; }
fail() {
  printf '\nerror: %s\n' "$*" >&2
  exit 1
}
have() { type -P "$1" >/dev/null; }
setting() { node scripts/local/settings.js get "$1"; }

# curl goes by the machine's proxy settings and certificates, but a new machine may have only Node.
download() { # URL [--head]
  if have curl; then
    curl --fail --location --globoff --silent --show-error --connect-timeout 15 --speed-time 60 "${@:2}" --url "$1"
  else
    node scripts/local/download.js "$@"
  fi
}

# Prints why a URL can't be downloaded, or nothing if it can.
download_failure() {
  local complaint
  complaint=$(download "$1" --head 2>&1 >/dev/null) || echo "$1 can't be downloaded (${complaint#curl: * })"
}

will_install() { installs+=("$*"); }

announce_installs() {
  ((${#installs[@]} > 0)) || return 0
  say "About to install:"
  printf '      - %s\n' "${installs[@]}" >&2
}

build_package() {
  node scripts/install-dependencies.js
  npm run --silent build
}

remember_choices() {
  (umask 077 && mkdir -p "$local_folder")
  printf '%s=%q\n' work_folder "$work_folder" libvirt_uri "$libvirt_uri" default_image "$default_image" \
    with_kubernetes "$with_kubernetes" >"$local_folder/choices"
}

# Anyone can write to /var/tmp, so a folder that is already there has to be this user's.
own_work_folder() {
  [[ -e $work_folder || -L $work_folder ]] || mkdir -m 700 "$work_folder"
  [[ -O $work_folder && ! -L $work_folder ]] ||
    fail "$work_folder is not your own folder. Run this as the user who ran \`npm start\`, or remove it."
}
