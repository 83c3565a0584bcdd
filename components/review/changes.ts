// The DNS records that change, and the list of all resources that do.
import { isDeepStrictEqual } from "node:util";
import { RECORD_KINDS } from "./kinds";
import { groupBy } from "../model/group-by";
import type { Change, Preview } from "./preview";
import { inOrder, type Resource, textOf, titleOf } from "./stack";
import { identifier, listed, named, ours, patternOf, type Phrase, say } from "./words";

const RECORD_ACTIONS = { create: "Added", update: "Changed", replace: "Changed", delete: "Removed" };

/** The records of a group's nodes share a line. */
export function recordChanges({ changes }: Preview): Phrase[] {
  const records = changes
    .filter(({ resource, isRepair }) => RECORD_KINDS.includes(resource.kind) && !isRepair)
    .flatMap(({ action, resource, old }) =>
      action === "release" ? [] : { done: RECORD_ACTIONS[action], resource, old, name: recordName(resource) },
    )
    .sort((one, other) => inOrder(one.name, other.name));

  return [...groupBy(records, ({ done, name }) => `${done} ${patternOf(name)}`).values()].map((alike) => {
    const [{ done, name, resource, old }] = alike as [(typeof alike)[number]];
    if (alike.length > 1) return say`${ours(done)}: ${named(alike.map((record) => record.name))}.`;
    const moves = old && !isDeepStrictEqual(valuesOf(old), valuesOf(resource));
    const earlier = moves ? say` instead of ${listed(valuesOf(old))}` : say``;
    return say`${ours(done)}: ${name}, pointing to ${listed(valuesOf(resource))}${earlier}.`;
  });
}

const recordName = (record: Resource) => titleOf(record).replace(/\.$/, "");

function valuesOf({ inputs }: Resource): (string | Phrase)[] {
  return [inputs.records ?? inputs.value]
    .flat()
    .map((value) => textOf(value)?.replace(/\.$/, "") ?? say`a new address`);
}

/** Every change in Pulumi's own terms, with the names of the inputs that differ and none of their values. */
export function resourceChanges({ changes }: Preview): Phrase[] {
  const ofResources = changes.filter(({ resource }) => resource.custom);
  const alike = groupBy(ofResources, ({ action, resource, keys }) => `${action} ${resource.kind} ${keys}`);
  return [...alike]
    .sort(([one], [other]) => inOrder(one, other))
    .map(([, some]) => {
      const [{ action, resource, keys }] = some as [Change];
      const why = keys.length > 0 ? say` (${listed(keys.map(identifier))})` : say``;
      const names = named(some.map((change) => change.resource.name));
      return say`${ours(action)} ${some.length} × ${identifier(resource.kind)}${why}: ${names}`;
    });
}
