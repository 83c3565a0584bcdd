import type * as pulumi from "@pulumi/pulumi";
import { type DataDisks, mayMount } from "../../model/data-disks";
import type { NodeGroupSettings } from "../../model/node-group";
import { asOutput } from "../../runtime/arguments";
import { type DynamicArgs, DynamicResource } from "../../runtime/dynamic";
import type { DevicesInputs } from "./devices-provider";
import type { FurtherInterface } from "./interfaces";
import type { Devices } from "./script";

const UUID_LENGTH = 36;

/** What one node has to set up, or nothing if its group has neither mounts nor further interfaces. */
export function devicesOf(
  dataDisks: DataDisks,
  serialOf: (disk: string) => pulumi.Input<string>,
  interfaces: pulumi.Input<FurtherInterface>[] = [],
): pulumi.Output<Devices> | undefined {
  if (!mayMount(dataDisks) && interfaces.length === 0) return undefined;
  const serials = Object.fromEntries(Object.keys(dataDisks).map((disk) => [disk, serialOf(disk)]));
  return asOutput({ dataDisks, serials, interfaces }).apply(({ dataDisks, serials, interfaces }) => ({
    mounts: Object.entries(dataDisks).flatMap(([disk, { mount: path, sizeGiB }]) =>
      path ? { disk, serial: `${serials[disk]}`, path, sizeGiB } : [],
    ),
    interfaces,
  }));
}

/** Sets a node's devices up over SSH. `after` attaches or grows them. */
export function keepDevices(
  name: string,
  inputs: DynamicArgs<DevicesInputs>,
  { parent, machine, after }: { parent: pulumi.Resource; machine: pulumi.Resource; after: pulumi.Resource[] },
): pulumi.Resource {
  const opts = { parent, dependsOn: after, deletedWith: machine, additionalSecretOutputs: ["privateKey"] };
  return new DynamicResource<DevicesInputs>("Devices", name, inputs, opts);
}

/** As long as any node's devices, but known before a disk or port exists, so that a preview can measure user data. */
export function sampleDevices({ dataDisks, networks }: Pick<NodeGroupSettings, "dataDisks" | "networks">) {
  const longest = { mac: "00:00:00:00:00:00", address: "000.000.000.000/00", mtu: 9000 };
  const interfaces = Object.keys(networks).map((network) => ({ network, ...longest }));
  return devicesOf(dataDisks, () => "0".repeat(UUID_LENGTH), interfaces);
}
