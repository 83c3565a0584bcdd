// What it costs to read a host with 62 machines back. The guests are only a boot sector, and a script answers for them.
import { join } from "node:path";
import { writeBootSector } from "../support/boot-sector";
import { atMost, figure, median, secondsOf } from "../support/figures";
import { LibvirtLab } from "../support/libvirt-lab";
import { ADVISED } from "../support/sized-stacks";
import { spyOn } from "../support/spy";
import { succeed } from "../support/stack";
import { withoutLogins } from "../support/stand-in-guests";

let lab;
beforeAll(async () => (lab = await LibvirtLab.start()));
afterAll(() => lab.stop());

test("a preview with a refresh, beside one without", async () => {
  const tiny = { cpus: 1, memoryMiB: 128, readyTimeoutSeconds: 1 };
  const settings = {
    backend: "libvirt",
    image: writeBootSector(join(lab.folder, "idle.img"), "idle"),
    nodeGroups: {
      control: { ...tiny, role: "control-plane", nodes: 1 },
      workers: { ...tiny, role: "worker", nodes: 60, dataDisks: { data: { sizeGiB: 1 } } },
    },
    libvirt: { balancer: tiny },
  };
  const stack = await lab.stack("large", settings, { env: { ...ADVISED, ...withoutLogins(lab) } });
  const calls = await spyOn(stack, "virsh");
  const up = await secondsOf(stack.up);
  figure("libvirt, 62 machines: `up`", `${up.toFixed(0)} s, with ${calls().length} calls of virsh`);

  const preview = (...options) => secondsOf(() => succeed(...stack.command(["preview", ...options])));
  const rounds = [];
  while (rounds.length < 3) rounds.push([await preview("--refresh"), await preview()]);
  const [reading, trusting] = [0, 1].map((i) => median(rounds.map((round) => round[i])));
  figure(
    "libvirt, 62 machines: a preview that reads back, beside one that does not",
    `${(reading / trusting).toFixed(2)}: ${reading.toFixed(1)} s and ${trusting.toFixed(1)} s, with ${calls().length / 3} calls of virsh`,
    atMost(1.5, reading / trusting),
  );

  await lab.virsh("destroy", "large-workers-60");
  const { changes } = await stack.preview("--refresh");
  expect(changes.filter((change) => change.includes("Domain"))).toEqual([
    "update LibvirtDomain cluster-workers-60",
  ]);
});
