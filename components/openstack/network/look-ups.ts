// Finds the parts of a network that exist already. A refusal names the `setting` that gives the part.
import * as openstack from "@pulumi/openstack";
import type * as pulumi from "@pulumi/pulumi";
import { asOutput, refuse } from "../../runtime/arguments";
import { byIdOrName, single } from "../cloud/cloud";

/** Subnets of different networks may share a name, so a name is looked up within `networkId` if that is given. */
export function findSubnet(
  setting: string,
  given: pulumi.Input<string>,
  networkId: pulumi.Input<string> | undefined,
  parent: pulumi.Resource,
) {
  return asOutput({ given, networkId }).apply(async ({ given, networkId }) => {
    const subnet = await byIdOrName(setting, given, "subnet", {
      byId: () => openstack.networking.getSubnet({ subnetId: given }, { parent }),
      byName: () => openstack.networking.getSubnet({ name: given, networkId }, { parent }),
    });
    return subnet.ipVersion === 4 ? subnet : refuse(`${setting} is IPv6: name an IPv4 subnet`);
  });
}

export function findNetwork(setting: string, nameOrId: pulumi.Input<string>, parent: pulumi.Resource) {
  return asOutput(nameOrId).apply(
    (given) =>
      byIdOrName(setting, given, "network", {
        byId: () => openstack.networking.getNetwork({ networkId: given }, { parent }),
        byName: () => openstack.networking.getNetwork({ name: given }, { parent }),
      }) as Promise<{ id: string; mtu: number }>,
  );
}

export function findRouter(nameOrId: pulumi.Input<string>, parent: pulumi.Resource) {
  return asOutput(nameOrId).apply((given) =>
    byIdOrName("network.existing.routerId", given, "router", {
      byId: () => openstack.networking.getRouter({ routerId: given }, { parent }),
      byName: () => openstack.networking.getRouter({ name: given }, { parent }),
    }),
  );
}

export function findOnlySubnet(setting: string, networkId: pulumi.Output<string>, parent: pulumi.Resource) {
  return networkId.apply(async (networkId) => {
    const lookUp = openstack.networking.getSubnet({ networkId, ipVersion: 4 }, { parent });
    const fix = `write one from \`openstack subnet list --network ${networkId}\``;
    return (
      (await single(lookUp)) ??
      refuse(`${setting} is missing, and the network has no single IPv4 subnet: ${fix}`)
    );
  });
}
