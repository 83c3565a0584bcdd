import type * as pulumi from "@pulumi/pulumi";
import type { RolloutMachine } from "../machines/rollout/survey";
import type { MaxUnavailable } from "../model/node-group";
import type { Labels } from "../model/node-labels";
import type { SshHost } from "../model/ssh";

/** A machine that a backend hands over. */
export interface KubeadmNode {
  /** `<group>-<number>`. */
  key: string;
  isControlPlane: boolean;
  /** How many nodes of the group may be down at once. */
  maxUnavailable: MaxUnavailable;
  generation: pulumi.Input<string>;
  labels: pulumi.Input<Labels>;
  taints: string[];
  /** The machine's id for the backend's cloud controller. The node gets it only if the cluster has `cloudProvider`. */
  providerId?: () => pulumi.Output<string>;
  host: pulumi.Output<SshHost>;
  /** The id of the resource whose replacement wipes the machine. */
  machineId: pulumi.Input<string>;
  /** Changes whenever the machine may have been rebuilt or restarted. */
  incarnation: pulumi.Input<string>;
  /** The resources that must exist before the stack can log in to the machine. */
  after: pulumi.Resource[];
}

export interface AddedNode extends KubeadmNode {
  machine: RolloutMachine;
  join: pulumi.Resource;
}
