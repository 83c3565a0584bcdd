// A `renamedFrom` that is wrong would delete a group's machines, and build others.
import { firstNameOf, type PlannedRun } from "./planned-run";

export function mistakenRenames({ groups, machines, record, isPartial }: PlannedRun): string[] {
  const built = new Set(machines.map(({ group }) => group));
  const claimed = new Set(groups.map(firstNameOf));
  const recorded = new Map(Object.entries(record?.renamedFrom ?? {}));

  return groups.flatMap(({ name, renamedFrom, setting, nodes }) => {
    const given = `${setting}.renamedFrom is ${renamedFrom ?? "missing"}`;
    const candidates = [recorded.get(name) ?? name, renamedFrom && recorded.get(renamedFrom)];
    const first = candidates.find((each) => each && built.has(each) && !claimed.has(each));
    if (first) {
      const fix =
        first === name ? "Remove the setting" : `Write \`renamedFrom: ${first}\`, and keep it there`;
      return [`${given}, but the group's machines were built as ${first}, and would be deleted. ${fix}.`];
    }
    const orphans = isPartial ? [] : [...built].filter((group) => !claimed.has(group));
    if (!renamedFrom || built.has(renamedFrom) || nodes.length === 0 || orphans.length === 0) return [];
    return [
      `${given}, but the cluster has no machines of that group, and those of ${orphans.join(", ")} would be ` +
        "deleted. Write the group's earlier name.",
    ];
  });
}
