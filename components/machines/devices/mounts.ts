// How a node mounts its data disks.
import { shellWord } from "../../model/shell";

export interface Mount {
  /** The disk's name in `dataDisks`. */
  disk: string;
  /** What the hypervisor tells the guest about the disk. Unlike a device's name, it does not depend on any order. */
  serial: string;
  path: string;
  sizeGiB: number;
}

/** A cloud attaches a disk only once its server runs. */
export const ATTACH_SECONDS = 300;

/** Marks the stack's own lines in /etc/fstab. `mount` passes over options that start with `x-`. */
const MARK = "x-kube-foundation=";

/** A missing disk must not keep the machine from booting, but services still wait for a disk that is there. */
const OPTIONS = "defaults,nofail,x-systemd.before=local-fs.target,x-systemd.device-timeout=30";

// virtio shows only the first 20 characters of a serial.
const FUNCTIONS = String.raw`device_of() {
  local link
  for link in /dev/disk/by-id/{virtio-,scsi-0QEMU_QEMU_HARDDISK_}{"$1","$(cut -c1-20 <<<"$1")"}; do
    [[ ! -b $link ]] || { echo "$link"; return; }
  done
  return 1
}
unmount_others() {
  local serial path
  awk 'sub(/.*${MARK}/, "", $4) { print $4, $2 }' /etc/fstab | tac | while read -r serial path; do
    ! grep -qxF "$serial $path" <<<"$1" || continue
    ! mountpoint -q "$path" || umount "$path" || fail "$path can't be unmounted. Stop what uses it."
    sed -i "/${MARK}$serial /d" /etc/fstab
  done
}
format_if_blank() {
  local status=0 place
  blkid -p "$device" >/dev/null || status=$?
  ((status == 2)) || return 0
  cmp -s -n 1048576 "$device" /dev/zero ||
    fail "The disk $disk has no file system, but is not blank. If nothing on it is needed, run: mkfs.ext4 $device"
  mkfs.ext4 -q "$device"
  place=$(mktemp -d)
  mount "$device" "$place"
  cp -a "$path/." "$place"
  umount "$place"
  rmdir "$place"
}
mount_disk() {
  local disk=$1 serial=$2 path=$3 bytes=$(($4 << 30)) device type
  within ${ATTACH_SECONDS} device_of "$serial" >/dev/null || fail "No disk has the serial $serial, as $disk should."
  device=$(device_of "$serial")
  mkdir -p "$path"
  if ! findmnt --source "$device" --mountpoint "$(realpath "$path")" >/dev/null; then
    ! mountpoint -q "$path" || fail "Another disk is mounted at $path. Unmount it, or choose another path."
    ! findmnt --source "$device" >/dev/null || fail "The disk $disk is mounted elsewhere. Unmount it, or write that path."
    [[ $is_first_boot || -z $(ls -A "$path") ]] ||
      fail "$path has files, which the disk $disk would hide. Move them away, or rebuild the node."
    format_if_blank
    [[ $(blkid -p -o value -s USAGE "$device") == filesystem ]] ||
      fail "The disk $disk holds partitions or volumes, and no file system of its own. Remove its mount."
    mount "$device" "$path"
  fi
  type=$(blkid -p -o value -s TYPE "$device")
  findmnt --fstab --mountpoint "$path" >/dev/null ||
    echo "$device $path $type ${OPTIONS},${MARK}$serial 0 2" >>/etc/fstab
  within 60 has_size || return 0
  case $type in
    ext[34]) resize2fs "$device" &>/dev/null ;;
    xfs) xfs_growfs "$path" >/dev/null ;;
  esac || echo "The file system of the disk $disk could not be grown." >&2
}
has_size() { (($(blockdev --getsize64 "$device") >= bytes)); }`;

/** Mounts just these disks, now and at every boot. A blank disk first gets the files that the image has at its path. */
export function mountDisks(mounts: Mount[]): string {
  const outerFirst = mounts.toSorted((one, other) => (one.path < other.path ? -1 : 1));
  const wanted = outerFirst.map(({ serial, path }) => `${serial} ${path}`).join("\n");
  return [
    FUNCTIONS,
    "touch /etc/fstab",
    `unmount_others ${shellWord(wanted)}`,
    ...outerFirst.map(
      ({ disk, serial, path, sizeGiB }) =>
        `mount_disk ${[disk, serial, path].map(shellWord).join(" ")} ${sizeGiB}`,
    ),
  ].join("\n");
}
