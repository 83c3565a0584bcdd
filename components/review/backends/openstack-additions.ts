// Rules and security groups that somebody has added to what the stack owns. Pulumi neither sees nor removes them.
import { groupBy } from "../../model/group-by";
import { EVERYONE } from "../../validation/addresses";
import { Ranges } from "../access/ranges";
import { describeTraffic } from "../access/sentences";
import { type Stack, textOf, titleOf } from "../stack";
import { named, type Phrase, say } from "../words";
import { trafficOf } from "./openstack-grants";

export function foreignSecurityGroups(found: Stack): Phrase[] {
  const titles = new Map(found.all("networking.SecGroup").map((group) => [group.id, titleOf(group)]));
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

/** A row of `openstack security group rule list`. */
export type RuleRow = Record<string, string | null | undefined>;

export function foreignRules(found: Stack, rows: RuleRow[]): Phrase[] {
  const titles = new Map(found.all("networking.SecGroup").map((group) => [group.id, titleOf(group)]));
  // A group that keeps Neutron's default rules is a program's own, and has rules that no resource stands for.
  const closed = new Set(
    found
      .all("networking.SecGroup")
      .filter(({ inputs }) => inputs.deleteDefaultRules)
      .map(({ id }) => id),
  );
  const own = new Set(found.all("networking.SecGroupRule").map(({ id }) => id));
  const ranges = new Ranges(found);
  return rows
    .filter((row) => closed.has(`${row["Security Group"]}`) && !own.has(`${row.ID}`))
    .map((row) => {
      const group = titles.get(`${row["Security Group"]}`) ?? "";
      const [first = 0, last = first] = `${row["Port Range"] ?? ""}`.split(":").map(Number);
      const traffic = describeTraffic(trafficOf(row["IP Protocol"], first, last));
      const remote = row["Remote Security Group"] ?? row["Remote Address Group"];
      const range = row["IP Range"] ?? (row.Ethertype === "IPv6" ? "::/0" : EVERYONE);
      const members = remote ? (titles.get(remote) ?? remote) : undefined;
      const effect =
        row.Direction === "egress"
          ? say`The members of ${group} may connect to ${members ?? range} on ${traffic}`
          : say`${members ? say`The members of ${members}` : ranges.sender(range).phrase} can reach ${group} on ${traffic}`;
      return say`${effect}, by a rule that ${"up"} leaves there. To remove it, run ${`openstack security group rule delete ${row.ID}`}.`;
    });
}
