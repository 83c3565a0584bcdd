// A server from release 0.1.0 gets its generation recorded in the first `pulumi up`. Until then only the guards know
// it.
import { kept, type MachineStates } from "./changes";
import { FEWEST_FOR_A_REBUILD } from "./changes";
import { isHigher } from "../model/generations";
import { someOf } from "../model/wording";

const FIRST = "run `pulumi up` once with the generations as they were, which records them on the servers";

const changed = (olds: MachineStates, news: MachineStates) =>
  kept(olds, news).filter(([, before, after]) => before.generation !== after.generation);

export function unrecordedLowerings(olds: MachineStates, news: MachineStates): string[] {
  const lowered = changed(olds, news)
    .filter(([, before, after]) => after.untold && isHigher(before.generation, after.generation))
    .map(([name]) => name);
  return lowered.length === 0 ? [] : [`a lower generation would wipe ${someOf(lowered)}: ${FIRST}`];
}

/** `olds` and `news` are all the control planes. */
export function unrecordedEtcdLosses(olds: MachineStates, news: MachineStates): string[] {
  const rebuilt = changed(olds, news);
  const staying = kept(olds, news).length - rebuilt.length;
  const total = Object.keys(olds).length;
  const isSafe = total >= FEWEST_FOR_A_REBUILD && staying === total - 1;
  if (isSafe || !rebuilt.some(([, , after]) => after.untold?.holdsEtcd)) return [];
  return [`etcd would not outlast the rebuild of ${someOf(rebuilt.map(([name]) => name))}: ${FIRST}`];
}
