import type { Input } from "@pulumi/pulumi";
import type { NumberedMachinesArgs } from "../model/node-group-args";

/** What a cluster needs only on libvirt. No change here replaces a machine, except for the balancers' generations. */
export interface LibvirtArgs {
  /**
   * The URI of the libvirt daemon. The URI may change only to another way to the same host. The default is
   * `LIBVIRT_DEFAULT_URI`, or else `qemu:///system`.
   */
  uri?: Input<string>;
  /**
   * `virsh` runs that program, and `provider` uses the resources of `@pulumi/libvirt`. The driver can't change
   * later. The default is `virsh`.
   */
  driver?: "virsh" | "provider";
  /** Tells the `provider` driver that the host has no KVM. A change restarts every machine. The default is false. */
  emulate?: Input<boolean>;
  /**
   * A prefix for every name on the libvirt host, which is no part of the machines' host names. The prefix can't
   * change later. By default there is none.
   */
  prefix?: string;
  /**
   * The name of an existing, running storage pool of type `dir`, `fs` or `netfs`. The pool can't change later. By
   * default the stack makes one.
   */
  pool?: Input<string>;
  /**
   * The folder in which the stack's own pool gets its folder. This can't change later. The default is
   * `/var/lib/libvirt/images`.
   */
  poolFolder?: Input<string>;
  /**
   * The SHA-256 or SHA-512 sum of the cluster's `image`. By default Debian's image is checked against Debian's own
   * list, and any other image is not checked.
   */
  imageChecksum?: string;
  /**
   * With `nat` only the host reaches the machines. With `route` and `bridge` the ranges that the settings name reach
   * them too. The mode can't change later. The default is `nat`.
   */
  mode?: "nat" | "route" | "bridge";
  /**
   * The name of an existing NAT or routed network, whose range is `network.cidr`. The network can't change later. By
   * default the stack makes one.
   */
  network?: Input<string>;
  /** The name of the host's bridge, which `bridge` mode requires. The bridge can't change later. */
  bridge?: Input<string>;
  /** The machines' gateway, which can't change later. The default is the first address of `network.cidr`. */
  gateway?: string;
  /** The machines' DNS domain, which can't change later. The default is `<clusterName>.internal`. */
  domain?: Input<string>;
  /**
   * The address of the API and the ingress. The balancers take the next two addresses. The address can't change
   * later. The default is the second address of `network.cidr`.
   */
  virtualAddress?: string;
  /** The number of balancers, 1 or 2. The list `[2]` keeps only the second. The default is 1. */
  balancers?: number | number[];
  /** The machines that the balancers run on. By default they are small, and boot from the cluster's `image`. */
  balancer?: LibvirtBalancerArgs;
  /**
   * The processor that the machines see. A change restarts every machine. The default is `auto`, which means the
   * host's processor under KVM, and otherwise Nehalem.
   */
  cpuMode?: Input<"auto" | "host-passthrough" | "host-model">;
  /**
   * Whether each machine has a VNC display, on the host's loopback address and with no password. A change restarts
   * every machine. The default is false.
   */
  vnc?: Input<boolean>;
  /** Whether the machines start when the host starts. A change is made in place. The default is true. */
  autostart?: Input<boolean>;
}

/** The machines that run HAProxy on libvirt. */
export interface LibvirtBalancerArgs extends NumberedMachinesArgs {
  /** The number of processors. A change restarts the balancers, one at a time. The default is 1. */
  cpus?: Input<number>;
  /** The size of the memory. A change restarts the balancers, one at a time. The default is 512. */
  memoryMiB?: Input<number>;
  /** The boot disk's size, which grows in place. The default is 10. */
  diskGiB?: Input<number>;
  /**
   * The SHA-256 or SHA-512 sum of the balancers' own `image`. A change replaces no machine. By default the image is
   * not checked.
   */
  imageChecksum?: string;
}
