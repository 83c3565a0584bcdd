import { type BackendName, backends } from "./backends";
import type { NetworkSettings } from "./network";
import type { NodeGroupSettings } from "./node-group";
import type { PortSettings } from "./ports";

/** The settings of a cluster that a feature's rules hold the feature's own settings against. */
export interface ClusterSettings extends PortSettings {
  backend: BackendName;
  clusterName: string;
  image?: unknown;
  network: NetworkSettings;
  nodeGroups: Record<string, NodeGroupSettings>;
  bastion?: object;
  ingress?: object;
}

/** Whether the settings describe an ingress tier and no cluster. */
export function standsAlone({ backend, ingress, nodeGroups, api }: ClusterSettings): boolean {
  return (
    backends[backend].hasIngressTier &&
    ingress !== undefined &&
    Object.keys(nodeGroups).length === 0 &&
    !api.members
  );
}
