// What the guards remember of each machine, to tell whether a run would restart or rebuild it.
import { entriesFor } from "../../machines/inventory/discarded-disks";
import { BOOT_DISK, type WantedGroup } from "../../machines/inventory/planned-run";
import type { MachineState } from "../../runtime/changes";
import type { ClusterContext } from "../cloud/cluster-context";
import type { FleetSettings } from "./fleet";
import type { FleetMachine } from "./fleet-addresses";
import { flavorOf } from "../../runtime/flavors";
import { mapInput } from "../../validation/inputs";
import type { Input } from "@pulumi/pulumi";

type States = Record<string, Input<MachineState>>;

export class FleetStates {
  constructor(
    private readonly context: ClusterContext,
    private readonly wanted: WantedGroup & FleetSettings,
    private readonly machines: FleetMachine[],
  ) {}

  /** Each machine's state by its key, worked out from the settings alone. */
  planned(): States {
    return this.states(async (_machine, state) => state);
  }

  /** The planned states, with the id that each flavor has in the cloud today. */
  inCloud(): States {
    return this.states(async (machine, state) => {
      const flavor = await this.context.cloud.flavor(state.size);
      return { ...state, flavorId: flavor?.id, untold: await this.unrecordedOf(machine) };
    });
  }

  private states(complete: (machine: FleetMachine, planned: MachineState) => Promise<MachineState>): States {
    const stateOf = (machine: FleetMachine) =>
      mapInput(flavorOf(this.wanted, machine.number), async (size) =>
        complete(machine, { generation: await machine.generation, size }),
      );
    return Object.fromEntries(this.machines.map((machine) => [machine.key, stateOf(machine)]));
  }

  private async unrecordedOf({ number }: FleetMachine): Promise<MachineState["untold"]> {
    const { inventory, settings } = this.context;
    const { boot } = (await inventory.machinesOf(this.wanted)).get(number) ?? {};
    if (!boot || boot.generation) return undefined;
    const { name, role, installed } = this.wanted;
    const isDiscarded = entriesFor([name], number, BOOT_DISK).some((entry) =>
      settings.discardDisks.includes(entry),
    );
    return { holdsEtcd: role === "control-plane" && !installed && !isDiscarded };
  }
}
