// What `pulumi preview --json --show-sames --show-replacement-steps` prints, as two stacks and their difference.
import { isDeepStrictEqual } from "node:util";
import { groupBy } from "../model/group-by";
import { hasUnknowns } from "../runtime/unknown";
import { type Resource, resourceOf, Stack, type State } from "./stack";

export interface Step {
  op: string;
  urn: string;
  oldState?: State;
  newState?: State;
  diffReasons?: string[];
}

export interface PreviewJson {
  /** With "[secret]" for what is encrypted. */
  config?: Record<string, string>;
  steps?: Step[];
  diagnostics?: { urn?: string; message?: string; severity?: string }[];
}

export interface Change {
  /** `release` takes a resource out of the stack and leaves it where it is. */
  action: "create" | "update" | "replace" | "delete" | "release";
  /** The resource after the change, or before it if the change deletes it. */
  resource: Resource;
  old?: Resource;
  /** The inputs that differ. */
  keys: string[];
  /** What somebody has done to the resource outside Pulumi, which this change undoes. */
  byHand?: { isGone: boolean; keys: string[] };
  /** Whether the change does nothing but undo that. */
  isRepair: boolean;
  /** The resource as the state has it, before the cloud or the host was read back. */
  stored?: Resource;
}

export interface Preview {
  /** The stack as the last run has left it. */
  before: Stack;
  /** The stack as it was read back, without what is gone. */
  found: Stack;
  after: Stack;
  changes: Change[];
  /** Whether the preview has read the cloud or the host back. */
  isRefreshed: boolean;
}

export const destroys = ({ action }: Change) => action === "delete" || action === "replace";

const ACTIONS: Record<string, Change["action"] | "same" | "none"> = {
  same: "same",
  read: "same",
  "read-replacement": "same",
  create: "create",
  import: "create",
  "create-replacement": "create",
  update: "update",
  replace: "replace",
  "import-replacement": "replace",
  delete: "delete",
  "delete-replaced": "delete",
  refresh: "none",
  discard: "none",
  "discard-replaced": "none",
  "remove-pending-replace": "none",
};

export function readPreview({ steps = [] }: PreviewJson): Preview {
  const [before, found, after] = [[], [], []] as [Resource[], Resource[], Resource[]];
  const changes: Change[] = [];
  const refreshes = refreshesAmong(steps);
  const ofProgram = steps.filter((step) => refreshes.get(step.urn) !== step);
  for (const { op, urn, oldState, newState, diffReasons = [] } of decisive(ofProgram)) {
    // An operation that a later Pulumi adds is treated as a replacement, so that its risk is never understated.
    const action = ACTIONS[op] ?? "replace";
    const old = oldState && action !== "create" ? resourceOf(oldState, oldState) : undefined;
    const storedState = oldState?.delete ? undefined : refreshes.get(oldState?.urn ?? urn)?.oldState;
    const stored = storedState ? resourceOf({ ...storedState, ...(old && placeOf(old)) }, storedState) : old;
    const lasting = (["same", "update"].includes(action) && oldState) || {};
    const next = newState && action !== "delete" ? resourceOf(newState, lasting) : undefined;
    const resource = next ?? old;
    if (stored) before.push(stored);
    if (old) found.push(old);
    if (next) after.push(next);
    if (!resource || action === "same" || action === "none" || resource.kind === "SettingsRecord") continue;

    // After a refresh, inputs that Pulumi ignores can differ too, so the provider's own list counts if there is one.
    const keys = diffReasons.length > 0 || !old || !next ? diffReasons : differing(old.inputs, next.inputs);
    const byHand = stored && next && handiworkOn(stored, old, keys);
    const isEdited =
      stored && next && differing(stored.inputs, next.inputs).some((key) => !hasUnknowns(next.inputs[key]));
    const released = action === "delete" && oldState?.retainOnDelete;
    changes.push({
      action: released ? "release" : action,
      ...{ resource, old, stored, byHand },
      keys: [...new Set([...keys, ...(byHand?.keys ?? [])])],
      isRepair: byHand !== undefined && (byHand.isGone || !isEdited),
    });
  }
  const stacks = { before: new Stack(before), found: new Stack(found), after: new Stack(after) };
  return { ...stacks, changes, isRefreshed: refreshes.size > 0 };
}

/** An alias may have moved a resource since the state was read. */
const placeOf = ({ urn, parent }: Resource) => ({ urn, parent });

/**
 * A refresh prints its steps first. It prints one that found a difference as an update or a deletion, which is told
 * from the program's own by the step that follows for the same resource.
 */
function refreshesAmong(steps: Step[]): Map<string, Step> {
  const current = steps.filter(({ oldState }) => !oldState?.delete);
  const refreshes = [...groupBy(current, ({ urn, oldState }) => oldState?.urn ?? urn)].flatMap(
    ([urn, [first, second]]) =>
      first && (first.op === "refresh" || (second && ["update", "delete"].includes(first.op)))
        ? [[urn, first] as const]
        : [],
  );
  return new Map(refreshes);
}

/** `keys` are the inputs that the run would change. Other outputs of a cloud's resource change by themselves. */
function handiworkOn(stored: Resource, found: Resource | undefined, keys: string[]): Change["byHand"] {
  if (!found) return { isGone: true, keys: [] };
  const isOurs = found.type.startsWith("pulumi-nodejs:dynamic");
  const edited = differing(stored.outputs, found.outputs).filter((key) => isOurs || keys.includes(key));
  return edited.length > 0 ? { isGone: false, keys: edited } : undefined;
}

/**
 * Picks one step for each resource, as a replacement is printed as three. Half of a replacement on its own is kept,
 * as it is what an interrupted run has left to do.
 */
function decisive(steps: Step[]): Step[] {
  const replaced = new Set(steps.filter(({ op }) => ACTIONS[op] === "replace").map(({ urn }) => urn));
  const last = new Map<string, Step>();
  for (const step of steps) {
    const { op, urn, oldState, newState } = step;
    const isPart = op === "create-replacement" || op === "delete-replaced";
    if (ACTIONS[op] === "none" || (isPart && replaced.has(newState?.urn ?? urn))) continue;
    const isLeftOver = ACTIONS[op] === "delete" && (isPart || oldState?.delete);
    last.set(isLeftOver ? `${urn} ${oldState?.id}` : urn, step);
  }
  return [...last.values()];
}

/** A provider may report an absent value as `null`, or as an empty text, list or map. */
const isBlank = (value: unknown) =>
  value === undefined ||
  value === null ||
  value === "" ||
  (typeof value === "object" && Object.keys(value).length === 0);

function differing(olds: Record<string, unknown>, news: Record<string, unknown>): string[] {
  return Object.keys({ ...olds, ...news }).filter(
    (key) =>
      !key.startsWith("__") &&
      !isDeepStrictEqual(olds[key], news[key]) &&
      !(isBlank(olds[key]) && isBlank(news[key])),
  );
}
