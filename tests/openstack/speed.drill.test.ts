// This package beside OpenTofu, one after the other on the same cloud. docs/performance.md has the method.
import { atMost, figure, secondsOf } from "../support/figures";
import { baseline } from "../support/opentofu";
import { leftovers, openstack, stackInLab, startOpenStack } from "../support/openstack-lab";
import { ADVISED, likeBaseline } from "../support/sized-stacks";
import { succeed } from "../support/stack";

jest.setTimeout(120 * 60_000);

const GOALS = {
  3: { create: 0.75, preview: 1, "add a worker": 0.9, destroy: 0.6 },
  30: { create: 0.4, preview: 0.4, "add a worker": 0.7, destroy: 0.4 },
};

async function ours() {
  const stack = await stackInLab("timed", {}, { env: ADVISED });
  const pulumi = (...args) => succeed(...stack.command(args));
  return {
    name: "timed",
    up: (workers) => stack.configure(likeBaseline(workers)) && pulumi("up", "--yes", "--skip-preview"),
    previewUnchanged: () => pulumi("preview", "--expect-no-changes"),
    async destroy() {
      await pulumi("state", "unprotect", "--all", "--yes");
      await pulumi("destroy", "--yes", "--skip-preview");
    },
    remove: () => stack.remove(),
  };
}

async function timeLife(tool, workers) {
  const seconds = {
    create: await secondsOf(() => tool.up(workers)),
    preview: await secondsOf(() => tool.previewUnchanged(workers)),
    "add a worker": await secondsOf(() => tool.up(workers + 1)),
  };
  const servers = await openstack("server list --status ACTIVE --name", tool.name);
  expect(servers).toHaveLength(3 + workers + 1);
  seconds.destroy = await secondsOf(() => tool.destroy(workers + 1));
  expect(await leftovers(tool.name)).toEqual([]);
  tool.remove();
  return seconds;
}

beforeAll(startOpenStack);

test.each([3, 30])("3 + %d nodes", async (workers) => {
  const own = await timeLife(await ours(), workers);
  const compare = async (title, peer, goals) => {
    for (const [step, seconds] of Object.entries(await timeLife(peer, workers))) {
      const ratio = own[step] / seconds;
      figure(
        `3 + ${workers} nodes, beside ${title}: ${step}`,
        `${ratio.toFixed(2)}: ${own[step].toFixed(1)} s and ${seconds.toFixed(1)} s`,
        goals && atMost(goals[step], ratio),
      );
    }
  };
  const wide = `-parallelism=${ADVISED.PULUMI_PARALLEL}`;
  await compare("OpenTofu", await baseline(), GOALS[workers]);
  await compare(`OpenTofu ${wide}`, await baseline({ options: [wide] }));
});
