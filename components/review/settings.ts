// The settings that change, from the record that each run leaves in the state.
import { isDeepStrictEqual } from "node:util";
import type { RecordedValue } from "../model/setting-entries";
import { hasUnknowns } from "../runtime/unknown";
import { type Finding, finding } from "./finding";
import type { Preview } from "./preview";
import { inOrder } from "./stack";
import { identifier, listed, ours, type Phrase, say } from "./words";

export interface SettingChange {
  path: string;
  old?: RecordedValue;
  next?: RecordedValue;
}

const isUnset = (value: RecordedValue | undefined) =>
  value === undefined || (Array.isArray(value) && value.length === 0);

/** None in a new stack, whose resources say all. */
export function settingChanges({ before, after }: Preview): SettingChange[] {
  const [olds, news] = [before.settings, after.settings];
  if (!olds || !news) return [];
  const components = [before, after].map(
    ({ resources }) =>
      new Set(resources.filter(({ custom }) => !custom).map(({ kind, name }) => `${kind} "${name}"`)),
  );
  // A component that comes or goes is told by its resources.
  const isOfLastingComponent = (path: string) => {
    const subject = /^(\w+ ".*"): /.exec(path)?.[1];
    return (
      !subject ||
      components.every((some) => some.has(subject)) ||
      !components.some((some) => some.has(subject))
    );
  };
  return Object.keys({ ...olds, ...news })
    .map((path) => ({ path, old: olds[path], next: news[path] }))
    .filter(({ old, next }) => !isDeepStrictEqual(old, next) && !(isUnset(old) && isUnset(next)))
    .filter(({ path }) => isOfLastingComponent(path))
    .sort((one, other) => inOrder(one.path, other.path));
}

const isConcealed = (value: RecordedValue | undefined) => typeof value === "object" && !Array.isArray(value);
const shown = (value: RecordedValue) => listed([value].flat().map(String), 20);

/** What happens to a value, as the rest of a sentence whose subject is the setting. */
export function describeChange({ old, next }: Omit<SettingChange, "path">): Phrase {
  if (hasUnknowns(next)) return say`gets a value that is not known yet`;
  if (isConcealed(old) || isConcealed(next)) {
    return ours(isUnset(old) ? "is set" : isUnset(next) ? "is removed" : "changes");
  }
  if (old === undefined || isUnset(old)) return say`is set to ${shown(next ?? "")}`;
  if (next === undefined || isUnset(next)) return say`is removed, and was ${shown(old)}`;
  if (Array.isArray(old) && Array.isArray(next)) {
    const without = (items: string[], others: Set<string>) => items.filter((item) => !others.has(item));
    const [gained, lost] = [without(next, new Set(old)), without(old, new Set(next))];
    const clauses = [
      gained.length > 0 && say`gains ${shown(gained)}`,
      lost.length > 0 && say`loses ${shown(lost)}`,
    ];
    const [first, second] = clauses.filter((clause) => clause !== false);
    if (first) return second ? say`${first}, and ${second}` : first;
  }
  return say`changes from ${shown(old)} to ${shown(next)}`;
}

/** Splits the path of a route's setting into the route's name and the setting's key. */
export const routeKeyOf = (path: string) =>
  /^ingress\.routes\[(.*)\]\.(.+)$/s.exec(path)?.slice(1) as [string, string] | undefined;

/** The settings that only a machine's first boot reads. */
const FIRST_BOOT =
  /(^|: )machines\.(?!keyGeneration)|(^|[. ])(image|imageChecksum|userData|networkConfig|keyPair)$|^(openshift|constellation)\.(?!debug)/;

const DEVICE = /\.dataDisks\.[^.]+\.mount$/;

const CERTIFICATE = /^ingress\.certificates\.[^.]+$/;

/** Routes have a section of their own. A new stack's certificates are listed too, as no resource shows them. */
export function settingLines({ before, after }: Preview, changes: SettingChange[]): Phrase[] {
  const ofNewStack = Object.entries((before.settings ? undefined : after.settings) ?? {})
    .filter(([path]) => CERTIFICATE.test(path))
    .map(([path, next]) => ({ path, next }));
  const paths = new Set(changes.map(({ path }) => path));
  // Without SSH only cloud-init sets a node's devices up.
  const isForLater = (path: string) => FIRST_BOOT.test(path) || (DEVICE.test(path) && !hasSsh);
  const hasSsh = [before, after].some((stack) =>
    stack.all("Devices").some(({ inputs }) => inputs.isReachable),
  );
  return [...changes, ...ofNewStack]
    .filter(
      ({ path }) => !routeKeyOf(path) && !(path.endsWith(".pem") && paths.has(path.slice(0, -".pem".length))),
    )
    .map((change) => {
      const scope = isForLater(change.path) ? ", for machines that are made afterwards" : "";
      return say`${identifier(change.path)} ${describeChange(change)}${ours(scope)}.`;
    });
}

export function* settingFindings({ before, after }: Preview, changes: SettingChange[]): Iterable<Finding> {
  if (after.settings && !before.settings && before.resources.some(({ custom }) => custom)) {
    const why = say`The state has no record of them, as in a stack from release 0.1.0, or one whose first ${"up"} did not finish.`;
    yield finding("disruptive", say`**This summary can't tell which settings change.** ${why}`);
  }

  const raw = changes
    .filter(({ path }) => /(^ingress|: ingress|").*[. ]raw(\.\w+)?$/.test(path))
    .map(({ path }) => path);
  if (raw.length > 0) {
    yield finding(
      "disruptive",
      say`**This summary can't judge raw HAProxy lines,** which change in ${listed(raw)}.`,
    );
  }
  const withoutTls = changes.flatMap(({ path, old, next }) => {
    const [route, key] = routeKeyOf(path) ?? [];
    return route && key === "tls" && old && next === "none" ? [route] : [];
  });
  if (withoutTls.length > 0) yield finding("disruptive", say`**TLS ends** for ${listed(withoutTls)}.`);
}
