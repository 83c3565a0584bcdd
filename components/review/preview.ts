// What `pulumi preview --json --show-sames --show-replacement-steps` prints, as two stacks and their difference.
import { isDeepStrictEqual } from "node:util";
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
}

export interface Preview {
  before: Stack;
  after: Stack;
  changes: Change[];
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
  const [before, after, changes] = [[] as Resource[], [] as Resource[], [] as Change[]];
  for (const { op, oldState, newState, diffReasons = [] } of decisive(steps)) {
    // An operation that a later Pulumi adds is treated as a replacement, so that its risk is never understated.
    const action = ACTIONS[op] ?? "replace";
    const old = oldState && action !== "create" ? resourceOf(oldState, oldState) : undefined;
    const lasting = (["same", "update"].includes(action) && oldState) || {};
    const next = newState && action !== "delete" ? resourceOf(newState, lasting) : undefined;
    const resource = next ?? old;
    if (old) before.push(old);
    if (next) after.push(next);
    if (!resource || action === "same" || action === "none") continue;

    const keys = old && next ? [...new Set([...diffReasons, ...differingInputs(old, next)])] : [];
    const released = action === "delete" && oldState?.retainOnDelete;
    changes.push({ action: released ? "release" : action, resource, old, keys });
  }
  return { before: new Stack(before), after: new Stack(after), changes };
}

/**
 * Picks one step for each resource. A replacement is printed as three steps, and `--refresh` prints its own steps
 * first. Half of a replacement on its own is kept, as it is what an interrupted run has left to do.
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

function differingInputs(old: Resource, next: Resource): string[] {
  return Object.keys({ ...old.inputs, ...next.inputs }).filter(
    (key) => !key.startsWith("__") && !isDeepStrictEqual(old.inputs[key], next.inputs[key]),
  );
}
