// What changes about machines while no resource does: the names of their groups, and their protection.
import { MACHINE_KINDS, PROTECTABLE } from "./kinds";
import type { Preview } from "./preview";
import { diskTitle, isDisk } from "./machines";
import type { Stack } from "./stack";
import { named, ours, type Phrase, say } from "./words";

/** Each group's name, by its component and the name that its machines have. */
function groupsOf(stack: Stack): Map<string, string> {
  const entries = stack
    .components()
    .flatMap(({ urn, summary: { groups = {}, renamedFrom = {} } }) =>
      Object.keys(groups).map((name) => [`${urn} ${renamedFrom[name] ?? name}`, name] as const),
    );
  return new Map(entries);
}

/** The name that a group has in the settings, from the name that its machines have. */
export function currentNameOf(stack: Stack, firstName: string): string {
  const renames = stack.components().flatMap(({ summary }) => Object.entries(summary.renamedFrom ?? {}));
  return renames.find(([, first]) => first === firstName)?.[0] ?? firstName;
}

export function renamedGroups({ before, after }: Preview): Phrase[] {
  const olds = groupsOf(before);
  return [...groupsOf(after)].flatMap(([key, name]) => {
    const old = olds.get(key) ?? name;
    return old === name ? [] : [say`Renamed: the group ${old} to ${name}, with its machines and disks.`];
  });
}

export function protectionChanges({ before, after }: Preview): { lifted: Phrase[]; added: Phrase[] } {
  const wasProtected = new Map(before.resources.map(({ urn, protect = false }) => [urn, protect]));
  const lasting = after.resources.filter(
    (each) => isDisk(each) || [...MACHINE_KINDS, ...PROTECTABLE].includes(each.kind),
  );
  const line = (done: string, isProtected: boolean) => {
    const some = lasting.filter(
      ({ urn, protect = false }) => protect === isProtected && wasProtected.get(urn) === !protect,
    );
    return some.length > 0 ? [say`${ours(done)}: ${named(some.map(diskTitle))}.`] : [];
  };
  return { lifted: line("No longer protected", false), added: line("Newly protected", true) };
}
