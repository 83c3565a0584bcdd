// What the guard of a cluster on libvirt has to remember.
import type { DiskSize, FixedValue, Machines } from "./changes";
import { hostAddress } from "./cidr";
import { firstHostOf, type LibvirtPlan, type LibvirtSettings, type MachinePlan } from "./libvirt";

const NEW_STACK = "every machine stands on it. Set it back, or build the new cluster in a stack of its own";
const NEW_GROUP = "set it back, or add a new group and remove this one once its work has moved";

export function fixedValues(settings: LibvirtSettings, plan: LibvirtPlan): Record<string, FixedValue> {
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
    .flatMap(([name, group]) => [
      [`nodeGroups.${name}.role`, group.role],
      [`nodeGroups.${name}.firstAddress`, hostAddress(network.cidr, firstHostOf(network.cidr, name, group))],
    ]);
  // Pulumi creates before it deletes, so both machines would run with the address.
  const owners = plan.nodes.map(({ address, labels, number }) => [
    `the owner of ${address}`,
    `${labels.group}-${number}`,
  ]);

  const fix = (entries: (string | undefined)[][], wayOut: string) =>
    entries.map(([setting, value = "none"]) => [setting, { value, wayOut }]);
  return Object.fromEntries([
    ...fix(Object.entries(ofCluster), NEW_STACK),
    ...fix(ofGroups, NEW_GROUP),
    ...fix(owners, "remove the one node in one `pulumi up`, and add the other in the next"),
  ]);
}

export function diskSizes(machines: MachinePlan[]): Record<string, DiskSize> {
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

export function machineStates(machines: MachinePlan[]): Machines {
  return Object.fromEntries(
    machines.map(({ name, generation, hardware }) => [
      name,
      { generation, size: `${hardware.cpus} ${hardware.memoryMiB}` },
    ]),
  );
}
