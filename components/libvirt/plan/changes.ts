// The values that a libvirt cluster's guard stores, so that it can refuse a change to them in a later run.
import { type DiskSize, fixedOfGroup, type FixedValue } from "../../runtime/changes";
import { KEEP_THEIR_MTU, mtuInWords } from "../../model/mtu";
import { hostAddress } from "../../model/cidr";
import { firstHostOf, type LibvirtPlan, type LibvirtSettings, type MachinePlan } from "./cluster";
import type { CheckedInput } from "../../validation/inputs";
import type { DynamicArgs } from "../../runtime/dynamic";

const NEW_STACK = "every machine stands on it. Set it back, or build the new cluster in a stack of its own";
const NEW_GROUP = "set it back, or add a new group and remove this one once its work has moved";

export function fixedValues(
  settings: LibvirtSettings,
  plan: LibvirtPlan,
): Record<string, DynamicArgs<FixedValue>> {
  const { clusterName, network, nodeGroups, libvirt } = settings;
  const ofCluster = {
    clusterName,
    "network.cidr": network.cidr,
    "libvirt.driver": libvirt.driver,
    "libvirt.prefix": libvirt.prefix,
    "libvirt.pool": libvirt.pool,
    "libvirt.poolFolder": libvirt.pool ? undefined : libvirt.poolFolder,
    "libvirt.mode": libvirt.mode,
    "libvirt.network": libvirt.network,
    "libvirt.bridge": libvirt.bridge,
    "libvirt.gateway": plan.network.gateway,
    "libvirt.domain": plan.network.domain,
    "libvirt.virtualAddress": plan.virtualAddress,
  };
  const ofGroups = Object.entries(nodeGroups)
    .filter(([, group]) => group.nodes.length > 0)
    .map(([name, group]) => {
      const firstAddress = hostAddress(network.cidr, firstHostOf(network.cidr, name, group));
      return fixedOfGroup(
        { setting: `nodeGroups.${name}`, renamedFrom: group.renamedFrom },
        {
          role: { value: group.role, wayOut: NEW_GROUP },
          firstAddress: { value: firstAddress, wayOut: NEW_GROUP },
        },
      );
    });
  // An address can't pass from one node to another in one run. Pulumi creates before it deletes, so both machines
  // would have it.
  const owners = plan.nodes.map(({ address, labels, number }) => [
    `the owner of ${address}`,
    `${labels.group}-${number}`,
  ]);

  const fix = (entries: (CheckedInput<string> | undefined)[][], remedy: string) =>
    entries.map(([setting, value = "none"]) => [setting, { value, wayOut: remedy }]);
  return Object.fromEntries([
    ...fix(Object.entries(ofCluster), NEW_STACK),
    ...fix([["network.mtu", mtuInWords(network.mtu)]], `${KEEP_THEIR_MTU}. Set it back`),
    ...ofGroups.flatMap(Object.entries),
    ...fix(owners, "remove the one node in one `pulumi up`, and add the other in the next"),
  ]);
}

export function diskSizes(machines: MachinePlan[]): Record<string, DynamicArgs<DiskSize>> {
  return Object.fromEntries(
    machines.flatMap(({ name, generation, setting, diskGiB, dataDisks }) => [
      [`${name} boot ${generation}`, { sizeGiB: diskGiB, setting: `${setting}.diskGiB` }],
      ...Object.entries(dataDisks).map(([disk, { sizeGiB }]) => [
        `${name} data ${disk}`,
        { sizeGiB, setting: `${setting}.dataDisks.${disk}.sizeGiB` },
      ]),
    ]),
  );
}

export function memorySizes({ nodes, balancers }: LibvirtPlan) {
  return Object.fromEntries(
    [...nodes, ...balancers].map(({ domain, setting, hardware: { memoryMiB } }) => [
      domain,
      { memoryMiB, setting: `${setting}.memoryMiB` },
    ]),
  );
}
