// A server from release 0.1.0 tells its generation only after one `pulumi up`. Until then just the guards know it.
import { kept, type Machines } from "./changes";
import { FEWEST_FOR_A_REBUILD } from "./changes";
import { isHigher } from "../model/generations";
import { someOf } from "../model/wording";

const FIRST = "run `pulumi up` once with the generations as they were, which records them on the servers";

const changed = (olds: Machines, news: Machines) =>
  kept(olds, news).filter(([, before, after]) => before.generation !== after.generation);

export function untoldLowerings(olds: Machines, news: Machines): string[] {
  const lowered = changed(olds, news)
    .filter(([, before, after]) => after.untold && isHigher(before.generation, after.generation))
    .map(([name]) => name);
  return lowered.length === 0 ? [] : [`a lower generation would wipe ${someOf(lowered)}: ${FIRST}`];
}

/** `olds` and `news` are all the control planes. */
export function untoldEtcdLosses(olds: Machines, news: Machines): string[] {
  const rebuilt = changed(olds, news);
  const staying = kept(olds, news).length - rebuilt.length;
  const total = Object.keys(olds).length;
  const isSafe = total >= FEWEST_FOR_A_REBUILD && staying === total - 1;
  if (isSafe || !rebuilt.some(([, , after]) => after.untold?.holdsEtcd)) return [];
  return [`etcd would not outlast the rebuild of ${someOf(rebuilt.map(([name]) => name))}: ${FIRST}`];
}
