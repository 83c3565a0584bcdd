// The cordon of a node that is leaving. A note on the Node says so, which a later run can read and undo.
import { shellWord } from "../../model/shell";

export const LEAVING = "kube-foundation/leaving";

/** What the note says of a node that its owner had cordoned, and that stays cordoned. */
const WAS_CORDONED = "was-cordoned";

export interface CordonStatus {
  name: string;
  isCordoned: boolean;
  /** The note, or nothing. */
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
