import { groupBy } from "../model/group-by";
import { type MachineChange, withFate } from "./machines";
import { type Phrase, say } from "./words";

export interface QuorumOutcome {
  kept: boolean;
  finding: Phrase;
}

/** Whether etcd keeps its quorum, for each cluster that has control planes before the change. */
export function quorumsOf(machines: MachineChange[]): QuorumOutcome[] {
  const members = machines.filter(({ place, fate }) => place?.job === "control-plane" && fate !== "added");
  return [...groupBy(members, ({ place }) => place?.cluster ?? "")].map(([cluster, all]) =>
    judge(cluster, all),
  );
}

/**
 * Counts the members that are up at the worst moment. Restarted members come back with their data, so they count one
 * at a time if the stack waits for each. Rebuilt members come back empty, and a preview can't tell that they join
 * again, so all of them count as down. New machines have not joined yet, and don't count.
 */
function judge(cluster: string, members: MachineChange[]): QuorumOutcome {
  const restarted = withFate(members, "restarted");
  const rebuilt = withFate(members, "rebuilt").length;
  const atOnce = restarted.every(({ awaited }) => awaited) ? Math.min(restarted.length, 1) : restarted.length;
  const total = members.length;
  const up = total - withFate(members, "deleted").length - rebuilt - atOnce;
  const needed = Math.floor(total / 2) + 1;

  const subject = say`The control plane of ${cluster}`;
  if (up === total) return { kept: true, finding: say`${subject} keeps its quorum: none of it goes down.` };
  const count = say`${up} of ${total} up at worst, ${needed} needed`;
  if (up >= needed) return { kept: true, finding: say`${subject} keeps its quorum: ${count}.` };
  if (up + atOnce >= needed) {
    return {
      kept: false,
      finding: say`${subject} **loses its quorum** until the restart is over: ${count}.`,
    };
  }
  const why =
    rebuilt > 0
      ? say`A rebuilt machine comes back empty, and counts only once it has joined again.`
      : say`Take the machines that go out of etcd first.`;
  return { kept: false, finding: say`${subject} **loses its quorum**: ${count}. ${why}` };
}
