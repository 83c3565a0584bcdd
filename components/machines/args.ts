import type { Input } from "@pulumi/pulumi";

/** The arguments of `ClusterLogin`: who may log in to the machines, and what each is told on its first boot. */
export interface ClusterLoginArgs {
  /**
   * Public keys that may log in, beside the stack's own, each as a line of `authorized_keys` with any options. A change
   * reaches the running machines, and replaces none. By default there are none.
   */
  sshKeys?: Input<Input<string>[]>;
  /**
   * The accounts, packages and clock of every machine that has cloud-init. By default the machines stay as their
   * image has them.
   */
  machines?: MachinesArgs;
}

/** What every machine with cloud-init gets. Except for the keys, a change applies to machines made afterwards. */
export interface MachinesArgs {
  /**
   * The name of an account for people, which has `sshKeys` and sudo. By default there is no such account, unless
   * there is a `password`: then the name is `admin`.
   */
  user?: Input<string>;
  /**
   * That account's password for the console, as SSH takes only keys. It is a secret, and machines get only its hash.
   * By default there is none.
   */
  password?: Input<string>;
  /** A change of this number rotates the stack's own SSH key on the running machines, and replaces none. The default is 1. */
  keyGeneration?: number;
  /**
   * The type of the stack's own key and of the host keys. An image under a FIPS policy needs `ecdsa`. The type can't
   * change later. The default is `ed25519`.
   */
  keyType?: KeyType;
  /**
   * Your own cloud-config, script or template for every machine, the bastion and the balancers too, as text or as the
   * path of a file. A group's own `userData` wins over it. By default there is none.
   */
  userData?: Input<string>;
  /** The proxy for calls that leave the cluster, as its URL or as a map. By default the machines call directly. */
  proxy?: Input<string | ProxyArgs>;
  /** Further CAs that the machines trust, each as PEM text or as the path of a file. By default there are none. */
  caCertificates?: Input<Input<string>[]>;
  /** Packages to install on the first boot. By default there are none. */
  packages?: Input<Input<string>[]>;
  /** Package repositories to add before any package is installed, by name. By default there are none. */
  repositories?: Input<Record<string, Input<RepositoryArgs>>>;
  /**
   * Registers SUSE machines before any package is installed. Machines on Debian or Ubuntu are left out. By default
   * machines are not registered.
   */
  registration?: Input<RegistrationArgs>;
  /** A time zone, such as `Europe/Berlin`. The default is the image's. */
  timezone?: Input<string>;
  /** The host names or addresses of time servers. The default is the image's. */
  ntp?: Input<Input<string>[]>;
}

/** A type of SSH key. `ecdsa` has the curve P-256. */
export type KeyType = "ed25519" | "ecdsa";

/** An HTTP proxy. */
export interface ProxyArgs {
  /** The proxy's URL, such as `http://proxy.example.org:3128`. It is a secret if it holds a password. */
  url: Input<string>;
  /**
   * Further hosts, domains and ranges to call directly. The cluster's own and all private ranges need no entry. By
   * default there are no others.
   */
  noProxy?: Input<Input<string>[]>;
}

/** A package repository. */
export interface RepositoryArgs {
  /** The package manager that reads the repository. */
  type: Input<"apt" | "dnf" | "zypper">;
  /** The repository's URL. */
  url: Input<string>;
  /** The armoured PGP public key that signs the repository. The default is the keys that the image already trusts. */
  key?: Input<string>;
  /** apt only. The suite, such as `bookworm`. The default is `/`, which means a flat repository. */
  suite?: Input<string>;
  /** apt only. The components to use. The default is `main`, or none for a flat repository. */
  components?: Input<Input<string>[]>;
}

/** The registration of SUSE machines. */
export interface RegistrationArgs {
  /** The registration code of the base system. It is a secret. */
  code: Input<string>;
  /** The e-mail address to register under. By default there is none. */
  email?: Input<string>;
  /** The URL of a registration proxy, such as RMT. The default is SUSE Customer Center. */
  url?: Input<string>;
  /** Modules and extensions, by an identifier such as `caasp/4.0/x86_64`. By default there are none. */
  products?: Input<Record<string, Input<ProductArgs>>>;
}

/** A SUSE module or extension. */
export interface ProductArgs {
  /** The product's registration code, if it needs one. It is a secret. By default there is none. */
  code?: Input<string>;
}
