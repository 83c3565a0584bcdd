// What changes about machines while no resource does: the names of their groups, and their protection.
import { MACHINE_KINDS, PROTECTABLE } from "./kinds";
import type { Preview } from "./preview";
import { diskTitle, isDisk } from "./machines";
import type { Stack } from "./stack";
import { named, ours, type Phrase, say } from "./words";

/** Each group's name in the settings, and the name that its machines have. */
function groupsOf(stack: Stack) {
  return stack
    .components()
    .flatMap(({ urn, summary: { groups = {}, renamedFrom = {} } }) =>
      Object.keys(groups).map((name) => ({ urn, name, firstName: renamedFrom[name] ?? name })),
    );
}

/** The name that a group has in the settings, from the name that its machines have. */
export function currentNameOf(stack: Stack, firstName: string): string {
  return groupsOf(stack).find((group) => group.firstName === firstName)?.name ?? firstName;
}

export function renamedGroups({ before, after }: Preview): Phrase[] {
  const olds = new Map(groupsOf(before).map(({ urn, firstName, name }) => [`${urn} ${firstName}`, name]));
  return groupsOf(after).flatMap(({ urn, firstName, name }) => {
    const old = olds.get(`${urn} ${firstName}`) ?? name;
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
