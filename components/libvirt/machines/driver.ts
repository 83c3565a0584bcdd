// What `LibvirtCluster` asks of a driver. Everything is planned and rendered before it gets here, so a driver
// holds only the mapping to its own resource types.
import type * as pulumi from "@pulumi/pulumi";
import type { HardwareInputs, MachineLabels } from "../plan/cluster";
import type { MachineOutcome } from "../../machines/inventory/planned-run";
import type { MachinePlan } from "../plan/cluster";
import type { NetworkPlan } from "../plan/network";
import type { CheckedInput } from "../../validation/inputs";

type Input<T> = pulumi.Input<T>;
type Options = pulumi.CustomResourceOptions;

export interface DriverContext {
  /** Default: `LIBVIRT_DEFAULT_URI`, or else the local daemon. */
  uri?: CheckedInput<string>;
  /** Whether to emulate because the host has no KVM. Only a driver that can't ask the host uses this. */
  emulate: CheckedInput<boolean>;
  /**
   * A random id that marks what the stack makes. The names of pools and volumes that a driver is given include it
   * already.
   */
  ownerId: Input<string>;
  /**
   * The cluster's name on the host, followed by the owner id. Any further name that a driver needs starts with this.
   */
  uniqueName: Input<string>;
  /** Each domain's memory, and the setting that gives it. */
  memory: Record<string, { memoryMiB: Input<number>; setting: string }>;
}

/** `name` is the component's. A driver may register resources of its own with `opts`. */
export type DriverClass = new (name: string, context: DriverContext, opts: Options) => Driver;

export interface PoolArgs {
  name: Input<string>;
  /** The pool's folder on the host. Absent for an existing pool, which is neither made nor deleted. */
  path?: Input<string>;
}

export interface Pool {
  name: Input<string>;
}

export interface ImageArgs {
  pool: Pool;
  name: Input<string>;
  /** A URL, or a path where Pulumi runs. A new source is a new resource, unless it has a `shownAs`. */
  source: Input<string>;
  /** What messages call a source that is a secret. */
  shownAs?: string;
  /** The publisher's list of SHA-512 sums. */
  sumsUrl?: string;
  /** Such as `sha256:<hex>`. A new checksum is a new resource. */
  checksum?: string;
}

export interface DriverImage {
  id: Input<string>;
  format: Input<string>;
  /** The size that a guest sees, if the driver can tell. */
  bytes?: Input<number>;
}

export interface VolumeArgs {
  pool: Pool;
  name: Input<string>;
  /** The name of the domain that uses the volume. */
  domain: string;
  sizeGiB: CheckedInput<number>;
  /** The setting that gives the size. */
  setting: string;
  /**
   * For a boot disk. A new image must not change the disk. A new generation replaces the disk, deleting the old one
   * first.
   */
  boot?: { image: DriverImage; generation: Input<string> };
}

export interface SeedArgs {
  pool: Pool;
  name: Input<string>;
  /**
   * Only a new generation replaces the seed, deleting the old one first. The texts below matter only on a first boot.
   */
  generation: Input<string>;
  /** A secret. */
  userData: Input<string>;
  metaData: Input<string>;
  networkConfig: Input<string>;
}

export interface Volume {
  id: Input<string>;
  resource: pulumi.Resource;
}

/** What a domain's interface is plugged into: a libvirt network, or else a bridge of the host. */
export interface Network {
  id?: Input<string>;
  bridge?: Input<string>;
  /** The network filter that enforces `NetworkPlan.filter`. */
  filter?: Input<string>;
}

export interface DomainArgs extends HardwareInputs {
  name: string;
  labels: MachineLabels;
  metadata?: Input<Record<string, string>>;
  autostart: Input<boolean>;
  /** Only a new generation replaces the domain, deleting the old one first. */
  generation: Input<string>;
  network: Network;
  bootDisk: Volume;
  seed: Volume;
  /** By name, which the guest sees as the disk's serial number. */
  dataDisks: Record<string, Volume>;
  /** How long the guest may take to shut down before it is switched off. */
  shutdownSeconds: Input<number>;
}

/** Where `virsh` finds what a domain wrote to its serial console. */
export interface ConsoleLog {
  uri: string;
  domain: string;
  pool: string;
  volume: string;
}

export interface DriverDomain {
  resource: pulumi.Resource;
  /** Changes whenever the domain may have been rebuilt or restarted. */
  incarnation: Input<string>;
  /**
   * Whether the domain was already stopped before its last change, so that the change caused no outage. Default:
   * false.
   */
  wasStopped?: Input<boolean>;
  consoleLog?: Input<ConsoleLog>;
  /** Whether deleting or replacing the domain cuts its power without a shutdown. */
  cutsPower?: boolean;
}

/** Each method registers the resources for one thing, under `name` or names that start with it. */
export interface Driver {
  /** The driver's own checks, which a machine has to pass before it is drained. */
  readonly guards: pulumi.Resource[];
  /** Whether the driver restarts the machine to bring it from the state to the plan. */
  restarts(built: MachineOutcome, plan: MachinePlan): Promise<boolean>;
  pool(name: string, args: PoolArgs, opts: Options): Pool;
  image(name: string, args: ImageArgs, opts: Options): DriverImage;
  volume(name: string, args: VolumeArgs, opts: Options): Volume;
  seed(name: string, args: SeedArgs, opts: Options): Volume;
  network(name: string, plan: NetworkPlan, opts: Options): Network;
  domain(name: string, args: DomainArgs, opts: Options): DriverDomain;
}
