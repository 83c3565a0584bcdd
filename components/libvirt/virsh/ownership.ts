import type { MachineLabels } from "../plan/cluster";

/** What `render/libvirt-xml.ts` writes into the metadata of domains and networks. */
export interface OwnerMetadata {
  uuid: string;
  metadata?: {
    "kf:owner"?: Partial<MachineLabels> & { mark: string; cpuMode?: string; generation?: string };
  };
}

export function isOurs(definition: OwnerMetadata, ownerId: string): boolean {
  return definition.metadata?.["kf:owner"]?.mark === ownerId;
}

/** What bears the mark is this stack's, even if an interrupted run left it out of the state. */
export function requireOurs(what: string, definition: OwnerMetadata | undefined, ownerId: string): void {
  if (!definition || isOurs(definition, ownerId)) return;
  throw new Error(
    `${what} is already there, and this stack did not make it, so it was left alone. Remove or rename it, ` +
      "or run `pulumi destroy` and give this stack other names with libvirt.prefix.",
  );
}
