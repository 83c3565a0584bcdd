// This package, OpenTofu and a bare Pulumi program do the same steps, one after the other on the same cloud.
// docs/performance.md has the method.
import { figure, median, secondsOf } from "../support/figures";
import { leftovers, openstack, stackInLab, startOpenStack } from "../support/openstack-lab";
import { baseline } from "../support/opentofu";
import { ADVISED, FOR_BARE_PROGRAM, likeBaseline } from "../support/sized-stacks";
import { succeed } from "../support/stack";

jest.setTimeout(120 * 60_000);

/** The most that each step may take, as a multiple of OpenTofu's time. */
const GOALS = {
  Create: 0.35,
  "Preview, reading the cloud": 0.8,
  "Preview, from the state": 3.5,
  "Add a worker": 1.2,
  "Add a worker, reading once": 0.9,
  "Destroy, without reading": 0.28,
};
/** The same as a multiple of the bare program's time, which counts where that program misses the goal too. */
const NEAR_THE_FLOOR = 1.15;

const BARE = { program: "tests/support/programs/bare-cluster.ts", env: FOR_BARE_PROGRAM };

async function onPulumi(name, settingsFor, options) {
  const stack = await stackInLab(name, {}, { env: ADVISED, refreshes: true, ...options });
  const pulumi = (...args) => succeed(...stack.command(args));
  return {
    name,
    up: (workers) => stack.configure(settingsFor(workers)) && pulumi("up", "--yes"),
    upReadingOnce: (workers) =>
      stack.configure(settingsFor(workers)) && pulumi("up", "--yes", "--skip-preview"),
    preview: (_workers, ...options) => pulumi("preview", "--expect-no-changes", ...options),
    unprotect: () => pulumi("state", "unprotect", "--all", "--yes"),
    destroy: () => pulumi("destroy", "--yes", "--skip-preview", "--refresh=false"),
    remove: () => stack.remove(),
  };
}

async function onOpenTofu() {
  const { name, up, withWorkers, remove } = await baseline({
    options: [`-parallelism=${ADVISED.PULUMI_PARALLEL}`],
  });
  return {
    ...{ name, up, upReadingOnce: up, remove },
    preview: (workers, ...options) => withWorkers(workers, "plan", "-detailed-exitcode", ...options),
    destroy: (workers) => withWorkers(workers, "destroy", "-auto-approve", "-refresh=false"),
  };
}

const medianOfThree = async (work) =>
  median([await secondsOf(work), await secondsOf(work), await secondsOf(work)]);

async function timeLife(tool, workers) {
  const seconds = {
    Create: await secondsOf(() => tool.up(workers)),
    "Preview, reading the cloud": await medianOfThree(() => tool.preview(workers)),
    "Preview, from the state": await medianOfThree(() => tool.preview(workers, "--refresh=false")),
    "Add a worker": await secondsOf(() => tool.up(workers + 1)),
    "Add a worker, reading once": await secondsOf(() => tool.upReadingOnce(workers + 2)),
  };
  expect(await openstack("server list --status ACTIVE --name", tool.name)).toHaveLength(3 + workers + 2);
  await tool.unprotect?.();
  seconds["Destroy, without reading"] = await secondsOf(() => tool.destroy(workers + 2));
  expect(await leftovers(tool.name)).toEqual([]);
  tool.remove();
  return seconds;
}

function verdictOn(goal, { own, peer, bare }) {
  if (own / peer <= goal) return `${goal} or less: met`;
  if (bare / peer <= goal) return `${goal} or less: **missed**`;
  const isNear = own / bare <= NEAR_THE_FLOOR;
  return `${goal} is below the floor. ${NEAR_THE_FLOOR} of the floor or less: ${isNear ? "met" : "**missed**"}`;
}

beforeAll(startOpenStack);

test.each([30, 3])("3 + %d nodes", async (workers) => {
  const floor = await timeLife(await onPulumi("bare", (workers) => ({ workers }), BARE), workers);
  const withGuard = (workers) => ({ workers, guarded: true });
  const guardedFloor = await timeLife(await onPulumi("bare", withGuard, BARE), workers);
  const ours = await timeLife(await onPulumi("timed", likeBaseline), workers);
  const peers = await timeLife(await onOpenTofu(), workers);
  for (const [step, goal] of Object.entries(GOALS)) {
    const [own, peer, bare, guarded] = [ours, peers, floor, guardedFloor].map((seconds) => seconds[step]);
    const beside = (other) => `${(own / other).toFixed(2)} of ${other.toFixed(1)} s`;
    figure(
      `3 + ${workers} nodes: ${step}`,
      `${own.toFixed(1)} s: ${beside(peer)} for OpenTofu, ${beside(bare)} for the bare program, ${beside(guarded)} with a guard`,
      workers === 30 ? verdictOn(goal, { own, peer, bare }) : "",
    );
  }
});
