// What a drain evicts, what it refuses to, and which volumes it waits for.
import type { InstallSettings } from "../settings/install";
import type { Unwrap } from "@pulumi/pulumi";

export type DrainSettings = Pick<
  Unwrap<InstallSettings>,
  "drainSeconds" | "discardEmptyDirs" | "discardUnmanagedPods" | "forceLeave"
>;

/** These types hold the parts of Kubernetes' objects that a drain reads. */
export interface Pod {
  metadata: {
    namespace: string;
    name: string;
    uid: string;
    deletionTimestamp?: string;
    annotations?: Record<string, string>;
    ownerReferences?: { kind: string; controller?: boolean }[];
  };
  spec: {
    volumes?: {
      name: string;
      emptyDir?: object;
      ephemeral?: object;
      persistentVolumeClaim?: { claimName: string };
    }[];
  };
  status: { phase?: string };
}

export interface VolumeClaim {
  metadata: { namespace: string; name: string };
  spec: { volumeName?: string };
}

export interface VolumeAttachment {
  metadata: { name: string };
  spec: { nodeName: string; source: { persistentVolumeName?: string } };
}

export const titleOf = ({ metadata }: Pod | VolumeClaim) => `${metadata.namespace}/${metadata.name}`;

const controllerOf = ({ metadata }: Pod) => metadata.ownerReferences?.find(({ controller }) => controller);

/** A static pod or a DaemonSet's has no other node to go to. */
export function belongsToNode(pod: Pod): boolean {
  const isStatic = pod.metadata.annotations?.["kubernetes.io/config.mirror"] !== undefined;
  return isStatic || controllerOf(pod)?.kind === "DaemonSet";
}

export const isEnding = ({ metadata }: Pod) => metadata.deletionTimestamp !== undefined;

const hasEnded = ({ status }: Pod) => status.phase === "Succeeded" || status.phase === "Failed";

/** What evicting the pods would lose, unless the settings give it up. */
export function lossesOf(pods: Pod[], { discardEmptyDirs, discardUnmanagedPods }: DrainSettings): string[] {
  const running = pods.filter((pod) => !isEnding(pod) && !hasEnded(pod));
  const withData = running.filter(({ spec }) => spec.volumes?.some(({ emptyDir }) => emptyDir));
  const unmanaged = running.filter((pod) => !controllerOf(pod));
  return [
    ...(discardEmptyDirs ? [] : withData).map(
      (pod) => `${titleOf(pod)} would lose its emptyDir volumes (install.discardEmptyDirs: true allows that)`,
    ),
    ...(discardUnmanagedPods ? [] : unmanaged).map(
      (pod) =>
        `${titleOf(pod)} has no controller to start it elsewhere (install.discardUnmanagedPods: true allows that)`,
    ),
  ];
}

export function claimsOf({ metadata: { namespace, name }, spec }: Pod): string[] {
  return (spec.volumes ?? []).flatMap((volume) => {
    const claim = volume.ephemeral ? `${name}-${volume.name}` : volume.persistentVolumeClaim?.claimName;
    return claim ? `${namespace}/${claim}` : [];
  });
}

export interface NodeVolumes {
  attachments: VolumeAttachment[];
  /** From the Node's status, which also has the volumes that no CSI driver attaches, such as iSCSI's. */
  attached: string[];
  claims: VolumeClaim[];
}

/**
 * The volumes that must still be detached from a node. Volumes of the `staying` pods are left out, as they never
 * detach.
 */
export function volumesToDetach({ attachments, attached, claims }: NodeVolumes, staying: Pod[]): string[] {
  const claimsInUse = new Set(staying.flatMap(claimsOf));
  const inUse = claims.filter((claim) => claimsInUse.has(titleOf(claim))).map(({ spec }) => spec.volumeName);
  const ofDrivers = attachments.map(
    ({ metadata, spec }) => spec.source.persistentVolumeName ?? metadata.name,
  );
  // The Node's status does not say which claim a volume serves. So volumes without a CSI driver are waited for only
  // if no pod that stays could be using one.
  const mayStay = inUse.some((volume) => volume !== undefined && !ofDrivers.includes(volume));
  const others = mayStay ? [] : attached.filter((name) => !name.startsWith("kubernetes.io/csi/"));
  return [...ofDrivers.filter((volume) => !inUse.includes(volume)), ...others];
}
