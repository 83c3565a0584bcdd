// Whether a domain runs, and the ways to stop one.
import { setTimeout as sleep } from "node:timers/promises";
import type { DomainDefinition } from "./domain-definition";
import type { Virsh } from "./virsh";

/** A network that stops drops its ports, and gets none back when it starts again. */
export async function isUnplugged(virsh: Virsh, live: DomainDefinition, macs: string[]): Promise<boolean> {
  for (const { mac, source: { network, portid } = {} } of live.devices.interface ?? []) {
    if (!network || !portid || !macs.includes(mac.address)) continue;
    if (!(await virsh.isActive("network", network))) return true;
    if (!(await virsh.lines("net-port-list", network, "--uuid")).includes(portid)) return true;
  }
  return false;
}

export async function shutDown(virsh: Virsh, name: string, seconds: number): Promise<void> {
  const deadline = Date.now() + seconds * 1000;
  for (let second = 0; await virsh.isActive("domain", name); second++) {
    if (Date.now() >= deadline) {
      console.log(`${name} did not shut down within ${seconds} s, and is switched off.`);
      return switchOff(virsh, name);
    }
    // A guest that is still booting misses the request, and one that has just ended fails it.
    if (second % 15 === 0) await virsh.run("shutdown", name).catch(() => undefined);
    await sleep(1000);
  }
}

export async function switchOff(virsh: Virsh, name: string): Promise<void> {
  await virsh.run("destroy", name).catch(async (error: unknown) => {
    if (await virsh.isActive("domain", name)) throw error;
  });
}

/** Stops the domain, after `shutdownSeconds` by force, and deletes its definition. Its disks stay. */
export async function removeDomain(virsh: Virsh, name: string, shutdownSeconds: number): Promise<void> {
  await (shutdownSeconds > 0 ? shutDown(virsh, name, shutdownSeconds) : switchOff(virsh, name));
  // One that was undefined while it ran has gone with its process.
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
