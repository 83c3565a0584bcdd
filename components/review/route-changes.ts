// The routes that come, go and change.
import { isDeepStrictEqual } from "node:util";
import type { RouteSummary } from "../handoff/summary-inputs";
import { groupBy } from "../model/group-by";
import type { RecordedValue } from "../model/setting-entries";
import { routeTables, type RouteTable } from "./access/routes";
import type { Preview } from "./preview";
import { describeChange, routeKeyOf, type SettingChange } from "./settings";
import { inOrder, type Stack, textOf } from "./stack";
import { identifier, listed, named, type Phrase, say } from "./words";

export function routeChanges({ before, after, changes }: Preview, settings: SettingChange[]): Phrase[] {
  const recorded = groupBy(
    settings.flatMap(({ path, ...values }) => {
      const [route, key] = routeKeyOf(path) ?? [];
      return route && key ? [{ route, path: key, ...values }] : [];
    }),
    ({ route }) => route,
  );
  const lines = routeTables(before, after).flatMap(([olds, news]) =>
    [...new Set([...olds.routes.keys(), ...news.routes.keys()])].sort(inOrder).flatMap((name) => {
      const [old, next] = [olds.routes.get(name), news.routes.get(name)];
      if (!next) return removed(name, news);
      if (!old) return added(name, next, after);
      const differences = recorded.get(name) ?? differencesOf(old, next);
      const clauses = differences.map((change) => say`${identifier(change.path)} ${describeChange(change)}`);
      return clauses.length > 0 ? say`Changed: ${name}, whose ${listed(clauses, 20)}.` : [];
    }),
  );

  const reloaded = changes
    .filter(({ action, resource, isRepair }) => action === "update" && resource.kind === "Push" && !isRepair)
    .map(({ resource }) => textOf((resource.inputs.host as { name?: string })?.name) ?? resource.name);
  return [
    ...lines,
    ...(reloaded.length > 0 ? [say`HAProxy is brought up to date on ${named(reloaded)}.`] : []),
  ];
}

function removed(name: string, remaining: RouteTable): Phrase {
  const heir = remaining.serving(name) ?? remaining.serving(`${name}/`);
  return heir ? say`Removed: ${name}. The route ${heir} takes its requests.` : say`Removed: ${name}.`;
}

function added(name: string, route: RouteSummary, stack: Stack): Phrase {
  const { group, addresses, port } = route;
  const servers = group ?? (addresses ? listed(addresses, 3) : say`addresses that the program computes`);
  const tls = stack.setting(`ingress.routes[${name}].tls`) ?? route.tls;
  const encryption = !tls ? say`` : tls === "none" ? say`, without TLS` : say`, TLS ${tls}`;
  return say`Added: ${name} to port ${port} of ${servers}${encryption}.`;
}

/** For a route that is no stack file's, and so has no recorded settings. */
function differencesOf(old: RouteSummary, next: RouteSummary): SettingChange[] {
  const shown = (value: unknown): RecordedValue | undefined =>
    Array.isArray(value) || value === undefined
      ? value
      : typeof value === "object"
        ? JSON.stringify(value)
        : `${value}`;
  return (Object.keys({ ...old, ...next }) as (keyof RouteSummary)[])
    .filter((key) => !isDeepStrictEqual(old[key], next[key]))
    .sort()
    .map((key) => ({ path: key, old: shown(old[key]), next: shown(next[key]) }));
}
