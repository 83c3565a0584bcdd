import type { Input } from "@pulumi/pulumi";

/** Kubernetes, as the stack installs it with kubeadm. No change here replaces a machine. */
export interface InstallArgs {
  /**
   * The version of Kubernetes, from 1.31.0 on. A higher version upgrades the cluster, by one minor version at most.
   * A lower version is refused.
   */
  version: Input<string>;
  /**
   * The Services' address range, which can't change later. The pods' range is `network.podCidr`. The default is
   * `10.96.0.0/12`.
   */
  serviceCidr?: Input<string>;
  /**
   * Where nodes get kubeadm, the kubelet and kubectl. A change applies to later joins and upgrades. The default is
   * Kubernetes' own repository.
   */
  repository?: Input<KubernetesRepositoryArgs>;
  /**
   * The registry that the control plane's images come from. Make a change in the cluster first, and then here. The
   * default is `registry.k8s.io`.
   */
  imageRegistry?: Input<string>;
  /**
   * `bridge` is a built-in pod network for development, which can't be exchanged later. With `manifests`, one of
   * the manifests is the CNI. With `later` you install the CNI yourself, so `up` does not wait for the nodes to be
   * Ready. The default is `bridge`.
   */
  podNetwork?: "bridge" | "manifests" | "later";
  /**
   * Manifests as URLs or YAML. The list is a secret. Each is applied in order when it is new, and removing one deletes
   * nothing from the cluster. By default there are none.
   */
  manifests?: Input<string>[];
  /**
   * The text of a kubeadm configuration file, which is merged with the stack's. Make a change to what the cluster
   * stores in the cluster first, and then here. By default there is none.
   */
  kubeadm?: Input<string>;
  /**
   * How long a node may take to shed its pods and volumes before it is removed, restarted or upgraded. After that time
   * `up` stops, and the node stays. The default is 300.
   */
  drainSeconds?: Input<number>;
  /** Whether a drain may evict pods that have `emptyDir` volumes, whose data is then lost. The default is false. */
  discardEmptyDirs?: Input<boolean>;
  /** Whether a drain may evict pods that have no controller, which nothing starts again. The default is false. */
  discardUnmanagedPods?: Input<boolean>;
  /**
   * Nodes that go down with whatever is on them if their drain fails, by their names in Kubernetes, such as
   * `prod-workers-2`. An entry removes no node by itself, and never overrides etcd's quorum. By default there are none.
   */
  forceLeave?: Input<Input<string>[]>;
  /** The snapshots of etcd that each control plane takes by itself. By default it keeps 8, and takes one every 6 hours. */
  backups?: Input<BackupsArgs>;
  /** How long each step other than a drain may take, such as a join. The default is 900. */
  timeoutSeconds?: Input<number>;
}

/** The snapshots of etcd on each control plane. No change here restarts anything. */
export interface BackupsArgs {
  /** The hours between two snapshots, up to 168. The default is 6. */
  everyHours?: Input<number>;
  /**
   * How many snapshots each control plane keeps. The next snapshot deletes those beyond a lowered number. With 0 no
   * snapshot is taken, and those that exist stay. The default is 8.
   */
  keep?: Input<number>;
}

/** A flat apt repository with kubeadm, kubelet and kubectl. */
export interface KubernetesRepositoryArgs {
  /** The repository's URL. A part such as `/v1.34/` follows `version`. */
  url: Input<string>;
  /**
   * The armoured PGP public key that signs the repository. The default is the repository's `Release.key`, which is
   * trusted only over HTTPS.
   */
  key?: Input<string>;
}
