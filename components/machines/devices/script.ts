// The script that sets up a node's data disks and further interfaces. cloud-init runs it before the user's own commands,
// and the stack runs it over SSH after each change.
import { shellWord } from "../../model/shell";
import type { CloudConfig } from "../../model/user-data";
import { configureInterfaces, type FurtherInterface } from "./interfaces";
import { type Mount, mountDisks } from "./mounts";

export interface Devices {
  mounts: Mount[];
  interfaces: FurtherInterface[];
}

export const NO_DEVICES: Devices = { mounts: [], interfaces: [] };

export const hasDevices = ({ mounts, interfaces }: Devices) => mounts.length + interfaces.length > 0;

/** cloud-init runs `bootcmd` at every boot, with the settings of the first. This file keeps it from undoing a change. */
const SET_UP = "/etc/kube-foundation-devices";

const START = String.raw`set -euo pipefail
export PATH=$PATH:/usr/sbin:/sbin
fail() { echo "$1" >&2; exit 1; }
within() {
  local deadline=$((SECONDS + $1))
  shift
  until "$@"; do ((SECONDS < deadline)) || return; sleep 1; done
}`;

/** For `bash -c`, as root. */
export function renderDevices({ mounts, interfaces }: Devices, { isFirstBoot = false } = {}): string {
  return [
    START,
    `is_first_boot=${isFirstBoot ? "yes" : ""}`,
    mountDisks(mounts),
    configureInterfaces(interfaces),
    `touch ${SET_UP}`,
  ].join("\n");
}

export function devicesCloudConfig(devices = NO_DEVICES): CloudConfig {
  if (!hasDevices(devices)) return {};
  return {
    bootcmd: [
      `test -e ${SET_UP} || bash -c ${shellWord(renderDevices(devices, { isFirstBoot: true }))} || exit`,
    ],
  };
}
