// Security groups that somebody has added to the stack's ports. Pulumi neither sees nor removes them.
import { groupBy } from "../../model/group-by";
import { titlesById } from "../access/security-groups";
import { type Stack, textOf, titleOf } from "../stack";
import { named, type Phrase, say } from "../words";
import { OPENSTACK } from "./openstack-grants";

export function foreignSecurityGroups(found: Stack): Phrase[] {
  const titles = titlesById(found, OPENSTACK);
  const additions = found.all("networking.Port").flatMap((port) => {
    const own = [port.inputs.securityGroupIds].flat();
    if (!found.ownerOf(port) || own.some((id) => !textOf(id))) return [];
    const all = [port.outputs.allSecurityGroupIds ?? []].flat().map(String);
    return all
      .filter((id) => !own.includes(id))
      .map((id) => ({ group: titles.get(id) ?? id, name: titleOf(port) }));
  });
  return [...groupBy(additions, ({ group }) => group)].map(
    ([group, some]) =>
      say`The security group ${group} was added to ${named(some.map(({ name }) => name))}, and ${"up"} leaves it there.`,
  );
}
