# The part of openstack-lab that carries packets: the switch, and what is plugged into it.
# shellcheck shell=bash disable=SC2154 # openstack-lab sets the variables.

vsctl() { "${inside[@]}" ovs-vsctl --timeout=120 --retry "$@"; }

# ovsdb NAME SOCKET SCHEMA: an empty database, on the socket where its clients look by default.
ovsdb() {
  "${inside[@]}" ovsdb-tool create "$dir/data/$1.db" "$prefix/$3.ovsschema"
  spawn "$1" ovsdb-server --remote="punix:$dir/run/$2.sock" "$dir/data/$1.db"
}

# One OVN chassis. Its switch runs in user space, so the kernel needs only tun, veth and packet sockets.
start_switch() {
  local libraries=$prefix/trixie/usr/lib/x86_64-linux-gnu
  # The kernel here also hears what guests send to the switch, and must not answer.
  "${inside[@]}" sysctl -qw net.ipv4.conf.all.arp_ignore=1 net.ipv6.conf.default.disable_ipv6=1 net.ipv4.ip_forward=0
  ovsdb ovsdb db trixie/usr/share/openvswitch/vswitch
  ovsdb ovn-nb ovnnb_db usr/share/ovn/ovn-nb
  ovsdb ovn-sb ovnsb_db usr/share/ovn/ovn-sb
  vsctl --no-wait init -- set open . external_ids:{system-id=lab,hostname=lab,ovn-remote="unix:$dir/run/ovnsb_db.sock"} \
    external_ids:ovn-{encap-type=geneve,encap-ip=127.0.0.1,bridge-datapath-type=netdev} \
    external_ids:ovn-{bridge-mappings=public:br-ex,cms-options=enable-chassis-as-gw}
  spawn ovs-vswitchd "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" \
    "$prefix/trixie/usr/lib/openvswitch-switch/ovs-vswitchd" --disable-system --pidfile
  spawn ovn-northd ovn-northd
  spawn ovn-controller ovn-controller --pidfile
  vsctl add-br br-ex -- set bridge br-ex datapath_type=netdev

  # The lab's own namespace is the gateway of `public`, forwards nothing, and calls from the office's address.
  ip -n "$netns" -batch - <<END
link set br-ex up
address add 203.0.113.1/24 dev br-ex noprefixroute
address add 198.51.100.1/32 dev br-ex
route add 203.0.113.0/24 dev br-ex src 198.51.100.1
END
  plug_namespace outside br-ex 203.0.113.2/24
}

# plug_namespace NAME BRIDGE ADDRESS: a machine that is no server, for `in`.
plug_namespace() {
  local own=$netns-00000000-$1
  ip netns add "$own"
  ip -n "$netns" link add "$1" up type veth peer eth0 netns "$own"
  ip -n "$own" -batch - <<<$'link set lo up\nlink set eth0 up\naddress add '"$3 dev eth0"
  # The userspace datapath would pass on checksums that the sender left unfinished.
  ip netns exec "$own" ethtool -K eth0 tx off >/dev/null
  vsctl add-port "$2" "$1"
}

# The namespace stands where OVN's metadata agent would. It moves if another network has it.
do_metadata() {
  local own=$netns-00000000-metadata port mac
  read -r port mac < <(seed metadata_port "$1")
  [[ -e /run/netns/$own ]] || plug_namespace metadata br-int 169.254.169.254/32
  ip -n "$own" -batch - <<<"link set eth0 address $mac"$'\nroute replace default dev eth0\nneighbour flush all'
  vsctl set interface metadata external_ids:iface-id="$port"
}

plug_octavia() {
  local port mac=fa:16:3e:00:00:02
  port=$(seed manager $mac)
  vsctl add-port br-int o-hm0 -- set interface o-hm0 type=internal mac="\"$mac\"" mtu_request=1442 \
    external_ids:iface-id="$port"
  ip -n "$netns" -batch - <<<$'link set o-hm0 up\naddress add 192.0.2.2/24 dev o-hm0'
}

# The libvirt lab's daemons, but in this namespace, so that the switch can open the guests' taps.
do_qemu() {
  local hypervisor=$dir/data/libvirt
  [[ ! -e $hypervisor ]] || die "the cloud has that host already"
  mkdir -p "$hypervisor" "$dir/data/nova/instances"
  spawn libvirt ip netns exec "$netns" unshare --pid --fork --mount "$files/../libvirt-lab" serve "$hypervisor"
  sed "s|@DIR@|$dir|g" "$files/packets/nova-qemu.conf" >"$dir/etc/nova-qemu.conf"
  for _ in {1..300}; do [[ -S $hypervisor/host/run/libvirt/libvirt-sock ]] || sleep 0.2; done
  spawn qemu-host1 "${launch[@]}" nova-compute --config-file "$dir/etc/nova-qemu.conf"
  seed computes "${hosts[@]}" qemu-host1
  manage nova-manage cell_v2 discover_hosts
  seed zones qemu-host1
}

do_image() { seed image "$1" "$(realpath "$2")"; }

do_in() {
  local found=("/run/netns/$netns"-????????-"$1")
  [[ ${#found[@]} == 1 && -e ${found[0]} ]] || die "no single namespace is named $1"
  exec ip netns exec "${found[0]##*/}" "${@:2}"
}
