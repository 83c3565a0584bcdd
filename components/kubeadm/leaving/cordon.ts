// Cordons a node that is leaving. An annotation on the Node records this, so that a later run can undo an interrupted
// drain.
import { shellWord } from "../../model/shell";

export const LEAVING = "kube-foundation/leaving";

/**
 * The annotation's value for a node that a person had cordoned before. That node stays cordoned when the drain is
 * undone.
 */
const WAS_CORDONED = "was-cordoned";

export interface CordonStatus {
  name: string;
  isCordoned: boolean;
  /** The value of the `LEAVING` annotation. Empty if the Node has none. */
  leaving: string;
}

function patch(name: string, note: string | null, unschedulable: boolean): string {
  const change = { metadata: { annotations: { [LEAVING]: note } }, spec: { unschedulable } };
  return `kubectl patch node ${name} --type merge --patch ${shellWord(JSON.stringify(change))}`;
}

const noteFor = ({ leaving, isCordoned }: CordonStatus) =>
  leaving || (isCordoned ? WAS_CORDONED : "was-open");

export const cordon = (node: CordonStatus) => patch(node.name, noteFor(node), true);

/** Puts the node back as it was before `cordon`. */
export const undoCordon = (node: CordonStatus) => patch(node.name, null, noteFor(node) === WAS_CORDONED);
