// After an external snapshot a machine writes to a new file, and the stack's volume holds only the data from before.
import { shellWord } from "../../model/shell";
import { type DomainDefinition, type OwnDevices, ownVolumeOf } from "./domain-definition";

/** Why the domain and its disks must not change, if any of those has moved to another file. */
export function snapshotRefusal({ name, devices }: DomainDefinition, own: OwnDevices): string | undefined {
  const moved = (devices.disk ?? []).flatMap((disk) => {
    const volume = ownVolumeOf(disk, own);
    return volume && volume !== disk.source?.file ? [{ target: disk.target.dev, volume }] : [];
  });
  if (moved.length === 0) return undefined;
  return [
    `${name} writes to other files than the stack's disks, as after an external snapshot, and would lose what ` +
      "those files hold. Merge each into its own disk while the machine runs, and try again:",
    // Without --base, libvirt would merge into the base image, which other machines share.
    ...moved.map(
      ({ target, volume }) =>
        `  virsh blockcommit ${name} ${target} --base ${shellWord(volume)} --active --pivot --delete`,
    ),
  ].join("\n");
}

export function requireNoSnapshot(domain: DomainDefinition, own: OwnDevices): void {
  const reason = snapshotRefusal(domain, own);
  if (reason) throw new Error(reason);
}
