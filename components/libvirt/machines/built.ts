// The disks that the state holds of one cluster, with either driver.
import type { StoredResource } from "../../runtime/stack-state";
import type { BuiltMachine } from "../../machines/inventory/planned-run";
import { generationIn } from "../render/nocloud";

/** `component` is the cluster's name in the program, and `hostPrefix` its name on the host. */
export function builtMachines(
  stored: StoredResource[],
  component: string,
  hostPrefix: string,
): BuiltMachine[] {
  const children = stored.filter(({ parentKind }) => parentKind === "LibvirtCluster");
  const owner = ownerIdOf(children, component, hostPrefix);
  if (!owner) return [];

  const named = (kind: string) =>
    new Map(children.flatMap((each) => (each.kind === kind ? [[each.name, each.outputs]] : [])));
  const [seeds, awaited] = [named("CloudInitDisk"), named("Readiness")];
  const domains = new Map([...named("LibvirtDomain"), ...named("Domain")]);
  const ending = new RegExp(`-${owner.hex}-(boot|data-(.+))\\.qcow2$`);
  const machines = new Map<string, BuiltMachine>();

  for (const { name, outputs } of children) {
    const [, part, disk] = ending.exec(String(outputs.name)) ?? [];
    if (!part) continue;
    const key = name.slice(0, -`-${part}`.length);
    const [, group = "", number] = /^(.*)-(\d+)$/.exec(key.slice(`${owner.component}-`.length)) ?? [];
    // Only control planes have a `Readiness` resource.
    const isControlPlane = awaited.has(key);
    const machine = machines.get(key) ?? {
      group,
      number: Number(number),
      isControlPlane,
      dataDisks: [],
      outputs: domains.get(key),
    };
    machines.set(key, machine);

    if (disk) {
      machine.dataDisks.push(disk);
      continue;
    }
    // The provider driver's volumes have no generation. It is read from the seed, which that driver never rewrites.
    const generation = outputs.generation ?? generationIn(String(seeds.get(`${key}-seed`)?.metaData));
    machine.boot = {
      id: String(outputs.name).replace(ending, ""),
      generation: generation as string | undefined,
    };
  }
  return [...machines.values()];
}

/**
 * Finds the cluster's owner id in the state. If the component has been renamed, the volumes' names show which id is
 * its own.
 */
function ownerIdOf(children: StoredResource[], component: string, hostPrefix: string) {
  const owners = children
    .filter(({ kind, name }) => kind === "RandomId" && name.endsWith("-mark"))
    .map(({ name, outputs }) => ({ component: name.slice(0, -"-mark".length), hex: String(outputs.hex) }));
  const isOnHost = ({ hex }: { hex: string }) =>
    children.some(({ outputs }) => String(outputs.name).startsWith(`${hostPrefix}-${hex}`));
  return owners.find((owner) => owner.component === component) ?? owners.find(isOnHost);
}
