import { groupBy } from "../model/group-by";
import { type MachineChange, withFate } from "./machines";
import { named, type Phrase, say } from "./words";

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
 * again, so all of them count as down. New machines have not joined yet, and don't count. A machine that is gone or
 * switched off is down from the start.
 */
function judge(cluster: string, members: MachineChange[]): QuorumOutcome {
  const running = members.filter(({ isDown }) => !isDown);
  const down = members.filter(({ isDown }) => isDown);
  const restarted = withFate(running, "restarted");
  const rebuilt = withFate(members, "rebuilt", "remade").length;
  const atOnce = restarted.every(({ awaited }) => awaited) ? Math.min(restarted.length, 1) : restarted.length;
  const total = members.length;
  const up = running.length - withFate(running, "deleted", "rebuilt").length - atOnce;
  const needed = Math.floor(total / 2) + 1;

  const subject = say`The control plane of ${cluster}`;
  if (up === total) return { kept: true, finding: say`${subject} keeps its quorum: none of it goes down.` };
  const already = down.length > 0 ? say`, with ${named(down.map(({ name }) => name))} down already` : say``;
  const count = say`${up} of ${total} up at worst${already}, ${needed} needed`;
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
      : down.length > 0
        ? say`Start the machines that are down first.`
        : say`Take the machines that go out of etcd first.`;
  return { kept: false, finding: say`${subject} **loses its quorum**: ${count}. ${why}` };
}
