// Keeps a Node's labels and taints as its group has them. An annotation on the Node lists those that the stack has set,
// so that the stack removes only its own.
import { isDeepStrictEqual } from "node:util";
import type { TaintArgs } from "../model/node-group-args";
import { type Labels, parseTaint, taintId, taintText } from "../model/node-labels";

export const MANAGED = "kube-foundation/managed";

/** What a group gives its nodes. */
export interface GroupMarks {
  labels: Labels;
  taints: string[];
}

export interface NodeMarks {
  labels: Labels;
  taints: TaintArgs[];
  /** The value of the `MANAGED` annotation: the keys of labels, and `key:effect` of taints. Empty if the Node has none. */
  managed: string;
  resourceVersion: string;
}

/**
 * The merge patch that gives a Node what is `wanted`, or nothing if the Node has it all. Such a patch replaces the
 * whole list of taints, so it applies only if the Node has not changed since it was read.
 */
export function marksPatch(node: NodeMarks, wanted: GroupMarks): object | undefined {
  const wantedTaints = wanted.taints.map(parseTaint);
  const keys = [...Object.keys(wanted.labels), ...wantedTaints.map(taintId)].sort();
  const ours = new Set([...node.managed.split(" "), ...keys]);
  const removed = Object.keys(node.labels).filter((key) => ours.has(key) && !keys.includes(key));
  const taints = [...node.taints.filter((taint) => !ours.has(taintId(taint))), ...wantedTaints];

  const inWords = (some: TaintArgs[]) => some.map(taintText).sort();
  const isUpToDate =
    node.managed === keys.join(" ") &&
    Object.entries(wanted.labels).every(([key, value]) => node.labels[key] === value) &&
    isDeepStrictEqual(inWords(node.taints), inWords(taints));
  if (isUpToDate) return undefined;
  return {
    metadata: {
      resourceVersion: node.resourceVersion,
      labels: { ...Object.fromEntries(removed.map((key) => [key, null])), ...wanted.labels },
      annotations: { [MANAGED]: keys.join(" ") },
    },
    spec: { taints },
  };
}
