import * as pulumi from "@pulumi/pulumi";
import { mapInputs, refuse } from "../../runtime/arguments";
import { Guard } from "../../runtime/guard";
import type { MachineOutcome } from "../../machines/inventory/planned-run";
import { differsFrom } from "../../machines/rollout/survey";
import type { MachinePlan } from "../plan/cluster";
import type { NetworkPlan } from "../plan/network";
import { cpuModeOn } from "../render/xml";
import { domainXslt, volumeXslt } from "../render/xslt";
import type * as driver from "../machines/driver";
import { type PluginKind, LibvirtResource, providerFor } from "./resources";
import { mapInput } from "../../validation/inputs";

type Options = pulumi.CustomResourceOptions;

const GIB = 2 ** 30;
const VNC = { type: "vnc", listenType: "address", listenAddress: "127.0.0.1" };

/**
 * Builds a cluster from the resources of `@pulumi/libvirt`. That provider answers most changes with a replacement,
 * which empties a disk. So each input that only a new generation may change is ignored or refused here. See also
 * rules/plugin-driver-rules.ts.
 */
export class ProviderDriver implements driver.Driver {
  readonly guards = [];
  private readonly provider: pulumi.ProviderResource;

  constructor(
    name: string,
    private readonly context: driver.DriverContext,
    opts: Options,
  ) {
    this.provider = providerFor(name, context.uri, opts.parent);
  }

  async restarts(built: MachineOutcome, { hardware, dataDisks }: MachinePlan): Promise<boolean> {
    const hasOtherDisks =
      built.lostDisks.length > 0 || built.dataDisks.length !== Object.keys(dataDisks).length;
    return hasOtherDisks || differsFrom(built.outputs, { vcpu: hardware.cpus, memory: hardware.memoryMiB });
  }

  pool(name: string, { path, ...args }: driver.PoolArgs, opts: Options): driver.Pool {
    if (!path) return args;
    return { name: this.register("Pool", name, { ...args, type: "dir", target: { path } }, opts).name };
  }

  /** The volume's name serves as the image's id, because a preview knows the name before the volume exists. */
  image(name: string, { pool, source, ...args }: driver.ImageArgs, opts: Options): driver.DriverImage {
    const volume = this.register("Volume", name, { name: args.name, pool: pool.name, source }, opts);
    return { id: volume.name, format: volume.format };
  }

  volume(name: string, args: driver.VolumeArgs, opts: Options): driver.Volume {
    const { pool, sizeGiB, boot } = args;
    const inputs = {
      name: args.name,
      pool: pool.name,
      format: "qcow2",
      size: mapInput(sizeGiB, (size) => size * GIB),
      baseVolumeName: boot?.image.id,
      xml: { xslt: volumeXslt() },
    };
    const resource = this.register("Volume", name, inputs, {
      ...opts,
      ignoreChanges: ["size", "baseVolumeName", "format", "xml"],
      replacementTrigger: boot?.generation,
    });
    requireAsAsked(resource, args);
    return { id: resource.id, resource };
  }

  seed(name: string, { pool, generation, ...args }: driver.SeedArgs, opts: Options): driver.Volume {
    const resource = this.register(
      "CloudInitDisk",
      name,
      { ...args, pool: pool.name },
      {
        ...opts,
        ignoreChanges: ["userData", "metaData", "networkConfig"],
        replacementTrigger: generation,
        additionalSecretOutputs: ["userData"],
      },
    );
    return { id: resource.id, resource };
  }

  network(name: string, plan: NetworkPlan, opts: Options): driver.Network {
    const remedy = "the provider driver would replace the network under the running machines; set it back";
    const fixed = {
      "network.nameservers": {
        value: mapInput(plan.forwarders, (all) => all.toSorted().join(", ") || "none"),
        wayOut: remedy,
      },
    };
    const guard = new Guard(`${name}-network`, { fixed }, opts);

    const dns = {
      enabled: true,
      localOnly: true,
      forwarders: mapInput(plan.forwarders, (all) => all.map((address) => ({ address }))),
      hosts: mapInputs(plan.hosts, (hosts) =>
        hosts.flatMap(({ address, names }) => names.map((hostname) => ({ ip: address, hostname }))),
      ),
    };
    const { mode, domain, cidr } = plan;
    const inputs = { name: plan.name, mode, domain, addresses: [cidr], dhcp: { enabled: false }, dns };
    // Another order of the same resolvers would replace the network too, so a network keeps its first order.
    const ofNetwork = { ...opts, dependsOn: guard, ignoreChanges: ["dns.forwarders"] };
    return { id: this.register("Network", name, { ...inputs, autostart: true }, ofNetwork).id };
  }

  domain(name: string, args: driver.DomainArgs, opts: Options): driver.DriverDomain {
    const { labels, cpuMode, bootDisk, dataDisks } = args;
    const type = mapInput(this.context.emulate, (emulate) =>
      emulate ? ("qemu" as const) : ("kvm" as const),
    );
    const disks = [
      { path: bootDisk.id },
      ...Object.entries(dataDisks)
        .map(([serial, { id }]) => ({ path: id, serial }))
        .sort((one, other) => (one.serial < other.serial ? -1 : 1)),
    ];
    const owner = { mark: this.context.ownerId, ...labels };
    const inputs = {
      name: args.name,
      type,
      vcpu: args.cpus,
      memory: args.memoryMiB,
      cpu: { mode: mapInputs({ type, cpuMode }, ({ type, cpuMode }) => cpuModeOn(type, cpuMode)) },
      autostart: args.autostart,
      running: true,
      disks: disks.map(({ path }) => ({ volumeId: path })),
      cloudinit: args.seed.id,
      networkInterfaces: [{ networkId: args.network.id, mac: args.mac }],
      consoles: [{ type: "pty", targetType: "serial", targetPort: "0" }],
      graphics: mapInput(args.vnc, (isOn) => (isOn ? VNC : undefined)),
      video: { type: "vga" },
      xml: { xslt: pulumi.output({ owner, disks }).apply(domainXslt) },
    };
    const resource = this.register("Domain", name, inputs, {
      ...opts,
      // The provider reports a change of these inputs as an update, and then applies nothing.
      replaceOnChanges: ["disks", "cloudinit"],
      // A running domain reports another CPU mode than it was given. And a release with a new style sheet must not
      // restart machines.
      ignoreChanges: ["cpu", "xml"],
      replacementTrigger: pulumi.interpolate`${args.generation} ${cpuMode}`,
    });
    return { resource, incarnation: resource.id, cutsPower: true };
  }

  private register(kind: PluginKind, name: string, inputs: pulumi.Inputs, opts: Options): LibvirtResource {
    return new LibvirtResource(kind, name, inputs, { ...opts, provider: this.provider });
  }
}

/**
 * A volume ignores changes to its size and image. This stops the preview, so that such a change is not taken to be
 * applied.
 */
function requireAsAsked(volume: LibvirtResource, { domain, sizeGiB, boot }: driver.VolumeArgs): void {
  const facts = {
    name: volume.name,
    bytes: volume.size,
    base: volume.baseVolumeName,
    image: boot?.image.id,
    sizeGiB,
  };
  pulumi.output(facts).apply(({ name, bytes, base, image, sizeGiB }) => {
    if (image && base !== image) {
      refuse(
        `${domain} stands on the image ${base}, which the provider driver would delete under it. Set the ` +
          "image back, or rebuild every machine that stands on it by raising their generation in the same run.",
      );
    }
    if (bytes < sizeGiB * GIB) {
      refuse(
        `The disk ${name} can't grow from ${bytes / GIB} to ${sizeGiB} GiB, as the provider driver would ` +
          "replace it with an empty one. Set it back, or grow it with `virsh blockresize` and run " +
          `\`pulumi refresh\`${boot ? `, or rebuild ${domain} by raising its generation` : ""}.`,
      );
    }
  });
}
