// What `talosctl gen config` needs to know about the cluster. Talos' own secrets never enter the stack.
import { type CloudAccess, CLOUD_SECRET, cloudSecretOf } from "../../model/cloud-config";
import type { ClusterDescription, NodeDescription } from "../../model/cluster";
import { parseTaint } from "../../model/node-labels";
import { toYaml } from "../../model/yaml";
import { byRole, joiningNodesOf, kubeletLabelsOf } from "../installer";

/** The arguments of `talosctl gen config`. */
export interface TalosHandOff {
  /** The cluster's endpoint. */
  endpoint: string;
  /** The names for `--additional-sans`. */
  certSans: string[];
  /** The text for `--config-patch`, by node group. It names no node, so one configuration serves the whole group. */
  patches: Record<string, string>;
}

/** The patches for a Talos cluster. With `cloud`, those of the control planes hold a secret. */
export function renderTalos(cluster: ClusterDescription, cloud?: CloudAccess): TalosHandOff {
  const { cni = "flannel", podCidr } = cluster;
  const nodes = joiningNodesOf(cluster);
  const hasWorkers = byRole(nodes).workers.length > 0;

  function patchOf(node: NodeDescription): string {
    const isControlPlane = node.role === "control-plane";
    // A worker may give itself only some labels, and taints only when it registers.
    const nodeLabels = isControlPlane ? node.labels : Object.fromEntries(kubeletLabelsOf(node));
    const kubelet = node.taints && { extraConfig: { registerWithTaints: node.taints.map(parseTaint) } };
    return toYaml({
      machine: { nodeLabels, kubelet },
      cluster: {
        network: { podSubnets: podCidr && [podCidr], cni: cni === "flannel" ? undefined : { name: "none" } },
        externalCloudProvider: cloud && { enabled: true },
        ...(isControlPlane && {
          allowSchedulingOnControlPlanes: !hasWorkers,
          inlineManifests: cloud && [{ name: CLOUD_SECRET, contents: toYaml(cloudSecretOf(cloud)) }],
        }),
      },
    });
  }

  const oneOfEachGroup = new Map(nodes.map((node) => [node.group, node]));
  return {
    endpoint: cluster.internalApiEndpoint,
    certSans: cluster.certSans,
    patches: Object.fromEntries([...oneOfEachGroup].map(([group, node]) => [group, patchOf(node)])),
  };
}
