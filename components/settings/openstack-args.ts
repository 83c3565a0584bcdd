import type { Input } from "@pulumi/pulumi";

/** What a cluster needs only on OpenStack. No change here replaces a machine. */
export interface OpenStackArgs {
  /**
   * The name or id of the network that gives floating IPs, which can't change later. The default is the cloud's
   * only external network.
   */
  externalNetwork?: Input<string>;
  /**
   * The name of Octavia's provider. Any provider but `ovn` has to work as `amphora` does, as `octavia` and `amphorav2`
   * do. The provider can't change later. The default is `amphora`.
   */
  loadBalancerProvider?: string;
  /**
   * Whether the `ovn` provider may have a public address for several servers. Before OpenStack 2023.2 such an
   * address also sends calls to dead servers. The default is false.
   */
  allowUncheckedFloatingIp?: boolean;
  /**
   * Tags for the network's parts, and for ports, servers, balancers, listeners and floating IPs. A change is made in
   * place. By default there are none.
   */
  tags?: Input<Input<string>[]>;
}

/** The machine that SSH jumps through on OpenStack and STACKIT. */
export interface BastionMachineArgs {
  /** The name or id of a flavor. A change resizes the bastion, which restarts it. */
  flavor: Input<string>;
  /**
   * An image with cloud-init. A change applies when the bastion is next replaced. The default is the cluster's
   * `image`, if the distribution's images have cloud-init.
   */
  image?: Input<string>;
  /**
   * The size of a volume to boot from. A change applies when the bastion is next replaced. The default is the
   * flavor's own disk.
   */
  diskGiB?: Input<number>;
  /** The boot volume's type. A change applies when the bastion is next replaced. By default the cloud chooses. */
  diskType?: Input<string>;
  /** The availability zone. A change applies when the bastion is next replaced. By default Nova chooses. */
  zone?: Input<string>;
  /**
   * A floating IP that the project already holds, and keeps after `destroy`. The address can't change later. By
   * default the stack allocates a new one.
   */
  floatingIp?: Input<string>;
  /** A higher number replaces the bastion, which keeps its address and host key. The default is 1. */
  generation?: number;
}

/** What OpenStack's cloud controller and Cinder CSI need. No change here replaces or restarts a machine. */
export interface CloudProviderArgs {
  /**
   * An application credential that exists. Give one if Pulumi itself logs in with a restricted application credential.
   * A change takes effect at once with `install`. By default the stack makes a credential, and deletes it on `destroy`.
   */
  credential?: ApplicationCredentialArgs;
  /** The roles of the credential that the stack makes. A change replaces the credential. The default is all of your roles in the project. */
  roles?: Input<Input<string>[]>;
  /** A change of this number replaces the credential that the stack makes. The default is 1. */
  generation?: number;
  /**
   * The cloud's private CA, as PEM text or a file's path. A change takes effect at once with `install`. By default the
   * pods trust only public CAs.
   */
  caCertificate?: Input<string>;
}

/** An application credential of the cluster's project. */
export interface ApplicationCredentialArgs {
  /** The credential's id. */
  id: Input<string>;
  /** The credential's secret. It is a secret in the stack too. */
  secret: Input<string>;
}

/** The arguments of `Constellation`. A change of the login applies to nodes made afterwards. */
export interface ConstellationArgs {
  /** The OpenStack user that the nodes log in as. Give the nodes a user of their own. It is a secret. */
  username: Input<string>;
  /** That user's password. It is a secret. */
  password: Input<string>;
  /** That user's Keystone domain. The default is `Default`. */
  userDomainName?: Input<string>;
  /** Whether the balancer also serves the debug port, 4000, to `allowedCidrs`. The default is false. */
  debug?: boolean;
}

/** What goes into the Ignition files of OpenShift's nodes. A change applies to nodes made afterwards. */
export interface OpenShiftArgs {
  /** The CA of the machine config server, as PEM. By default there is none, and each group then needs `userData`. */
  ca?: Input<string>;
  /**
   * The URL from which the bootstrap node fetches `bootstrap.ign`. It is a secret. By default there is none, and the
   * bootstrap group then needs `userData`.
   */
  bootstrapUrl?: Input<string>;
  /**
   * The host that serves the other nodes their configuration. In a stack file the default is `api-int` in the `dns`
   * domain.
   */
  configServer?: Input<string>;
}
