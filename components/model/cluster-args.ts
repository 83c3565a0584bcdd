/** The Kubernetes distribution or installer that the cluster is built for. */
export type DistributionName =
  "kubeadm" | "kubeone" | "kubespray" | "k0s" | "k3s" | "rke2" | "talos" | "openshift" | "constellation";

/** What holds for a whole cluster, on every backend. */
export interface ClusterArgs {
  /** The prefix of every name, as in `<clusterName>-<group>-<number>`. The name can't change later. */
  clusterName: string;
  /**
   * The distribution, which decides the balancer's ports and health check, some firewall rules, and the format of
   * the first-boot data. The distribution can't change later. The default is `kubeadm`.
   */
  distribution?: DistributionName;
  /**
   * Up to 200 ranges that may reach the API from outside, and SSH unless `sshAllowedCidrs` is set. A change is made in place. By default nobody
   * outside may.
   */
  allowedCidrs?: string[];
  /**
   * Up to 200 ranges that may reach SSH, in the place of `allowedCidrs`. A change is made in place. The default is
   * `allowedCidrs`.
   */
  sshAllowedCidrs?: string[];
  /**
   * The data disks that an `up` may delete, as `<group>.<disk>` or `<group>-<number>.<disk>`. `protect` leaves these
   * disks out, and `destroy` needs no entry. The disk name `boot` lets control planes be wiped even if that loses
   * etcd's data. An entry deletes nothing by itself. By default there are none.
   */
  discardDisks?: string[];
}
