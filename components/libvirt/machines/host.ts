import * as pulumi from "@pulumi/pulumi";
import { RandomId } from "@pulumi/random";
import { asOutput } from "../../runtime/arguments";
import { Guard } from "../../runtime/guard";
import type { Inventory } from "../../machines/inventory/inventory";
import type { ClusterLogin } from "../../machines/cluster-login";
import { movedComponent } from "../../runtime/changes";
import type { WantedGroup } from "../../machines/inventory/planned-run";
import type { ImagePlan, LibvirtPlan, LibvirtSettings, MachinePlan } from "../plan/cluster";
import type { NetworkPlan } from "../plan/network";
import { diskSizes, fixedValues, memorySizes } from "../plan/changes";
import { jumpThrough } from "../plan/jump";
import type { Protection } from "../../machines/inventory/protection";
import { BALANCER_GROUP } from "../../model/api";
import { withoutToken } from "../../settings/libvirt";
import { type InventorySettings, takeInventory } from "./inventory";
import type { Driver, DriverClass, DriverImage, Network, Pool } from "./driver";
import { ProviderDriver } from "../plugin-driver/driver";
import { VirshDriver } from "../virsh/driver";
import { type CheckedInput, mapInput } from "../../validation/inputs";
import { pluginUri } from "../plugin-driver/resources";
import { defaultUri } from "../default-uri";

const drivers: Record<LibvirtSettings["libvirt"]["driver"], DriverClass> = {
  virsh: VirshDriver,
  provider: ProviderDriver,
};

/** What all machines of a cluster share on the host: the owner id, the pool, the images and the network. */
export class LibvirtHost {
  /** The options for every resource on the host, which make the guard pass before anything changes. */
  readonly opts: { parent: pulumi.Resource; dependsOn: pulumi.Resource[] };
  readonly login: ClusterLogin;
  readonly inventory: Inventory;
  readonly driver: Driver;
  /** A random id that tells what the stack made from everything else on the host. */
  readonly ownerId: pulumi.Output<string>;
  readonly pool: Pool;
  readonly network: Network;
  readonly networkPlan: NetworkPlan;
  /** The SSH `ProxyCommand` that reaches the machines, if the host is remote. */
  readonly proxyCommand: CheckedInput<string | undefined>;
  private readonly groups: Record<string, WantedGroup>;
  private readonly uniqueName: pulumi.Output<string>;
  private readonly images = new Map<string, DriverImage>();

  constructor(
    readonly name: string,
    settings: InventorySettings & { login: ClusterLogin },
    plan: LibvirtPlan,
    readonly parent: pulumi.Resource,
  ) {
    const { uri, emulate, driver, pool, poolFolder } = settings.libvirt;
    ({ inventory: this.inventory, groups: this.groups } = takeInventory(name, settings, plan, parent));
    this.opts = { parent, dependsOn: [this.guard(settings, plan)] };
    this.login = settings.login;
    const ofPlugin = driver === "provider" ? pluginUri() : undefined;
    this.proxyCommand = mapInput(uri ?? ofPlugin ?? defaultUri(), jumpThrough);

    // States hold the owner id under the name `-mark`.
    this.ownerId = new RandomId(`${name}-mark`, { byteLength: 4 }, { parent }).hex;
    this.uniqueName = pulumi.interpolate`${plan.name}-${this.ownerId}`;
    const context = {
      uri,
      emulate,
      ownerId: this.ownerId,
      uniqueName: this.uniqueName,
      memory: memorySizes(plan),
    };
    this.driver = new drivers[driver](name, context, this.opts);

    const ownPool = { name: this.uniqueName, path: pulumi.interpolate`${poolFolder}/${this.uniqueName}` };
    this.pool = this.driver.pool(name, pool ? { name: pool } : ownPool, this.opts);
    this.networkPlan = plan.network;
    this.network = this.driver.network(name, plan.network, this.opts);
  }

  generationOf({ group, number }: MachinePlan): Promise<string> {
    return this.inventory.generationOf(this.groups[group] as WantedGroup, number);
  }

  standingOf({ group, number }: MachinePlan) {
    return this.inventory.standingOf(this.groups[group] as WantedGroup, number);
  }

  protectionOf({ group, number }: MachinePlan): Protection {
    return this.inventory.protectionOf(this.groups[group] as WantedGroup, number);
  }

  /** Registers each image once, however many machines stand on it. */
  image({ key, source, ...origin }: ImagePlan): DriverImage {
    const registered = this.images.get(key);
    if (registered) return registered;
    const name = pulumi.interpolate`${this.uniqueName}-image-${key}.img`;
    const isPlain = typeof source === "string" && withoutToken(source) === source;
    const image = this.driver.image(
      `${this.name}-image-${key}`,
      { ...origin, source: isPlain ? source : pulumi.secret(asOutput(source)), pool: this.pool, name },
      isPlain ? this.opts : { ...this.opts, additionalSecretOutputs: ["source"] },
    );
    this.images.set(key, image);
    return image;
  }

  private guard(settings: LibvirtSettings, plan: LibvirtPlan): Guard {
    const asBuilt = async (machine: MachinePlan) => ({
      ...machine,
      generation: await this.generationOf(machine),
    });
    const sizes = () => Promise.all([...plan.nodes, ...plan.balancers].map(asBuilt)).then(diskSizes);
    const balancers = this.inventory.machinesOf(this.groups[BALANCER_GROUP] as WantedGroup);
    const remembered = {
      fixed: fixedValues(settings, plan),
      // The virsh driver needs no record of sizes, as it checks each disk's real size.
      disks: settings.libvirt.driver === "provider" ? sizes() : undefined,
      ifNew: balancers.then(({ size }) => (size > 0 ? [movedComponent(this.name)] : [])),
    };
    return new Guard(this.name, remembered, { parent: this.parent });
  }
}
