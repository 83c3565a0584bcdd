import type * as pulumi from "@pulumi/pulumi";
import type { SshHost } from "../model/ssh";

/** What it takes to act on a machine over SSH. */
export interface MachineAccess {
  /** The machine's name, address and host key. */
  host: pulumi.Output<SshHost>;
  /** The stack's private key, followed by any earlier key that the machine may still need. It is a secret. */
  privateKey: pulumi.Output<string>;
  /** A value that changes whenever the machine is rebuilt or restarted. */
  incarnation: pulumi.Input<string>;
  /** How long the stack waits for the machine. */
  timeoutSeconds: pulumi.Input<number>;
}

/** A machine on a libvirt host, with the resources that it consists of. */
export interface Machine {
  /** The machine's host name. */
  name: string;
  /** The machine's address in the cluster's network. */
  address: string;
  /** The inputs for a resource that acts on the machine over SSH. */
  access: MachineAccess;
  /** A resource that is done once the machine answers on SSH and cloud-init has finished. */
  booted: pulumi.Resource;
  /** The resource of the libvirt domain. */
  domain: pulumi.Resource;
  /** The resource of the boot disk. */
  bootDisk: pulumi.Resource;
  /** The resource of the disk that holds the data for cloud-init. */
  seed: pulumi.Resource;
  /** The resources of the data disks, by the disks' names. */
  dataDisks: Record<string, pulumi.Resource>;
}
