import type * as pulumi from "@pulumi/pulumi";
import { arrivalOf, refuse } from "../../runtime/arguments";
import { Inventory } from "../../machines/inventory/inventory";
import type { WantedGroup } from "../../machines/inventory/planned-run";
import type { LibvirtPlan, LibvirtSettings } from "../plan/cluster";
import { BALANCER_GROUP } from "../../model/api";
import type { Settings } from "../../settings/settings";
import { builtMachines } from "./built";
import { Virsh } from "../virsh/virsh";
import { defaultUri } from "../default-uri";

export type InventorySettings = LibvirtSettings &
  Pick<Settings, "protect" | "discardDisks"> & { kubernetes?: object };

/**
 * Registers the inventory that checks the run against the cluster's machines and disks. Also returns the groups by
 * name, including the balancers' group.
 */
export function takeInventory(
  name: string,
  settings: InventorySettings,
  plan: LibvirtPlan,
  parent: pulumi.Resource,
) {
  const { clusterName: cluster, distribution, discardDisks, libvirt } = settings;
  const inventory = new Inventory(
    `${name}-inventory`,
    {
      cluster,
      distribution,
      discardDisks,
      builtIn: (stored) => builtMachines(stored, name, plan.name),
      isRunning: async ({ boot }) => boot !== undefined && isRunning(libvirt, boot.id),
      // Replacing a boot disk deletes the domain first, which the state still marks as protected.
      rebuildsAtOnce: false,
    },
    parent,
  );
  const groups = wantedGroups(settings);
  for (const group of groups) inventory.add(group);
  inventory.declarations.finish();
  return { inventory, groups: Object.fromEntries(groups.map((group) => [group.name, group])) };
}

function wantedGroups({ nodeGroups, libvirt, protect, kubernetes }: InventorySettings): WantedGroup[] {
  const installed = kubernetes !== undefined;
  const nodes = Object.entries(nodeGroups).map(([name, group]) => ({
    ...group,
    name,
    setting: `nodeGroups.${name}`,
    protect,
    installed,
  }));
  const balancers = { ...libvirt.balancer, nodes: libvirt.balancers, dataDisks: {} };
  return [...nodes, { ...balancers, name: BALANCER_GROUP, setting: "libvirt.balancer", role: "balancer" }];
}

async function isRunning({ driver, uri }: LibvirtSettings["libvirt"], domain: string): Promise<boolean> {
  // The provider driver can't use `virsh` and has no look-up of its own, so its machines are assumed to run.
  if (driver === "provider") return true;
  const known = await arrivalOf(uri ?? defaultUri());
  // A preview that does not know the host can't ask it. `up` does.
  if (known === undefined) return true;
  const virsh = new Virsh(known);
  const running = await virsh
    .lines("list", "--name", "--state-running")
    .catch(({ message }: Error) => refuse(message));
  return running.includes(domain);
}
