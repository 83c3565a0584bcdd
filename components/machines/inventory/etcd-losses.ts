// etcd lives on the control planes' boot disks, and outlasts the loss of one only while a majority runs.
import { FEWEST_FOR_A_REBUILD, simultaneousDeletions } from "../../runtime/changes";
import { discardedIn } from "./discarded-disks";
import { BOOT_DISK, type MachineOutcome, type PlannedRun } from "./planned-run";

const isInstalled = ({ groups }: PlannedRun) => groups.some(({ installed }) => installed);
const controlPlanesOf = ({ machines }: PlannedRun) =>
  machines.filter((each) => each.isControlPlane && each.boot);

/**
 * The control planes that the run wipes although `install` does not take them out of etcd and `discardDisks` does not
 * name them.
 */
function unguardedLosses(run: PlannedRun): MachineOutcome[] {
  if (isInstalled(run)) return [];
  const isDiscarded = discardedIn(run);
  return controlPlanesOf(run).filter(
    (each) => (each.rebuilt || each.removed) && !isDiscarded(each, BOOT_DISK),
  );
}

/** The control planes that have to be running for the run to be safe. */
export function neededRunning(run: PlannedRun): MachineOutcome[] {
  if (unguardedLosses(run).length === 0) return [];
  return controlPlanesOf(run).filter(({ rebuilt, removed }) => !rebuilt && !removed);
}

function waiverFor(names: string[]): string {
  const entries = names.map((name) => `${name}.${BOOT_DISK}`).join(", ");
  return `If etcd no longer needs the data there, or the nodes join again by themselves, add ${entries} to \`discardDisks\`.`;
}

/** `stopped` are those of `neededRunning` that do not run. */
export function etcdLosses(run: PlannedRun, stopped: MachineOutcome[]): string[] {
  const built = controlPlanesOf(run);
  const names = (machines: MachineOutcome[]) => machines.map(({ name }) => name);
  const staying = built.filter(({ removed }) => !removed);
  // `install` takes the members out of etcd one at a time. Several dead ones must be removable in one run, since
  // every run fails while one of them is left.
  const keepsMajority = isInstalled(run) && staying.length * 2 > built.length;
  const deletions = keepsMajority
    ? []
    : simultaneousDeletions(names(built), names(staying), "control planes");
  const unguarded = unguardedLosses(run);
  if (deletions.length > 0 || unguarded.length === 0) return deletions;

  const wiped = names(built.filter(({ rebuilt, removed }) => rebuilt || removed));
  const isRebuild = built.some(({ rebuilt }) => rebuilt);
  const refusal = (why: string) => [
    `This run would wipe ${wiped.join(", ")}${why} ${waiverFor(names(unguarded))}`,
  ];

  if (isRebuild && built.length < FEWEST_FOR_A_REBUILD) {
    return refusal(
      `, and etcd outlasts that only with ${FEWEST_FOR_A_REBUILD} control planes or more. Set the generation ` +
        "back, and add and join control planes first.",
    );
  }
  if (built.length < FEWEST_FOR_A_REBUILD) {
    return refusal(
      ", and one member of two is no majority of etcd. Take the machine out of etcd first, with " +
        "`etcdctl member remove`.",
    );
  }
  if (wiped.length > 1) {
    return refusal(
      " together, and etcd with them, as the stack can't join a control plane without `install`. Rebuild one " +
        "in each `pulumi up`, with nodeGenerations, and join it before the next.",
    );
  }
  const down = [...names(stopped), ...(isRebuild ? unbuiltControlPlanes(run) : [])];
  if (down.length === 0) return [];
  return refusal(
    ` while ${down.join(", ")} ${down.length > 1 ? "are" : "is"} not running, and etcd needs a majority. ` +
      "Undo the change until every other control plane runs and has joined.",
  );
}

function unbuiltControlPlanes(run: PlannedRun): string[] {
  const built = new Set(controlPlanesOf(run).map(({ name }) => name));
  return run.groups
    .filter(({ role }) => role === "control-plane")
    .flatMap(({ name, nodes }) => nodes.map((number) => `${name}-${number}`))
    .filter((name) => !built.has(name));
}
