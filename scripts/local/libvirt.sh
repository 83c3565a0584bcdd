# shellcheck shell=bash disable=SC2034,SC2154
# Picks the libvirt that the machines run on, and starts a private one where there is none.

lab_folder=$work_folder/libvirt
lab_uri=$(eval "$(labs/libvirt-lab env "$lab_folder")" && echo "$LIBVIRT_DEFAULT_URI")
lab_namespace=$(eval "$(labs/libvirt-lab env "$lab_folder")" && echo "$LAB_NETNS")
package_source=

is_private() { [[ $libvirt_uri == "$lab_uri" ]]; }

# The prefix for commands that must reach the machines. A private libvirt has them in its own network namespace.
beside_machines=()
locate_machines() { ! is_private || beside_machines=(ip netns exec "$lab_namespace"); }
locate_machines

can_run_lab() { [[ $EUID == 0 && $(uname -m) == x86_64 ]] && grep -qsx VERSION_CODENAME=bookworm /etc/os-release; }

choose_libvirt() { # [--private]
  local named
  named=$(setting libvirt.uri)
  if [[ $1 == --private ]]; then
    [[ -z $named ]] || fail "Pulumi.dev.yaml names a libvirt, $named. Remove libvirt.uri to use --private."
    named=$lab_uri
  fi
  named=${named:-${LIBVIRT_DEFAULT_URI:-}}

  if [[ -n $libvirt_uri && -n $named && $named != "$libvirt_uri" ]] && stack_exists; then
    fail "The dev stack runs on $libvirt_uri, so it can't move to $named. Run \`npm stop\` first."
  elif [[ -n $named ]]; then
    libvirt_uri=$named
  elif stack_exists; then
    return
  elif [[ -e /run/libvirt/libvirt-sock || -e /run/libvirt/virtqemud-sock ]]; then
    libvirt_uri=qemu:///system
  else
    libvirt_uri=$lab_uri
  fi

  locate_machines
  ! is_private || can_run_lab ||
    fail "No libvirt runs here, and a private one needs root on Debian 12 (amd64)." \
      "Install and start libvirt, or name one in LIBVIRT_DEFAULT_URI."
}

# Fails early, so that no image is built for a libvirt that does not answer.
check_libvirt() {
  local answer
  answer=$(timeout 60 virsh --connect "$libvirt_uri" uri 2>&1 </dev/null) ||
    fail "libvirt at $libvirt_uri does not answer: ${answer:-no reply within 60 s}"$'\n'"Start it, and" \
      "check that you may use it: on most systems that takes membership of the group libvirt."
  # A modular libvirt has a daemon of its own for each of these.
  local part
  for part in pool-list:virtstoraged net-list:virtnetworkd; do
    answer=$(timeout 60 virsh --connect "$libvirt_uri" "${part%:*}" 2>&1 </dev/null) ||
      fail "libvirt at $libvirt_uri can't run ${part%:*}: $answer"$'\n'"Run: sudo systemctl enable --now ${part#*:}.socket"
  done
  [[ $libvirt_uri != qemu:///system ]] || warn_of_other_firewall
}

# libvirt 10.4 and later may use nftables, where its rules can't override what Docker or ufw drops.
warn_of_other_firewall() {
  [[ -e /sys/class/net/docker0 ]] || grep -qsx ENABLED=yes /etc/ufw/ufw.conf || return 0
  grep -qs firewall_backend /etc/libvirt/network.conf || return 0
  ! grep -qsE '^firewall_backend *= *"iptables"' /etc/libvirt/network.conf || return 0
  say "Docker or ufw may cut the machines off from the internet. If they can't install packages, write" \
    'firewall_backend = "iptables" in /etc/libvirt/network.conf, and restart libvirt.'
}

missing() { for program; do have "$program" || printf '%s ' "$program"; done; }

choose_packages() {
  local lacking
  is_private || ! have virsh || check_libvirt

  if is_private || image_is_due; then
    lacking=$(missing libvirtd virsh qemu-system-x86_64 qemu-img dnsmasq iptables ip dmidecode \
      mmdebstrap mke2fs sfdisk genisoimage ssh)
    # Building the image needs apt's package lists, so the packages are installed anyway if those are missing.
    [[ -n $lacking ]] || { image_is_due && [[ -z $(apt-get indextargets) ]]; } || return 0
    package_source=lab
    will_install "Debian's packages of libvirt, QEMU, dnsmasq, iptables, OpenSSH and the tools that build disks"
    return
  fi

  lacking=$(missing virsh genisoimage ssh curl)
  [[ -n $lacking ]] || return 0
  { [[ $EUID == 0 ]] && have apt-get; } ||
    fail "These programs are missing: $lacking"$'\n'"Install them. On Debian and Ubuntu:" \
      "sudo apt-get install libvirt-clients genisoimage openssh-client curl"
  package_source=clients
  will_install "the packages libvirt-clients, genisoimage, openssh-client and curl"
}

install_packages() {
  [[ -n $package_source ]] || return 0
  say "Installing packages"
  if [[ $package_source == lab ]]; then
    labs/libvirt-lab install
  else
    apt-get -q update
    DEBIAN_FRONTEND=noninteractive apt-get -q install -y --no-install-recommends \
      libvirt-clients genisoimage openssh-client curl
  fi
  is_private || check_libvirt
}

start_libvirt() {
  is_private || return 0
  say "Using a private libvirt in $lab_folder. Its machines are emulated and have no route out."
  own_work_folder
  labs/libvirt-lab start "$lab_folder"
}
