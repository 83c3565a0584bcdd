import type { BackendName } from "./backends";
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
}
