// One stack is built and destroyed through one fault after another. Each test goes on from the one before.
// The guests are only a boot sector, so the waits for them are left out.
import { renameSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { writeBootSector } from "../support/boot-sector";
import { INTERRUPTIONS, isAt, recover, runUntil } from "../support/faults";
import { LibvirtLab } from "../support/libvirt-lab";

const WITHOUT_WAITS = ["--exclude", "**:LibvirtBoot::*", "--exclude", "**:Push::*"];
const UP = ["up", ...WITHOUT_WAITS];
const POOLS = "/var/lib/libvirt/images";

// Such a guest never shuts down when asked.
const tiny = { cpus: 1, memoryMiB: 128, readyTimeoutSeconds: 5 };
const control = { ...tiny, role: "control-plane", nodes: 1, dataDisks: { etcd: { sizeGiB: 1 } } };
let lab, stack, image;

const withWorkers = (nodes) =>
  stack.configure({
    backend: "libvirt",
    image,
    nodeGroups: { control, workers: { ...tiny, role: "worker", nodes } },
    libvirt: { balancer: tiny },
  });

beforeAll(async () => {
  lab = await LibvirtLab.start();
  await lab.onHost("mkdir", "-p", POOLS);
  await lab.onHost("mount", "-t", "tmpfs", "-o", "size=256M,mode=711", "pools", POOLS);
  // Large enough to be caught during its upload.
  image = writeBootSector(join(lab.folder, "hello.raw"), "Hello", 2 ** 26);
  stack = await lab.stack("c", {}, { env: { TMPDIR: lab.folder } });
  withWorkers(1);
});
afterAll(() => lab.stop());

const volumes = async () => (await lab.onHost("find", POOLS, "-type", "f")).split("\n").filter(Boolean);
const running = async () => (await lab.virsh("list", "--name", "--id")).split("\n").filter(Boolean);

/** Finishes the stack. What ran before must not have restarted, and nothing be doubled. */
async function expectWhole(workers, before = []) {
  await stack.up(...WITHOUT_WAITS);
  const { changes } = await stack.preview();
  expect(changes.filter((change) => !/^create (LibvirtBoot|Push) /.test(change))).toEqual([]);
  const machines = await running();
  expect(machines).toHaveLength(2 + workers);
  expect(machines).toEqual(expect.arrayContaining(before));
  // The image, the data disk, and a boot disk and a seed for each machine.
  expect(await volumes()).toHaveLength(2 + 2 * machines.length);
}

test.each([
  ["kill -9", "the image is uploaded", async () => (await volumes()).length > 0],
  ["Ctrl-C", "a seed is made", () => isAt(stack, "LibvirtSeed")()],
  ["kill -9", "a domain starts", async () => (await lab.virsh("list", "--all", "--name")) !== ""],
])("%s while %s", async (way, _, moment) => {
  await INTERRUPTIONS[way](stack, UP, moment);
  await recover(stack);
  expect(JSON.parse(await stack.state()).deployment.pending_operations).toBeUndefined();
});

test("the next `up` finishes the stack", () => expectWhole(1));

test("libvirtd goes away for 30 s, and a second `up` meanwhile is turned away", async () => {
  const before = await running();
  const socket = lab.pathOf("/run/libvirt/libvirt-sock");
  const run = await runUntil(withWorkers(2), UP, isAt(stack, "LibvirtDisk"));
  run.kill("SIGSTOP");
  expect((await stack.attempt(...UP)).output).toContain("the stack is currently locked");
  renameSync(socket, `${socket}.away`);
  run.kill("SIGCONT");
  await sleep(30_000);
  renameSync(`${socket}.away`, socket);
  expect(await run.ended).not.toBe(0);
  await expectWhole(2, before);
});

test("the pool's disk is full", async () => {
  const before = await running();
  await lab.onHost("sh", "-c", `cat /dev/zero >${POOLS}/ballast || true`);
  const { ok, output } = await withWorkers(3).attempt(...UP);
  await lab.onHost("rm", `${POOLS}/ballast`);
  expect(ok).toBe(false);
  expect(output).toMatch(/No space left|Not enough space/i);
  await expectWhole(3, before);
});

test.each([
  ["Ctrl-C", "LibvirtDomain"],
  ["kill -9", "LibvirtDisk"],
])("%s while `destroy` deletes a %s", async (way, kind) => {
  await INTERRUPTIONS[way](stack, ["destroy"], isAt(stack, kind));
  await recover(stack);
  expect(await lab.inventory()).not.toEqual([]);
});

test("the next `destroy` leaves nothing", async () => {
  await stack.destroy();
  expect([...(await lab.inventory()), ...lab.files(), ...(await volumes())]).toEqual([]);
});
