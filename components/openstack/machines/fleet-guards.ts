import * as pulumi from "@pulumi/pulumi";
import { diskSizesOf, Guard } from "../../runtime/guard";
import {
  fixedAddressesOf,
  fixedOfGroup,
  type FixedValue,
  type MachineState,
  movedComponent,
} from "../../runtime/changes";
import type { FleetArgs } from "./fleet";
import { buildRefusals, flavorRefusals } from "./fleet-checks";
import { fixedOfNetworks } from "./further-ports";
import { guardUserData } from "../../settings/user-data-guard";

interface FleetGuardArgs extends Pick<FleetArgs, "network" | "group" | "setting"> {
  machines: Record<string, pulumi.Input<MachineState>>;
  sampleUserData: pulumi.Input<string | undefined>;
  fixed?: Record<string, FixedValue>;
  /** The servers and volumes, once all are declared. */
  built: Promise<pulumi.Resource[]>;
  /** Whether the state has machines of the group. */
  inState: Promise<boolean>;
  /** Resolves once the checks for lost data and for changes made in the cloud have passed. */
  passed: pulumi.Output<true>;
  imageId: pulumi.Output<string>;
}

/** Makes a fleet's guards, and gives the one that its servers wait for beside the cluster's other guards. */
export function guardFleet(name: string, args: FleetGuardArgs, parent: pulumi.Resource): Guard {
  const { network, group, setting, machines, sampleUserData, built, inState, passed, imageId } = args;
  const hasNodes = group.nodes.length > 0;

  const reasons = buildRefusals(network, setting, group);
  const reasonsBySize = pulumi.output(flavorRefusals(network.context.cloud, setting, group));
  pulumi.all([reasons, reasonsBySize]).apply(([general, bySize]) => {
    for (const why of hasNodes ? [...general, ...Object.values(bySize)] : []) {
      void pulumi.log.warn(`No new machine can be built here: ${why}`, parent);
    }
  });
  const builds = pulumi.output({ machines, obstacles: reasons, sizeObstacles: reasonsBySize });

  const ofGroup = fixedOfGroup(
    { setting, renamedFrom: group.renamedFrom },
    { ...fixedAddressesOf(group), ...fixedOfNetworks(group) },
  );
  const fixed = hasNodes ? { ...args.fixed, ...ofGroup } : {};
  const ifNew = inState.then((has) => (has ? [movedComponent(name)] : []));
  network.context.guard(`${name}-guard`, { fixed, builds, ifNew, passed }, parent);

  const disks = diskSizesOf(setting, hasNodes ? group.dataDisks : {});
  // This guard remembers what was really built, so that a disk that failed to grow may go back to the size that it
  // still has.
  new Guard(`${name}-built`, { disks, builds, imageId }, { parent, dependsOn: built });

  // User data may hold the API's address, so this guard stays out of the barrier that the balancer waits for.
  return guardUserData(name, { setting, machines, sampleUserData }, parent);
}
