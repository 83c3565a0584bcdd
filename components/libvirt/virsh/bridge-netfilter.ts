// Checks that the host passes bridged packets to iptables. If it does not, libvirt still accepts a filter, whose
// iptables rules then never see a packet.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { inScratchFolder, type Virsh, VirshError } from "./virsh";

const FOLDER = "/proc/sys/net/bridge";
const SETTING = "bridge-nf-call-iptables";

/** libvirt allows one pool on a folder. */
const withLock = pLimit(1);

/**
 * Reads the sysctl through a transient storage pool, which is the only way to read a host's file that works over
 * every URI.
 */
async function readSetting(virsh: Virsh): Promise<string> {
  // The name is the same for every stack, so that a pool that a killed run has left is in nobody's way.
  const pool = "kube-foundation-bridge-settings";
  if (!(await virsh.has("pool", pool))) await virsh.run("pool-create-as", pool, "dir", "--target", FOLDER);
  try {
    return await inScratchFolder(async (folder) => {
      await virsh.run("vol-download", SETTING, join(folder, SETTING), pool);
      return (await readFile(join(folder, SETTING), "utf8")).trim();
    });
  } finally {
    await virsh.run("pool-destroy", pool);
  }
}

/** Why the host does not hand its bridges' packets to iptables, if it does not. */
export async function bridgeNetfilterFault(virsh: Virsh): Promise<string | undefined> {
  // An unreachable daemon throws here, so that it is not reported as a missing setting.
  await virsh.run("uri");
  try {
    const value = await withLock(() => readSetting(virsh));
    return value === "1" ? undefined : `net.bridge.${SETTING} is ${value}`;
  } catch (error) {
    if (!(error instanceof VirshError)) throw error;
    return `${FOLDER} can't be read (${error.message})`;
  }
}

export async function requireBridgeNetfilter(virsh: Virsh): Promise<void> {
  const fault = await bridgeNetfilterFault(virsh);
  if (!fault) return;
  throw new Error(
    `The network filter can't close the machines on ${virsh.uri}, as ${fault}. On that host, run ` +
      `\`modprobe br_netfilter\` and \`sysctl net.bridge.${SETTING}=1\`, and put both in /etc/modules-load.d and ` +
      "/etc/sysctl.d. From then on the host's FORWARD rules apply to all of its bridges, so check that they admit " +
      "its other guests. Then run `pulumi up` again.",
  );
}
