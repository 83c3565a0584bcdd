// Whether a domain runs, and the ways to stop one.
import { poll } from "../../runtime/poll";
import type { DomainDefinition } from "./domain-definition";
import type { Virsh } from "./virsh";

/**
 * Whether a running domain has lost its link. A libvirt network drops its ports when it stops, and does not restore
 * them.
 */
export async function isUnplugged(virsh: Virsh, live: DomainDefinition, macs: string[]): Promise<boolean> {
  for (const { mac, source: { network, portid } = {} } of live.devices.interface ?? []) {
    if (!network || !portid || !macs.includes(mac.address)) continue;
    if (!(await virsh.isActive("network", network))) return true;
    if (!(await virsh.lines("net-port-list", network, "--uuid")).includes(portid)) return true;
  }
  return false;
}

export async function shutDown(virsh: Virsh, name: string, seconds: number): Promise<void> {
  const isRunning = await poll(() => virsh.isActive("domain", name), {
    until: (isActive) => !isActive,
    timeoutSeconds: seconds,
    intervalSeconds: 1,
    // The request is repeated, as a guest that is still booting misses it. It fails for a guest that has just ended.
    beforePause: (_, attempts) => attempts % 15 === 1 && virsh.run("shutdown", name).catch(() => undefined),
  });
  if (!isRunning) return;
  console.log(`${name} did not shut down within ${seconds} s, and is switched off.`);
  await switchOff(virsh, name);
}

export async function switchOff(virsh: Virsh, name: string): Promise<void> {
  await virsh.run("destroy", name).catch(async (error: unknown) => {
    if (await virsh.isActive("domain", name)) throw error;
  });
}

/** Stops the domain, after `shutdownSeconds` by force, and deletes its definition. Its disks stay. */
export async function removeDomain(virsh: Virsh, name: string, shutdownSeconds: number): Promise<void> {
  await (shutdownSeconds > 0 ? shutDown(virsh, name, shutdownSeconds) : switchOff(virsh, name));
  // A domain that was undefined while it ran disappears when it stops.
  if (!(await virsh.has("domain", name))) return;
  await virsh.run(
    "undefine",
    name,
    "--managed-save",
    "--snapshots-metadata",
    "--checkpoints-metadata",
    "--nvram",
  );
}
