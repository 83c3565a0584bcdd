// The bash scripts that run on a balancer, as root.
import { HEALTH_PATH, HEALTH_PORT } from "../ports";
import { DRAIN_UNIT } from "./drain";
import { type Files, textOf } from "../config/syntax";

/** Files as `APPLY` reads them: `>path`, then each line behind a space, so that no content can start a file. */
export function bundle(files: Files): string {
  const indented = (content: string) => (content.match(/[^\n]*\n/g) ?? []).map((line) => ` ${line}`).join("");
  return Object.entries(files)
    .map(([path, content]) => textOf(`>${path}`) + indented(content))
    .join("");
}

/**
 * An HAProxy process can pass its stick tables on only after it has asked its predecessor and then its peers for
 * theirs, for up to 5 s each. This shell function waits for that. Its arguments are the process id, and the old and
 * new haproxy.cfg.
 */
export const AWAIT_RESYNC = String.raw`await_resync() {
  [[ $1 ]] && grep -qs '^ *table ' "$2" && grep -qs '^ *table ' "$3" || return 0
  while (($(ps -o etimes= -p "$1" || echo 99) < 13)); do sleep 0.5; done
}`;

const HEALTH_PAGE = String.raw`health_page() {
  timeout 20 bash -c 'exec 3<>/dev/tcp/127.0.0.1/${HEALTH_PORT} && printf "GET ${HEALTH_PATH} HTTP/1.0\r\n\r\n" >&3 &&
    cat <&3' 2>/dev/null
}`;

/** Succeeds if nothing failed in the machine's boot, and HAProxy serves. */
export const BOOTED_WELL = String.raw`${HEALTH_PAGE}
grep -q '"errors": \[\]' /run/cloud-init/result.json && health_page | grep -q '^HTTP/1.. 200'`;

/** Makes the bundle on its standard input the running configuration, or fails and leaves the old one. */
export const APPLY = String.raw`#!/bin/bash
set -euo pipefail
export PATH=$PATH:/usr/sbin:/sbin
home=/etc/kube-foundation staged=/etc/kube-foundation/staged previous=/etc/kube-foundation/previous

fail() { printf '%s\n' "$@" >&2; exit 1; }

unpack() (
  umask 077
  rm -rf $staged $previous
  mkdir -p $staged/{keepalived,haproxy/kube-foundation/certificates} $previous
  cd $staged
  awk '/^>/ { close(file); file = substr($0, 2); printf "" >file; next } { print substr($0, 2) >file }'
)

need() {
  if command -v "$1" >/dev/null; then return
  elif command -v apt-get >/dev/null; then
    apt-get -q -o Acquire::Retries=5 update
    DEBIAN_FRONTEND=noninteractive apt-get -qy -o DPkg::Lock::Timeout=600 --no-install-recommends install "$1"
  elif command -v dnf >/dev/null; then
    dnf -y install "$1" || fail "dnf could not install $1. If it was killed, the machine needs 1024 MiB of memory."
  elif command -v zypper >/dev/null; then zypper --non-interactive install "$1"
  else fail "The image has no $1, and none of apt-get, dnf and zypper to install it with."
  fi
}

# SELinux limits HAProxy's ports. Without SELinux, or under a policy with no such switch, nothing is "off".
allow_any_port() {
  [[ $(getsebool haproxy_connect_any 2>/dev/null) != *off ]] || setsebool -P haproxy_connect_any 1
}

# The old process runs beside the new one, and the kernel would kill either for want of memory.
check_memory() {
  local servers needed free
  servers=$(grep -c '^ *server ' $staged/haproxy/haproxy.cfg || true)
  needed=$((servers * 8 / 1024)) free=$(awk '$1 == "MemAvailable:" { print int($2 / 1024) }' /proc/meminfo)
  ((needed <= free)) || fail "HAProxy needs $needed MiB for its $servers servers, and $free MiB are free, so the old" \
    "configuration stays. Give the machine more memory: ingress.flavor, or libvirt.balancer.memoryMiB."
}

# HAProxy only warns when it finds itself in no peers section, and then shares nothing.
check_haproxy() {
  local said
  if ! said=$(haproxy -c -f $staged/haproxy/haproxy.cfg 2>&1) || [[ $said == *"Removing incomplete section"* ]]; then
    fail "HAProxy rejects the new configuration, so the old one stays:" "$said"
  fi
}

${HEALTH_PAGE}

# The process that takes new connections, if any does.
worker() { health_page | sed -n 's/^x-worker: \([0-9]*\).*/\1/p' || true; }

copy_haproxy_files() {
  rm -rf "$2/kube-foundation"
  for name in kube-foundation haproxy.cfg; do [[ ! -e $1/$name ]] || cp -rT --preserve=mode "$1/$name" "$2/$name"; done
}

${AWAIT_RESYNC}

# A reload can fail after the check has passed, as on a busy port, and systemctl does not tell.
reload_haproxy() {
  local old new deadline start=$SECONDS
  old=$(worker)
  systemctl reload-or-restart haproxy || return
  # A machine that took long over that, such as an emulated one on a busy host, takes long over the rest.
  deadline=$((SECONDS + 30 + 10 * (SECONDS - start)))
  until new=$(worker); [[ $new && $new != "$old" ]]; do
    ((SECONDS < deadline)) || return
    sleep 0.2
  done
}

apply_haproxy() {
  local since said
  await_resync "$(worker)" {/etc,$staged}/haproxy/haproxy.cfg
  since=@$(date +%s)
  copy_haproxy_files /etc/haproxy $previous
  copy_haproxy_files $staged/haproxy /etc/haproxy
  if ! reload_haproxy; then
    said=$(journalctl --unit haproxy --since "$since" --output cat | grep -F '[ALERT]' || true)
    copy_haproxy_files $previous /etc/haproxy
    [[ $(worker) ]] || systemctl restart haproxy || true
    fail "HAProxy could not start with the new configuration, so the old one is back in place:" "$said"
  fi
  systemctl --quiet is-enabled haproxy || systemctl --quiet enable haproxy
}

check_keepalived() {
  local address said
  address=$(awk '$1 == "unicast_src_ip" { print $2 }' $staged/keepalived/keepalived.conf)
  ip -o address show to "$address" | awk '{ print "interface", $2; exit }' >$staged/keepalived/interface.conf
  said=$(keepalived --config-test --use-file $staged/keepalived/keepalived.conf 2>&1) ||
    fail "keepalived rejects the new configuration, so the old one stays:" "$said"
}

apply_keepalived() {
  if ! cmp -s {$staged,/etc}/keepalived/keepalived.conf || ! systemctl --quiet is-active keepalived; then
    cp $staged/keepalived/* /etc/keepalived/
    systemctl --quiet enable keepalived
    systemctl reload-or-restart keepalived
  fi
}

# The unit does its work when it is stopped, so it is never restarted.
apply_drain() {
  if ! cmp -s /etc/${DRAIN_UNIT} /etc/systemd/system/haproxy-drain.service; then
    install -m 644 /etc/${DRAIN_UNIT} /etc/systemd/system/
    systemctl daemon-reload
  fi
  systemctl --quiet is-enabled haproxy-drain || systemctl --quiet enable haproxy-drain
  systemctl start haproxy-drain
}

shares_address() { [[ -e $staged/keepalived/keepalived.conf ]]; }

install -d -m 700 $home
exec 9>$home/lock
flock 9
trap 'rm -rf $staged $previous' EXIT
unpack
need haproxy
allow_any_port
check_memory
check_haproxy
if shares_address; then need keepalived; check_keepalived; fi
apply_haproxy
if [[ -e /etc/${DRAIN_UNIT} ]]; then apply_drain; fi
if shares_address; then apply_keepalived; fi
`;

/** Prints `sha256sum` lines for the files that `APPLY` writes, and `stopped <service>` lines. */
export const INSPECT = String.raw`#!/bin/bash
cd /etc || exit
find haproxy/haproxy.cfg haproxy/kube-foundation keepalived/keepalived.conf -type f -exec sha256sum {} + 2>/dev/null
for service in haproxy keepalived; do systemctl --quiet is-active $service || echo "stopped $service"; done
`;
