import * as pulumi from "@pulumi/pulumi";
import { asOutput, refuse } from "../../runtime/arguments";
import { type DynamicArgs, DynamicResource } from "../../runtime/dynamic";
import type { MachineOutcome } from "../../machines/inventory/planned-run";
import { differsFrom } from "../../machines/rollout/survey";
import type { MachinePlan } from "../plan/cluster";
import type { NetworkPlan } from "../plan/network";
import { holdsPassword } from "../../settings/libvirt";
import type * as driver from "../machines/driver";
import type { CapacityInputs } from "./capacity-provider";
import type { DiskInputs } from "./disk-provider";
import type { DomainInputs, DomainOutputs } from "./domain-provider";
import type { FilterInputs } from "./filter-provider";
import type { HostsInputs } from "./hosts-provider";
import type { ImageInputs, ImageOutputs } from "./image-provider";
import type { NetworkInputs } from "./network-provider";
import type { PoolInputs } from "./pool-provider";
import type { SeedInputs } from "./seed-provider";
import type { OnHost } from "./virsh";
import { type CheckedInput, ifKnown } from "../../validation/inputs";
import { defaultUri } from "../default-uri";

type Options = pulumi.CustomResourceOptions;

/** Under SELinux, libvirt's logging daemon may write only here. */
const LOG_FOLDER = "/var/log/libvirt/qemu";

/**
 * Builds a cluster from dynamic resources that run `virsh`. They refer to each other by id, because a preview of an
 * update still knows a resource's id, but none of its outputs.
 */
export class VirshDriver implements driver.Driver {
  readonly guards: pulumi.Resource[];
  private readonly host: { uri: CheckedInput<string>; mark: pulumi.Input<string> };
  private readonly consoles: { pool: pulumi.Output<string>; path: pulumi.Output<string> };
  private readonly consoleSource: pulumi.Output<{ uri: string; pool: string }>;
  /** The pool of console logs. It is made first and deleted last, so its presence identifies the stack's host. */
  private readonly anchor: pulumi.Resource;

  constructor(name: string, { uri, ownerId, uniqueName, memory }: driver.DriverContext, opts: Options) {
    // The URI is stored in the state. Otherwise a shell without LIBVIRT_DEFAULT_URI would ask another host, and find
    // everything gone.
    this.host = { uri: uri ?? defaultUri(), mark: ownerId };
    if (holdsPassword(ifKnown(this.host.uri) ?? ""))
      refuse("LIBVIRT_DEFAULT_URI holds a password. Log in with an SSH key instead.");
    const capacity = new DynamicResource<CapacityInputs>(
      "LibvirtCapacity",
      name,
      { uri: this.host.uri, machines: memory },
      opts,
    );

    const pool = pulumi.interpolate`${uniqueName}-consoles`;
    const path = pulumi.interpolate`${LOG_FOLDER}/${pool}`;
    const inputs = { ...this.host, name: pool, path, active: true, isAnchor: true };
    const anchor = new DynamicResource<PoolInputs>(
      "LibvirtPool",
      `${name}-consoles`,
      inputs,
      pulumi.mergeOptions(opts, { dependsOn: capacity }),
    );
    this.guards = [capacity];
    this.anchor = anchor;
    this.consoles = { pool: anchor.id, path };
    this.consoleSource = asOutput({ uri: this.host.uri, pool: anchor.id });
  }

  async restarts({ outputs, lostDisks }: MachineOutcome, { hardware }: MachinePlan): Promise<boolean> {
    return lostDisks.length > 0 || differsFrom(outputs, { ...hardware });
  }

  pool(name: string, args: driver.PoolArgs, opts: Options): driver.Pool {
    return {
      name: this.register<PoolInputs>("LibvirtPool", name, { ...args, active: true }, this.anchored(opts)).id,
    };
  }

  image(name: string, { pool, ...args }: driver.ImageArgs, opts: Options): driver.DriverImage {
    const inputs = { ...args, pool: pool.name };
    const { id, path, format, bytes } = this.register<ImageInputs, ImageOutputs>(
      "LibvirtImage",
      name,
      inputs,
      opts,
      ["path", "format", "bytes"],
    );
    return { id: pulumi.all([path, id]).apply(([current, first]) => current ?? first), format, bytes };
  }

  volume(name: string, { pool, boot, ...args }: driver.VolumeArgs, opts: Options): driver.Volume {
    const base = boot && { path: boot.image.id, format: boot.image.format, bytes: boot.image.bytes };
    const inputs = { ...args, pool: pool.name, base, generation: boot?.generation };
    const resource = this.register<DiskInputs>("LibvirtDisk", name, inputs, opts);
    return { id: resource.id, resource };
  }

  seed(name: string, args: driver.SeedArgs, opts: Options): driver.Volume {
    const { pool, userData, metaData, networkConfig, ...rest } = args;
    const files = { "user-data": userData, "meta-data": metaData, "network-config": networkConfig };
    const resource = this.register<SeedInputs>(
      "LibvirtSeed",
      name,
      { ...rest, pool: pool.name, files },
      opts,
    );
    return { id: resource.id, resource };
  }

  network(name: string, plan: NetworkPlan, given: Options): driver.Network {
    const opts = this.anchored(given);
    const { mode, cidr, gateway, domain, forwarders, bridge, hosts } = plan;
    const filterName = pulumi.interpolate`${plan.name}-${this.host.mark}`;
    const filter =
      plan.filter &&
      this.register<FilterInputs>(
        "LibvirtFilter",
        name,
        { name: filterName, plan: plan.filter, intact: true },
        opts,
      ).id;
    if (bridge) return { bridge, filter };

    const own = { name: plan.name, mode, cidr, gateway, domain, forwarders, mtu: plan.mtu, active: true };
    const network = plan.existing
      ? plan.name
      : this.register<NetworkInputs>("LibvirtNetwork", name, own, opts).id;
    const entries = { network, expected: { mode, cidr, gateway }, hosts, complete: true };
    return { id: this.register<HostsInputs>("LibvirtHosts", name, entries, opts).id, filter };
  }

  domain(name: string, args: driver.DomainArgs, opts: Options): driver.DriverDomain {
    const { network, mac, bootDisk, seed, dataDisks, ...rest } = args;
    const log = `${args.name}.log`;
    const inputs = {
      ...rest,
      bootDisk: bootDisk.id,
      seed: seed.id,
      dataDisks: Object.fromEntries(Object.entries(dataDisks).map(([serial, { id }]) => [serial, id])),
      interfaces: [{ mac, network: network.id, bridge: network.bridge, filter: network.filter }],
      consolePool: this.consoles.pool,
      consoleFile: this.consoles.path.apply((folder) => `${folder}/${log}`),
      state: "running",
    };
    const resource = this.register<DomainInputs, DomainOutputs>("LibvirtDomain", name, inputs, opts, [
      "incarnation",
      "wasStopped",
    ]);
    const consoleLog = this.consoleSource.apply((source) => ({ ...source, domain: args.name, volume: log }));
    return { resource, incarnation: resource.incarnation, wasStopped: resource.wasStopped, consoleLog };
  }

  /** Makes a resource depend on the anchor. Only resources that depend on no other of the stack's need this. */
  private anchored(opts: Options): Options {
    return pulumi.mergeOptions(opts, { dependsOn: this.anchor });
  }

  private register<Inputs extends OnHost, Outputs = object>(
    kind: string,
    name: string,
    inputs: NoInfer<DynamicArgs<Omit<Inputs, keyof OnHost>>>,
    opts: Options,
    outputs: (keyof Outputs & string)[] = [],
  ) {
    // Under `--replace`, a replacement that was created first would adopt the old object, which Pulumi would then
    // delete.
    const options = { ...opts, outputs, deleteBeforeReplace: true };
    const resource: pulumi.CustomResource = new DynamicResource<OnHost>(
      kind,
      name,
      { ...this.host, ...inputs },
      options,
    );
    return resource as pulumi.CustomResource & { [Key in keyof Outputs]-?: pulumi.Output<Outputs[Key]> };
  }
}
