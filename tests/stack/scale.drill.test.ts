// Ten times the nodes, on the real engine.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeBootSector } from "../support/boot-sector";
import { atMost, figure, secondsOf } from "../support/figures";
import { LibvirtLab } from "../support/libvirt-lab";
import { leftovers, openstack, stackInLab } from "../support/openstack-lab";
import { ADVISED, ofSize } from "../support/sized-stacks";

jest.setTimeout(90 * 60_000);

/** What docs/performance.md advises where memory is short. */
const THRIFTY = "--heap-growing-percent=20";

/** The lab's language host ignores `nodeargs`, so a `node` in front of the real one adds them. */
async function measurePreview(stack, settings, nodeargs = "") {
  const log = join(stack.folder, "memory");
  const preload = require.resolve("../support/peak-memory");
  const node = `#!/bin/sh\nexec '${process.execPath}' --require '${preload}' ${nodeargs} "$@"\n`;
  writeFileSync(log, "");
  writeFileSync(join(stack.folder, "node"), node, { mode: 0o755 });
  Object.assign(stack.env, { PATH: `${stack.folder}:${process.env.PATH}`, PEAK_MEMORY: log });
  let changes;
  const seconds = await secondsOf(async () => ({ changes } = await stack.configure(settings).preview()));
  const [, kibibytes] = /^(\d+) .*cmd\/run/m.exec(readFileSync(log, "utf8"));
  return { seconds, mebibytes: Math.round(kibibytes / 1024), changes };
}

function memoryFigure(measure, { mebibytes, seconds }) {
  figure(measure, `${mebibytes} MiB, in ${seconds.toFixed(0)} s`, atMost(1024, mebibytes, " MiB"));
}

async function compare(backend, stack, settings, machine, ...unchanging) {
  const [small, large] = [
    await measurePreview(stack, ofSize(100, settings)),
    await measurePreview(stack, ofSize(1000, settings)),
  ];
  const count = ({ changes }, kind) => changes.filter((change) => change.includes(` ${kind} `)).length;
  expect(count(large, machine) - count(small, machine)).toBe(900);
  for (const kind of unchanging)
    expect([kind, count(large, kind)]).toEqual([kind, count(small, kind) || "some"]);

  const ratio = large.seconds / small.seconds;
  const times = `${ratio.toFixed(1)} times: ${large.seconds.toFixed(0)} s and ${small.seconds.toFixed(0)} s`;
  figure(`${backend}: preview of 1,000 nodes beside 100`, times, atMost(11, ratio, " times"));
  memoryFigure(`${backend}: the program at 1,000 nodes`, large);
  memoryFigure(
    `${backend}: the same with ${THRIFTY}`,
    await measurePreview(stack, ofSize(1000, settings), THRIFTY),
  );
}

const onOpenStack = { backend: "openstack", image: "blank", dns: { zone: "large.test" } };

test("previews on OpenStack", async () => {
  const stack = await stackInLab("large", {}, { env: ADVISED });
  await compare("OpenStack", stack, onOpenStack, "Instance", "SecGroupRule", "Listener", "Members");
  stack.remove();
});

test("previews of a bare program with the same resources for each node", async () => {
  const stack = await stackInLab("bare", {}, { env: ADVISED, program: "tests/support/programs/bare.ts" });
  const preview = await measurePreview(stack, {});
  expect(preview.changes).toHaveLength(4000);
  memoryFigure("OpenStack: a bare program at 1,000 nodes", preview);
  stack.remove();
});

test("previews on libvirt", async () => {
  const lab = await LibvirtLab.start();
  try {
    const settings = { backend: "libvirt", image: writeBootSector(join(lab.folder, "idle.img"), "idle") };
    await compare(
      "libvirt",
      await lab.stack("large", {}, { env: ADVISED }),
      settings,
      "LibvirtDomain",
      "Push",
    );
  } finally {
    await lab.stop();
  }
});

test("100 nodes come up on OpenStack, and go again", async () => {
  const stack = await stackInLab("hundred", ofSize(100, onOpenStack), { env: ADVISED });
  const up = await secondsOf(stack.up);
  expect(await openstack("server list --status ACTIVE --name ^hundred")).toHaveLength(100);
  const preview = await secondsOf(() => stack.preview("--expect-no-changes"));
  const destroy = await secondsOf(stack.destroy);
  expect(await leftovers("hundred")).toEqual([]);
  stack.remove();
  figure(
    "OpenStack, 100 nodes: up, preview, destroy",
    [up, preview, destroy].map((s) => `${s.toFixed(0)} s`).join(", "),
  );
});
