// The nodes, routes and records that change.
import { isDeepStrictEqual } from "node:util";
import { RECORD_KINDS } from "./kinds";
import { groupBy } from "../model/group-by";
import type { RouteSummary } from "../handoff/summary-inputs";
import type { Change, Preview } from "./preview";
import { diskTitle, isDisk, type MachineChange } from "./machines";
import { inOrder, type Resource, type Stack, textOf, titleOf } from "./stack";
import { listed, named, ours, patternOf, type Phrase, say } from "./words";

const FATES = {
  deleted: "Deleted",
  rebuilt: "Replaced",
  restarted: "Restarted",
  added: "Added",
  changed: "Changed while running",
};

const ASPECTS: Record<string, string> = {
  flavorId: "flavor",
  memoryMiB: "memory",
  vcpu: "cpus",
  disks: "dataDisks",
};

export function machineChanges({ changes }: Preview, machines: MachineChange[]): Phrase[] {
  const ofMachines = Object.entries(FATES).flatMap(([fate, done]) => {
    const some = machines.filter((machine) => machine.fate === fate);
    const byGroup = groupBy(some, ({ place }) => `${place?.cluster} ${place?.group}`);
    return [...byGroup.values()].map((group) => {
      const aspects = new Set(group.flatMap(({ keys }) => keys.map((key) => ASPECTS[key] ?? key)));
      const why = fate !== "rebuilt" && aspects.size > 0 ? say`, for ${listed([...aspects])}` : say``;
      return say`${ours(done)}: ${named(group.map(({ name }) => name))}${why}.`;
    });
  });

  const bootDisks = new Set(machines.map(({ resource }) => `${resource.name}-boot`));
  const disks = changes.filter(({ resource }) => isDisk(resource));
  const added = disks.filter(({ action, resource }) => action === "create" && !bootDisks.has(resource.name));
  const grown = disks.filter(
    ({ action, keys }) => action === "update" && keys.some((key) => /^size/.test(key)),
  );
  const ofDisks = (done: string, some: Change[]) =>
    some.length > 0 ? [say`${ours(done)}: ${named(some.map(({ resource }) => diskTitle(resource)))}.`] : [];
  return [...ofMachines, ...ofDisks("New disks", added), ...ofDisks("Larger disks", grown)];
}

export function routeChanges({ before, after, changes }: Preview): Phrase[] {
  const [olds, news] = [routesOf(before), routesOf(after)];
  const lines = [...new Map([...olds, ...news])]
    .sort(([one], [other]) => inOrder(one, other))
    .flatMap(([key, { match }]) => describeRoute(match, olds.get(key)?.route, news.get(key)?.route));

  // Certificates and raw lines are secret, so an update of a `Push` is the only sign that they change.
  const reloaded = changes
    .filter(({ action, resource }) => action === "update" && resource.kind === "Push")
    .map(({ resource }) => textOf((resource.inputs.host as { name?: string })?.name) ?? resource.name);
  return [
    ...lines,
    ...(reloaded.length > 0 ? [say`HAProxy is brought up to date on ${named(reloaded)}.`] : []),
  ];
}

function routesOf(stack: Stack) {
  const entries = stack
    .components()
    .flatMap(({ urn, summary }) =>
      Object.entries(summary.routes ?? {}).map(
        ([match, route]) => [`${urn} ${match}`, { match, route }] as const,
      ),
    );
  return new Map(entries);
}

function describeRoute(match: string, old?: RouteSummary, next?: RouteSummary): Phrase[] {
  if (!next) return [say`Removed: ${match}.`];
  if (!old) return [say`Added: ${match} to ${serversOf(next)}${next.tls ? say`, TLS ${next.tls}` : say``}.`];
  const keys = (Object.keys({ ...old, ...next }) as (keyof RouteSummary)[]).sort();
  const differences = keys
    .filter((key) => !isDeepStrictEqual(old[key], next[key]))
    .map((key) => say`${key} from ${shown(old[key])} to ${shown(next[key])}`);
  return differences.length > 0 ? [say`Changed: ${match}, ${listed(differences)}.`] : [];
}

function serversOf({ group, addresses, port }: RouteSummary): Phrase {
  const servers = group ?? (addresses ? listed(addresses, 3) : say`addresses that the program computes`);
  return say`port ${port} of ${servers}`;
}

function shown(value: unknown): string | Phrase {
  if (value === undefined) return say`unset`;
  return typeof value === "object" && !Array.isArray(value) ? JSON.stringify(value) : `${value}`;
}

const RECORD_ACTIONS = { create: "Added", update: "Changed", replace: "Changed", delete: "Removed" };

/** The records of a group's nodes share a line. */
export function recordChanges({ changes }: Preview): Phrase[] {
  const records = changes
    .filter(({ resource }) => RECORD_KINDS.includes(resource.kind))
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
      const why = keys.length > 0 ? say` (${listed(keys)})` : say``;
      const names = named(some.map((change) => change.resource.name));
      return say`${ours(action)} ${some.length} × ${resource.kind}${why}: ${names}`;
    });
}
