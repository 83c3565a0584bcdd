// The servers and volumes that the state holds of one cluster.
import type { BuiltMachine } from "../../machines/inventory/planned-run";
import type { StoredResource } from "../../runtime/stack-state";
import { ownLabelsIn } from "../plan/labels";

export function builtMachines(stored: StoredResource[], cluster: string): BuiltMachine[] {
  const machines = new Map<string, BuiltMachine>();
  for (const { kind, parentKind, outputs } of stored) {
    const { group = "", number, role, generation, disk, ...labels } = ownLabelsIn(outputs.labels);
    if (parentKind !== "StackitCluster" || !["Server", "Volume"].includes(kind) || labels.cluster !== cluster)
      continue;
    const key = `${group} ${number}`;
    const machine = machines.get(key) ?? {
      group,
      number: Number(number),
      isControlPlane: role === "control-plane",
      dataDisks: [],
    };
    machines.set(key, machine);
    if (disk) machine.dataDisks.push(disk);
    else Object.assign(machine, { outputs, boot: { id: `${outputs.serverId}`, generation } });
  }
  return [...machines.values()];
}
