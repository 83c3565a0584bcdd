// The documented recovery after `kill -9`. The guests are only a boot sector, so the waits for them are left out.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { writeBootSector } from "../support/boot-sector";
import { LibvirtLab } from "../support/libvirt-lab";
import type { TestStack } from "../support/stack";

const WITHOUT_WAITS = ["--exclude", "**:LibvirtBoot::*"];

let lab: LibvirtLab;
let stack: TestStack;

beforeAll(async () => {
  lab = await LibvirtLab.start();
  // Such a guest never shuts down when asked.
  const impatient = { memoryMiB: 128, readyTimeoutSeconds: 5 };
  const control = { role: "control-plane", nodes: 1, dataDisks: { etcd: { sizeGiB: 1 } }, ...impatient };
  // Large enough to be caught during its upload.
  const image = writeBootSector(join(lab.folder, "hello.raw"), "Hello", 2 ** 26);
  const settings = { backend: "libvirt", image, nodeGroups: { control } };
  stack = await lab.stack("c", settings, { env: { TMPDIR: lab.folder } });
});
afterAll(() => lab.stop());

const volumes = () => lab.files().filter((file) => /\.(img|iso|qcow2)$/.test(file));

/** Kills Pulumi and all its plugins as soon as `moment` holds. */
async function killUpWhen(moment: () => Promise<boolean>) {
  const [command, options] = stack.command(["up", "--yes", "--skip-preview", ...WITHOUT_WAITS]);
  const up = spawn("unshare", ["--pid", "--kill-child", "--mount-proc", ...command], {
    ...options,
    stdio: "ignore",
  });
  while (!(await moment())) {
    expect(up.exitCode).toBeNull();
    await sleep(20);
  }
  up.kill("SIGKILL");
  await once(up, "exit");
}

async function recover() {
  expect((await stack.pulumi("cancel", "--yes")).ok).toBe(true);
  await stack.refresh("--clear-pending-creates");
}

test("killed during an upload and again during a domain's start, the stack is finished with nothing doubled", async () => {
  await killUpWhen(async () => volumes().some((file) => file.endsWith(".img")));
  await recover();
  await killUpWhen(async () => (await lab.virsh("list", "--all", "--name")) !== "");
  await recover();
  const { changes } = await stack.up(...WITHOUT_WAITS);

  expect(changes).toEqual(
    expect.arrayContaining(["create LibvirtDomain cluster-control-1", "create LibvirtDomain cluster-lb-1"]),
  );
  expect((await lab.virsh("list", "--name")).split("\n").sort()).toEqual(["c-control-1", "c-lb-1"]);
  // The image, the data disk, and a boot disk and a seed for each machine.
  expect(volumes()).toHaveLength(6);
});

test("destroy leaves nothing", async () => {
  await stack.destroy();
  expect([...(await lab.inventory()), ...lab.files()]).toEqual([]);
});
