import type { MachineLabels } from "../plan/cluster";

/**
 * What render/xml.ts writes into the metadata of domains and networks. The attribute `mark` holds the stack's owner
 * id.
 */
export interface OwnerMetadata {
  uuid: string;
  metadata?: {
    "kf:owner"?: Partial<MachineLabels> & { mark: string; cpuMode?: string; generation?: string };
  };
}

export function isOurs(definition: OwnerMetadata, ownerId: string): boolean {
  return definition.metadata?.["kf:owner"]?.mark === ownerId;
}

/**
 * Throws if the object exists without the stack's owner id. One with the id is the stack's, even if the state lacks
 * it.
 */
export function requireOurs(what: string, definition: OwnerMetadata | undefined, ownerId: string): void {
  if (!definition || isOurs(definition, ownerId)) return;
  throw new Error(
    `${what} is already there, and this stack did not make it, so it was left alone. Remove or rename it, ` +
      "or run `pulumi destroy` and give this stack other names with libvirt.prefix.",
  );
}
