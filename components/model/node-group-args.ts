import type { Input } from "@pulumi/pulumi";
import type { FirewallRuleArgs } from "./network-args";

/** What the nodes of a group are for. `infra` and `bootstrap` are OpenShift's roles of those names. */
export type Role = "control-plane" | "worker" | "infra" | "bootstrap";

/** Whether a group's machines run on different hosts: `hard` insists, `soft` prefers it, and `none` leaves it open. */
export type AntiAffinity = "soft" | "hard" | "none";

/** What every set of numbered machines takes: a node group, the ingress tier and libvirt's balancers. */
export interface NumberedMachinesArgs {
  /**
   * The image that the machines boot from. A change applies to machines made afterwards. The default is the
   * cluster's `image`.
   */
  image?: Input<string>;
  /**
   * Your own cloud-init or Ignition data, as text or as the path of a file. The machine gets it as it is written,
   * beside the stack's. A change applies to machines made afterwards. By default there is none.
   */
  userData?: Input<string>;
  /** A higher number replaces all of these machines. Each keeps its address and data disks. The default is 1. */
  generation?: number;
  /**
   * Generations for single machines, by number. Raising an entry replaces that machine, while lowering or removing
   * one replaces nothing. The default is 1 for each machine.
   */
  nodeGenerations?: Record<string, number>;
  /** How long the stack waits for a machine to boot or come back. A change replaces nothing. The default is 900. */
  readyTimeoutSeconds?: Input<number>;
}

/** What numbered machines take in a cloud: the nodes of a group, and the ingress tier. */
export interface OpenStackServersArgs {
  /** An OpenStack flavor's name or id, or a STACKIT machine type. A cloud requires it. A change resizes the machines, which restarts them. */
  flavor?: Input<string>;
  /**
   * Not on libvirt. Other flavors for single machines, by number, so that you can resize them one by one. By default
   * every machine has `flavor`.
   */
  nodeFlavors?: Input<Record<string, Input<string>>>;
  /**
   * Not on libvirt. The boot volume's type. A change applies to machines made afterwards. By default the cloud
   * chooses.
   */
  diskType?: Input<string>;
  /**
   * Not on libvirt. Availability zones, which are sorted by name and given to the machines in rotation. A change
   * applies to machines made afterwards. By default the cloud chooses.
   */
  zones?: Input<Input<string>[]>;
  /**
   * OpenStack only. Tags for the servers, their ports and their security group. A change is made in place. By
   * default there are none.
   */
  tags?: Input<Input<string>[]>;
  /**
   * Not on libvirt. The names or ids of further security groups, of which STACKIT takes only ids. On OpenStack, a
   * group that lets all traffic out also opens the metadata service to pods. A change is made in place. By default
   * there are none.
   */
  securityGroups?: Input<Input<string>[]>;
  /**
   * Not on libvirt. The fixed addresses of machines 1, 2 and so on, in the place of `firstAddress`. A machine's address
   * can't change later. By default the addresses are assigned.
   */
  addresses?: string[];
}

/** A group of numbered nodes that are alike, on any backend. */
export interface GroupArgs extends NumberedMachinesArgs, OpenStackServersArgs {
  /** What the nodes are for. The role can't change later. */
  role: Role;
  /** A count, or a list of node numbers: `3` means `[1, 2, 3]`, and changing that to `[1, 3]` removes node 2 alone. */
  nodes: number | number[];
  /**
   * The name that the group had when its machines were built. The machines, disks, addresses and host names all
   * stay, so this setting has to stay too. Setting it replaces nothing. By default the group has had no other name.
   */
  renamedFrom?: string;
  /**
   * The boot disk's size. On OpenStack a size makes the nodes boot from a volume, a change applies to nodes made
   * afterwards, and the default is the flavor's own disk. On STACKIT the default is 50. On libvirt the disk grows in place, and the default is 20.
   */
  diskGiB?: Input<number>;
  /**
   * Disks that outlive a node's replacement, by name. To remove or rename a disk, name it in `discardDisks`. By
   * default there are none.
   */
  dataDisks?: Record<string, Input<DataDiskArgs>>;
  /**
   * Up to 100 labels for the nodes in Kubernetes, which `install` keeps up to date and the hand-offs pass on. A change
   * replaces nothing. By default a node has only `kube-foundation/group`.
   */
  labels?: Input<Record<string, Input<string>>>;
  /**
   * Up to 100 taints for the nodes in Kubernetes, each as a map or as text such as `dedicated=db:NoSchedule`. `install`
   * keeps them up to date, and the hand-offs pass them on. A change replaces nothing. By default there are none.
   */
  taints?: (string | TaintArgs)[];
  /**
   * Up to 200 further kinds of traffic that only this group's nodes admit. Here `from` also takes the names of node
   * groups. A change is made in place. By default there are none.
   */
  rules?: FirewallRuleArgs[];
  /**
   * OpenStack only. Up to 8 existing networks in which each node gets a further interface, as a list of names or as a
   * map by name. The node's address and default route stay as they are. A change restarts no node. By default there are none.
   */
  networks?: Record<string, FurtherNetworkArgs> | string[];
  /**
   * Not on libvirt. Whether each node has a public address, which opens no port by itself. Turning this off gives the
   * addresses up, and no change replaces a node. The default is false.
   */
  floatingIps?: boolean;
  /**
   * The address of node 1, from which the other nodes count up. The address can't change later. By default the
   * addresses are assigned.
   */
  firstAddress?: string;
  /**
   * The numbers of the control planes that `protect` leaves out, so that you can rebuild or remove them. A change
   * replaces nothing. By default there are none.
   */
  unprotectedNodes?: number[];
  /**
   * How many of the nodes may be down at once while the stack restarts, rebuilds or upgrades them, as a count or as a
   * percentage such as `25%`. Control planes always go one at a time. A change replaces nothing. The default is 1.
   */
  maxUnavailable?: number | string;
  /**
   * Constellation only. The state disk, which is deleted with its node. A change applies to nodes made afterwards.
   * The default size is 30 GiB.
   */
  stateDisk?: Input<DiskArgs>;
  /**
   * Not on libvirt. Whether the nodes run on different hosts, where `hard` needs a host for each node. A change
   * applies to nodes made afterwards. The default is `soft`.
   */
  antiAffinity?: AntiAffinity;
  /** The machines' metadata, which on STACKIT are labels, and on libvirt a part of the domain's XML. A change is made in place. By default there is none of your own. */
  metadata?: Input<Record<string, Input<string>>>;
  /**
   * OpenStack only. Servers that run already, by node number, which the stack takes over without a restart. An entry
   * stays until you rebuild or remove its node. By default the stack builds every node.
   */
  adopt?: Record<string, AdoptedServerArgs>;
  /**
   * libvirt only. cloud-init's network configuration, as text or as the path of a file, in the place of the stack's.
   * `${address}` and `${mac}` stand for each node's own, and the node must keep that address. A change applies to
   * nodes made afterwards. By default a node has one interface with a static address.
   */
  networkConfig?: Input<string>;
  /** libvirt only. The number of processors. A change restarts the nodes. The default is 2. */
  cpus?: Input<number>;
  /** libvirt only. The size of the memory. A change restarts the nodes. The default is 2048. */
  memoryMiB?: Input<number>;
  /**
   * libvirt only. Other sizes for single nodes, by number. A change restarts that node. By default every node has the
   * group's `cpus` and `memoryMiB`.
   */
  nodeSizes?: Input<Record<string, Input<NodeSizeArgs>>>;
  /**
   * libvirt only. The SHA-256 or SHA-512 sum of the group's own `image`. A change replaces no machine. By default
   * the image is not checked.
   */
  imageChecksum?: string;
}

/** The size of one node on libvirt. */
export interface NodeSizeArgs {
  /** The number of processors. A change restarts the node. The default is the group's. */
  cpus?: Input<number>;
  /** The size of the memory. A change restarts the node. The default is the group's. */
  memoryMiB?: Input<number>;
}

/** A disk beside the boot disk. */
export interface DiskArgs {
  /** The disk's size. A data disk grows in place, and a smaller size is refused. */
  sizeGiB: Input<number>;
  /** Not on libvirt. The volume type. A change applies to disks made afterwards. By default the cloud chooses. */
  type?: Input<string>;
}

/** A disk that outlives its node's replacement. */
export interface DataDiskArgs extends DiskArgs {
  /**
   * The path at which each node mounts the disk, which is formatted with ext4 only if it is blank. A change is made over
   * SSH, and without SSH applies to nodes made afterwards. By default the disk is not mounted.
   */
  mount?: Input<string>;
}

/** A taint, which keeps the pods that do not tolerate it away from a node. */
export interface TaintArgs {
  /** The taint's key, such as `dedicated`. */
  key: string;
  /** The taint's value. By default it is empty. */
  value?: string;
  /** What happens to those pods. `NoExecute` also evicts the ones that run already. */
  effect: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
}

/** A network in which each node of a group has a further interface. */
export interface FurtherNetworkArgs {
  /** The network's name or id, which can't change later. The default is the entry's own name. */
  network?: Input<string>;
  /** The name or id of the subnet, which can't change later. The default is the network's only IPv4 subnet. */
  subnet?: Input<string>;
  /**
   * The address of node 1 in that subnet, from which the other nodes count up. The address can't change later. By
   * default the addresses are assigned.
   */
  firstAddress?: string;
  /**
   * The traffic that the interfaces admit. A rule without `from` admits the group's own interfaces in this network. A
   * change is made in place. By default the interfaces admit only answers to their own calls.
   */
  rules?: FirewallRuleArgs[];
  /**
   * Whether Neutron filters the interfaces. Without that, every machine in the network reaches every port of the
   * nodes. The choice can't change later. The default is true.
   */
  portSecurity?: boolean;
}

/** A running OpenStack server that the stack takes over. `kube-foundation adopt` writes these entries. */
export interface AdoptedServerArgs {
  /** The server's present name, which it keeps until it is rebuilt. */
  name: string;
  /** The server's id. */
  serverId: string;
  /** The id of the server's port in the nodes' subnet. */
  portId: string;
  /** The ids of the server's attached volumes, by their names in `dataDisks`. By default the stack makes those disks. */
  volumeIds?: Record<string, string>;
}
