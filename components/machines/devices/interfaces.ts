// How a node sets up its further interfaces. Each gets its address without DHCP, which would bring a second default
// route and other resolvers. udev does the work, because it is there whichever program manages the first interface.
import { shellWord } from "../../model/shell";
import { ATTACH_SECONDS } from "./mounts";

export interface FurtherInterface {
  /** The network's name in `networks`. */
  network: string;
  mac: string;
  /** The address with its prefix length. */
  address: string;
  mtu: number;
}

const SCRIPT = "/etc/kube-foundation-interface";
const UDEV_RULES = "/etc/udev/rules.d/99-kube-foundation.rules";
const NETWORKD_FILE = "/etc/systemd/network/00-kube-foundation.network";

const CONFIGURE = String.raw`PATH=/usr/sbin:/usr/bin:/sbin:/bin
device=$(ip -brief link | awk -v mac="$1" '$3 == mac { sub(/@.*/, "", $1); print $1; exit }')
[ "$device" ] || exit
nmcli device set "$device" managed no 2>/dev/null
ip route flush dev "$device" proto dhcp
sysctl -qew "net/ipv6/conf/$device/accept_ra=0"
ip link set "$device" mtu "$3" up && ip address replace "$2" dev "$device"
`;

const commandFor = ({ mac, address, mtu }: FurtherInterface) => `/bin/sh ${SCRIPT} ${mac} ${address} ${mtu}`;

const udevRule = (each: FurtherInterface) =>
  `SUBSYSTEM=="net", ACTION!="remove", ATTR{address}=="${each.mac}", ENV{NM_UNMANAGED}="1", RUN+="${commandFor(each)}"\n`;

/** Sets up just these interfaces, now and at every boot. NetworkManager and systemd-networkd leave them alone. */
export function configureInterfaces(interfaces: FurtherInterface[]): string {
  if (interfaces.length === 0) return `rm -f ${SCRIPT} ${UDEV_RULES} ${NETWORKD_FILE}`;
  const files = {
    [SCRIPT]: CONFIGURE,
    [UDEV_RULES]: interfaces.map(udevRule).join(""),
    [NETWORKD_FILE]: `[Match]\nMACAddress=${interfaces.map(({ mac }) => mac).join(" ")}\n[Link]\nUnmanaged=yes\n`,
  };
  return [
    ...Object.entries(files).map(
      ([path, text]) => `printf %s ${shellWord(text)} | install -D -m 644 /dev/stdin ${path}`,
    ),
    "udevadm control --reload 2>/dev/null || true",
    // Early in a boot this fails, as D-Bus has yet to start.
    "! systemctl --quiet is-active systemd-networkd || networkctl reload 2>/dev/null || true",
    ...interfaces.map(
      (each) =>
        `within ${ATTACH_SECONDS} ${commandFor(each)} || fail ${shellWord(`The interface for ${each.network} has not appeared.`)}`,
    ),
  ].join("\n");
}
