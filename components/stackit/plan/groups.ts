// The node groups, the bastion and the ingress tier, as groups of numbered machines.
import { INGRESS_GROUP } from "../../haproxy/settings/ingress";
import type { WantedGroup } from "../../machines/inventory/planned-run";
import { type NodeGroupSettings, PLAIN_GROUP } from "../../model/node-group";
import type { Settings } from "../../settings/settings";
import { type CheckedInput, mapInput } from "../../validation/inputs";

export const BASTION_GROUP = "bastion";

/** Most machine types have no disk of their own, so every machine boots from a volume. */
const BOOT_GIB = { node: 50, other: 10 };

export interface MachineGroup
  extends
    Omit<NodeGroupSettings, "role" | "cpus" | "memoryMiB" | "nodeSizes">,
    Pick<WantedGroup, "name" | "setting" | "role" | "protect" | "installed"> {
  image: NonNullable<NodeGroupSettings["image"]>;
  diskGiB: CheckedInput<number>;
  keepBootVolume?: CheckedInput<boolean>;
}

export function planGroups(settings: Settings): MachineGroup[] {
  const { nodeGroups, bastion, ingress, protect, install } = settings;
  const all = [
    bastion && {
      ...PLAIN_GROUP,
      ...bastion,
      ...{
        name: BASTION_GROUP,
        setting: "bastion",
        role: "bastion" as const,
        nodes: [1],
        antiAffinity: "none" as const,
      },
      zones: bastion.zone ? mapInput(bastion.zone, (only) => [only]) : [],
    },
    ...Object.entries(nodeGroups).map(([name, group]) => ({
      ...group,
      ...{ name, setting: `nodeGroups.${name}`, protect, installed: install !== undefined },
      diskGiB: group.diskGiB ?? BOOT_GIB.node,
    })),
    ingress && {
      ...PLAIN_GROUP,
      ...ingress,
      name: INGRESS_GROUP,
      setting: "ingress",
      role: "balancer" as const,
    },
  ];
  return all.flatMap((group) =>
    group
      ? [{ ...group, image: group.image ?? settings.image ?? "", diskGiB: group.diskGiB ?? BOOT_GIB.other }]
      : [],
  );
}
