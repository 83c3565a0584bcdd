// What a cluster on STACKIT refuses before anything changes: settings that can't change, and builds that would fail.
import * as pulumi from "@pulumi/pulumi";
import { tooSmallForKubeadm } from "../kubeadm/settings/rules";
import { firstNameOf } from "../machines/inventory/planned-run";
import { knownFlavorOf } from "../model/node-group";
import { asOutput } from "../runtime/arguments";
import { fixedAddressesOf, fixedOfGroup, movedComponent } from "../runtime/changes";
import { diskSizesOf, Guard } from "../runtime/guard";
import { storedResources } from "../runtime/stack-state";
import { pick } from "../validation/shapes";
import { listBalancers } from "./cloud/client";
import type { MachineGroup } from "./plan/groups";
import type { Site } from "./site";

export function guardCluster(site: Site): Guard {
  const { name, settings, inventory, parent } = site;
  const { clusterName, stackit, network, api, ingress } = settings;
  const fixed = (value: pulumi.Input<string> | undefined, consequence: string) => ({
    value: value ?? "none",
    wayOut: `${consequence}. Set it back, or build a new stack beside this one`,
  });
  const moving = "every machine would be built anew elsewhere";
  const losing = "the address that clients know would be given up";
  const values = {
    clusterName: fixed(clusterName, "running nodes would keep their old host names"),
    "stackit.projectId": fixed(stackit.projectId, moving),
    "stackit.region": fixed(stackit.region, moving),
    "network.existing.networkId": fixed(network.existing.networkId, moving),
    ...(!network.existing.networkId && { "network.cidr": fixed(network.cidr, moving) }),
    "api.floatingIp": fixed(api.floatingIp, losing),
    ...(ingress && {
      "ingress.floatingIp": fixed(ingress.floatingIp, losing),
      "ingress.proxyProtocol": fixed(
        `${ingress.proxyProtocol}`,
        "the balancer and HAProxy would disagree for a while",
      ),
    }),
    ...Object.assign({}, ...site.groups.filter(({ nodes }) => nodes.length > 0).map(fixedValuesOf)),
  };
  return new Guard(
    name,
    { fixed: values, ifNew: firstRunRefusals(site), passed: inventory.passed() },
    { parent },
  );
}

function fixedValuesOf(group: MachineGroup) {
  const wayOut = "running nodes would stay what they are. Set it back, or add a new group and empty this one";
  return fixedOfGroup(group, { role: { value: group.role, wayOut }, ...fixedAddressesOf(group) });
}

/** The provider's look-up prints an error for a balancer that is not there, so the client is asked. */
async function firstRunRefusals({ name, settings: { clusterName }, project, parent }: Site) {
  const stored = await storedResources();
  if (
    stored.some(
      ({ kind, parentKind, name: own }) =>
        kind === "Guard" && parentKind === "StackitCluster" && own === name,
    )
  ) {
    return [];
  }
  if (stored.some(({ kind, outputs }) => kind === "Network" && outputs.name === clusterName))
    return [movedComponent(name)];
  const balancer = `${clusterName}-api`;
  return asOutput(pick(project, ["projectId", "region"])).apply(async (place) => {
    const found = await listBalancers(place).catch(async ({ message }: Error) => {
      await pulumi.log.warn(
        `Not checked: whether another stack has the name ${clusterName}. ${message}`,
        parent,
      );
      return [];
    });
    const why = `this project has a load balancer ${balancer}, which this stack did not make`;
    return found.some(({ name }) => name === balancer)
      ? [`clusterName "${clusterName}" is taken: ${why}`]
      : [];
  });
}

/**
 * A rebuild deletes the old server first, so the new one's image and machine type have to be there. `made` are the
 * group's servers and volumes, after which a second guard remembers what was really built.
 */
export function guardGroup(
  site: Site,
  group: MachineGroup,
  machines: pulumi.Inputs,
  made: Promise<pulumi.Resource[]>,
): Guard {
  const { project, parent, inventory, settings } = site;
  const { setting, image, nodes, role } = group;
  const name = `${site.name}-${firstNameOf(group)}`;
  const obstacles = project
    .lookUp<{ minDiskSize: number }>("getImage", { imageId: image }, parent)
    .apply(({ error, minDiskSize = 0 }) =>
      asOutput(group.diskGiB).apply((diskGiB) => {
        if (error) return [`the image of ${setting} was not found: ${error}`];
        return diskGiB < minDiskSize
          ? [`${setting}.diskGiB is ${diskGiB}, and its image needs ${minDiskSize}; raise it`]
          : [];
      }),
    );

  const refusalOf = (type: string, hasMachines: boolean) =>
    project
      .lookUp<{ name: string; vcpus: number; ram: number }>(
        "getMachineType",
        { filter: `name == ${JSON.stringify(type)}` },
        parent,
      )
      .apply(({ name: found, vcpus, ram, error }) => {
        const sizes = { cpus: vcpus, memoryMiB: ram };
        const [tooSmall] =
          role === "control-plane" && settings.install ? tooSmallForKubeadm(settings.install, sizes) : [];
        if (found) return tooSmall && `${setting}'s flavor "${type}" is too small: ${tooSmall[1]}`;
        // A first server that STACKIT refuses costs nothing, so a project that can't look types up may still start.
        if (!hasMachines) return undefined;
        return error
          ? `the machine type "${type}" can't be looked up, which needs \`stackit:enableBetaResources: true\`: ${error}`
          : `${setting}'s flavor "${type}" is no machine type; choose one from \`stackit server machine-type list\``;
      });
  const sizeObstacles = asOutput(pick(group, ["flavor", "nodeFlavors"])).apply(async (flavors) => {
    const hasMachines = (await inventory.machinesOf(group)).size > 0;
    const types = [...new Set(nodes.map((number) => knownFlavorOf(flavors, number)))];
    return asOutput(Object.fromEntries(types.map((type) => [type, refusalOf(type, hasMachines)])));
  });

  const builds = pulumi.output({ machines, obstacles, sizeObstacles }) as never;
  const disks = diskSizesOf(setting, group.dataDisks);
  new Guard(`${name}-built`, { disks, builds, imageId: image }, { parent, dependsOn: made });
  return new Guard(`${name}-guard`, { builds }, { parent });
}
