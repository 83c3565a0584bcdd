// Faults of a disk that `pulumi up` must not hide by making a new one. Each message says how to recover.
import { basename } from "node:path/posix";
import { type DomainDefinition, uses } from "./domain-definition";
import type { HostView, ObservedVolume } from "./host-view";

interface Disk {
  name: string;
  domain: string;
  /** Only a boot disk has a generation. */
  generation?: string;
}

/**
 * The fault of a volume that is missing from its pool while its domain still uses it. An unused volume counts as
 * deleted.
 */
export function lostVolume({ name, domain, generation }: Disk, user: DomainDefinition | undefined) {
  if (!uses(user, name)) return undefined;
  const giveUp = generation
    ? "raise the machine's entry in nodeGenerations"
    : `shut the machine down and run \`virsh undefine ${domain}\`, after which \`pulumi up\` makes an empty disk`;
  return (
    `The disk ${name} is not in its pool, but ${domain} still uses it. Put the file back. If the machine runs, ` +
    `copy the data out before it stops. To give the data up, ${giveUp}`
  );
}

export function lostImage({ domain }: Disk, image: string): string {
  return (
    `The boot disk of ${domain} stands on ${image}, which is gone, and no other image may take its place. The ` +
    "machine will not start again. Put that file back, or raise the machine's entry in nodeGenerations"
  );
}

/**
 * The fault of a disk that has an external snapshot's overlay on top, when no domain uses either file any more. The
 * overlay may hold the newest data.
 */
export async function orphanedOverlay(
  host: HostView,
  pool: string,
  { path, neighbours }: ObservedVolume,
  user: DomainDefinition | undefined,
): Promise<string | undefined> {
  const name = basename(path);
  if (uses(user, name)) return undefined;
  // libvirt names an overlay like its disk, with the snapshot's name as the extension.
  const namesakes = [...neighbours].filter((other) => other.startsWith(name.replace(/qcow2$/, "")));
  for (const other of namesakes) {
    const overlay = await host.volume({ pool, name: other });
    if (typeof overlay !== "object" || overlay.basePath !== path) continue;
    return (
      `${overlay.path} may hold newer data than the disk ${name}, as after an external snapshot. On the host, ` +
      "merge it with `qemu-img commit` unless that is done, and then delete it"
    );
  }
  return undefined;
}
