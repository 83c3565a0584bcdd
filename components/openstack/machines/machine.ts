import type * as openstack from "@pulumi/openstack";
import type * as pulumi from "@pulumi/pulumi";
import type { SshHost } from "../../model/ssh";

/** A machine on OpenStack, with the resources that it consists of. */
export interface OpenStackMachine {
  /** The machine's number in its group. */
  number: number;
  /** The server's name, which is also its host name. */
  name: pulumi.Output<string>;
  /** The machine's address in the nodes' subnet. */
  address: pulumi.Output<string>;
  /** The Neutron port, which holds the address and outlives the server. */
  port: openstack.networking.Port;
  /** The Nova server. */
  server: openstack.compute.Instance;
  /** The server group. Absent without anti-affinity. */
  serverGroup?: openstack.compute.ServerGroup;
  /** The volumes of the data disks, by the disks' names. */
  volumes: Record<string, openstack.blockstorage.Volume>;
  /** The resources that attach the data disks to the server. */
  attachments: openstack.compute.VolumeAttach[];
  /** The resources that attach the machine to its group's `networks`. */
  interfaces: openstack.compute.InterfaceAttach[];
  /** How SSH reaches the machine. Absent if the distribution has no SSH. */
  ssh?: { host: pulumi.Output<SshHost> };
  /** A resource that is done once the machine has booted. Absent if the stack does not wait for the machine. */
  ready?: pulumi.Resource;
}
