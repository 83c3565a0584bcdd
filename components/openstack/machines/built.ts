// The servers and volumes that the state holds of one cluster.
import type { StoredResource } from "../../runtime/stack-state";
import type { BuiltMachine } from "../../machines/inventory/planned-run";
import { GENERATION_KEY } from "../../model/node-group";

const FLEETS = ["NodeGroup", "Bastion", "HaproxyL7Tier", "KubeApiLoadBalancer"];

/** `declared` has the group's first name for each component of the cluster that has machines. */
export function builtMachines(
  stored: StoredResource[],
  cluster: string,
  declared: Map<string, string>,
): BuiltMachine[] {
  const nodeGroups = new Map(
    stored.flatMap((each) => (each.kind === "NodeGroup" ? [[each.name, each]] : [])),
  );
  const machines = new Map<string, BuiltMachine>();

  for (const { kind, parentKind = "", name, outputs } of stored) {
    if (!["Instance", "Volume"].includes(kind) || !FLEETS.includes(parentKind)) continue;
    const { component, number, disk } = partsOf(name, kind, parentKind);
    const groupOutputs = parentKind === "NodeGroup" ? nodeGroups.get(component)?.outputs : undefined;
    const isOurs =
      declared.has(component) ||
      groupOutputs?.cluster === cluster ||
      outputs.name === `${cluster}-${name.replace(".", "-")}`;
    if (!isOurs) continue;

    const group = (groupOutputs?.group as string | undefined) ?? declared.get(component) ?? component;
    const machine = machines.get(`${group} ${number}`) ?? {
      group,
      number,
      isControlPlane: groupOutputs?.role === "control-plane",
      dataDisks: [],
    };
    machines.set(`${group} ${number}`, machine);
    const metadata = outputs.metadata as Record<string, string> | null | undefined;
    if (disk) machine.dataDisks.push(disk);
    else
      Object.assign(machine, {
        outputs,
        boot: { id: String(outputs.id), generation: metadata?.[GENERATION_KEY] },
      });
  }
  return [...machines.values()];
}

/** A server is `<component>-<number>`, or the bastion just `<component>`, and a volume adds `.<disk>`. */
function partsOf(name: string, kind: string, parentKind: string) {
  if (parentKind === "Bastion") return { component: name, number: 1 };
  const [, component = name, number, disk] = /^(.*)-(\d+)(?:\.([^.]+))?$/s.exec(name) ?? [];
  return { component, number: Number(number), disk: kind === "Volume" ? disk : undefined };
}
