// Servers that were made elsewhere, which the stack takes over with their ports and volumes.
import * as openstack from "@pulumi/openstack";
import type * as pulumi from "@pulumi/pulumi";
import type { BuiltMachine } from "../../machines/inventory/planned-run";
import { knownFlavorOf } from "../../model/node-group";
import { asOutput, refuse } from "../../runtime/arguments";
import { storedResources } from "../../runtime/stack-state";
import { pick } from "../../validation/shapes";
import type { Cloud } from "../cloud/cloud";
import type { ClusterNetwork } from "../cluster-network";
import type { FleetSettings } from "./fleet";
import type { FleetMachine } from "./fleet-addresses";
import { contains } from "../../model/cidr";

/** The key in a server's metadata which says that the stack did not build the server, and so can't log in to it. */
export const ADOPTED_KEY = "kube-foundation:adopted";

interface AdoptionArgs {
  network: ClusterNetwork;
  setting: string;
  group: FleetSettings;
  machines: FleetMachine[];
  built: Promise<Map<number, BuiltMachine>>;
}

/** Resolves if taking over, keeping or rebuilding the group's adopted servers is safe, and otherwise stops the program. */
export function safeToAdopt({ network, setting, group, machines, built }: AdoptionArgs): pulumi.Input<true> {
  const { cloud } = network.context;
  const settled = async (refusals: Promise<string[]>[]) => {
    const reasons = (await Promise.all(refusals)).flat();
    return reasons.length > 0
      ? refuse([`The servers of ${setting} are left as they are:`, ...reasons].join("\n  - "))
      : (true as const);
  };
  const adopted = storedResources().then(
    (stored) =>
      new Set(
        stored
          .filter(({ outputs }) => (outputs.metadata as Record<string, string> | null)?.[ADOPTED_KEY])
          .map(({ outputs }) => outputs.id),
      ),
  );
  const ofState = machines.map(async (machine) =>
    stateRefusals(
      machine,
      `${setting}.adopt.${machine.number}`,
      (await built).get(machine.number),
      await adopted,
    ),
  );
  if (!machines.some(({ adoption }) => adoption)) return settled(ofState);

  const facts = {
    ...pick(group, ["flavor", "nodeFlavors", "securityGroups", "dataDisks"]),
    subnet: network.subnets.nodeLayout,
  };
  return asOutput(facts).apply(async (known) => {
    const inState = await built;
    const fresh = machines.filter(({ adoption, number }) => adoption && !inState.get(number)?.boot);
    const groupIds = await Promise.all(
      known.securityGroups.map((name) => cloud.securityGroupId(`${setting}.securityGroups`, name)),
    );
    return settled([
      ...ofState,
      ...fresh.map((machine) => cloudRefusals(cloud, machine, { ...known, groupIds, parent: network })),
    ]);
  });
}

async function stateRefusals(
  machine: FleetMachine,
  entry: string,
  built: BuiltMachine | undefined,
  adopted: Set<unknown>,
) {
  const { adoption } = machine;
  if (!built?.boot) return [];
  const isRebuilt =
    built.boot.generation !== undefined && built.boot.generation !== (await machine.generation);
  if (!adoption) {
    const why = `${entry} is gone, but that server is still the adopted one. Put the entry back, or also raise the node's generation`;
    return adopted.has(built.boot.id) && !isRebuilt ? [why] : [];
  }
  if (built.boot.id !== adoption.serverId)
    return [`${entry} names another server than the one that this node has. Give it a number that is free`];
  return isRebuilt
    ? [`${entry} is set, and the node's generation is raised. To rebuild the node, also remove the entry`]
    : [];
}

type Wanted = pulumi.Unwrap<Pick<FleetSettings, "flavor" | "nodeFlavors" | "dataDisks">> & {
  subnet: { cidr: string };
  groupIds: string[];
  parent: pulumi.Resource;
};

/** Each of these would restart the server, cut its connections, or make the import fail half way. */
async function cloudRefusals(
  cloud: Cloud,
  { adoption, number }: FleetMachine,
  wanted: Wanted,
): Promise<string[]> {
  const { name, serverId, portId } = adoption as NonNullable<typeof adoption>;
  const [server, flavor, port] = await Promise.all([
    cloud.server(serverId),
    cloud.flavor(knownFlavorOf(wanted, number)),
    openstack.networking.getPort({ portId }, { parent: wanted.parent }).catch(() => undefined),
  ]);
  if (!server?.flavorId) return [`${name} is not there: the project has no server ${serverId}`];
  const lost = port?.allSecurityGroupIds.filter((id) => !wanted.groupIds.includes(id)) ?? [];
  const reasons = [
    server.name !== name && `is called ${server.name} in the cloud; write that name`,
    server.flavorId !== flavor?.id &&
      `has the flavor ${server.flavorId}, and would be resized; write that in nodeFlavors.${number}`,
    server.powerState !== "active" &&
      `is ${server.powerState}, and would be started; start it first, or leave it out`,
    port?.deviceId !== serverId && `does not have the port ${portId}`,
    port &&
      !port.allFixedIps.some((each) => each.includes(".") && contains(wanted.subnet.cidr, each)) &&
      `has no address in ${wanted.subnet.cidr}`,
    lost.length > 0 &&
      `would lose the security group ${lost.join(" and ")}; list it in securityGroups until the node is rebuilt`,
  ];
  return reasons.flatMap((reason) => (reason ? `${name} ${reason}` : []));
}
