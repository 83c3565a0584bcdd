// Ten times the nodes, on the real engine.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AS_JSON } from "../../components/cli/programs";
import { review } from "../../components/review";
import { writeBootSector } from "../support/boot-sector";
import { atMost, figure, median, secondsOf } from "../support/figures";
import { LibvirtLab } from "../support/libvirt-lab";
import { leftovers, openstack, stackInLab } from "../support/openstack-lab";
import { statusOf } from "../support/review";
import { ADVISED, FOR_BARE_PROGRAM, ofSize } from "../support/sized-stacks";
import { succeed } from "../support/stack";
import { APPUIO, stackOnStackit } from "../support/stackit-lab";

jest.setTimeout(90 * 60_000);

/** A `node` in front of the real one has each process note its memory. */
async function measurePreview(stack, settings) {
  const log = join(stack.folder, "memory");
  const preload = require.resolve("../support/peak-memory");
  const node = `#!/bin/sh\nexec '${process.execPath}' --require '${preload}' "$@"\n`;
  writeFileSync(log, "");
  writeFileSync(join(stack.folder, "node"), node, { mode: 0o755 });
  const [command, options] = stack.configure(settings).command(["preview", ...AS_JSON]);
  const env = { ...options.env, PATH: `${stack.folder}:${options.env.PATH}`, PEAK_MEMORY: log };
  let printed;
  const seconds = await secondsOf(async () => (printed = await succeed(command, { ...options, env })));
  const [, kibibytes] = /^(\d+) .*cmd\/run/m.exec(readFileSync(log, "utf8"));
  const json = JSON.parse(printed);
  const count = (kind) => json.steps.filter(({ urn }) => urn.includes(`:${kind}::`)).length;
  return { seconds, mebibytes: Math.round(kibibytes / 1024), json, count };
}

function tenTimes(what, [small, large]) {
  const times = `${(large / small).toFixed(1)} times: ${large.toFixed(2)} s and ${small.toFixed(2)} s`;
  figure(`${what}, for 1,000 nodes beside 100`, times, atMost(11, large / small, " times"));
}

async function secondsToSummarise({ json }) {
  const times = [];
  while (times.length < 5) times.push(await secondsOf(() => review(json, { stack: "large", secrets: [] })));
  return median(times);
}

/** Gives the preview of 1,000 nodes. The resources of the `unchanging` kinds must not grow in number. */
async function compare(backend, stack, settings, machine, ...unchanging) {
  const small = await measurePreview(stack, ofSize(100, settings));
  const large = await measurePreview(stack, ofSize(1000, settings));
  expect(large.count(machine) - small.count(machine)).toBe(900);
  for (const kind of unchanging)
    expect([kind, large.count(kind)]).toEqual([kind, small.count(kind) || "some"]);

  tenTimes(`${backend}: the first preview`, [small.seconds, large.seconds]);
  tenTimes(`${backend}: its summary`, [await secondsToSummarise(small), await secondsToSummarise(large)]);
  figure(`${backend}: the program's memory for 1,000 nodes`, `${large.mebibytes} MiB`);
  return large;
}

const onOpenStack = { backend: "openstack", image: "blank", dns: { zone: "large.test" } };

test("previews on OpenStack, beside a bare program with the same resources for each node", async () => {
  const stack = await stackInLab("large", {}, { env: ADVISED });
  const own = await compare(
    "OpenStack",
    stack,
    onOpenStack,
    "Instance",
    "SecGroupRule",
    "Listener",
    "Members",
  );
  const program = "tests/support/programs/bare-nodes.ts";
  const peer = await stackInLab("bare", {}, { env: FOR_BARE_PROGRAM, program });
  const bare = await measurePreview(peer, {});
  expect(bare.count("Instance")).toBe(1000);
  const ratio = own.mebibytes / bare.mebibytes;
  const result = `${ratio.toFixed(2)} of ${bare.mebibytes} MiB, which took ${bare.seconds.toFixed(0)} s`;
  figure("OpenStack: that memory beside the bare program's", result, atMost(1.15, ratio));
  for (const each of [stack, peer]) each.remove();
});

test("previews and status on STACKIT's stand-in", async () => {
  const { stackit, image } = APPUIO;
  const settings = {
    backend: "stackit",
    "stackit:enableBetaResources": true,
    stackit,
    image,
    flavor: "g2i.2",
    api: {},
  };
  const { stack } = await stackOnStackit("large", {}, { env: ADVISED });
  await compare("STACKIT", stack, settings, "Server", "SecurityGroupRule");

  // A state in a local folder is written whole after each step.
  stack.env.PULUMI_SKIP_CHECKPOINTS = "true";
  const seconds = [];
  for (const nodes of [100, 1000]) {
    await stack.configure(ofSize(nodes, settings)).up();
    const hasAll = async () =>
      expect((await statusOf(stack)).summaries.Machines).toContain(`${nodes} of ${nodes}`);
    seconds.push(await secondsOf(hasAll));
  }
  tenTimes("STACKIT: status", seconds);
  stack.remove();
});

test("previews on libvirt", async () => {
  const lab = await LibvirtLab.start();
  try {
    const image = writeBootSector(join(lab.folder, "idle.img"), "idle");
    const settings = { backend: "libvirt", image, allowedCidrs: [] };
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
