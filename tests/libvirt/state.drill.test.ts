// One stack on the real engine, through what people do to its host and its state. The guests are only a boot sector,
// and a script answers for them. Each test goes on from the one before.
import { readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { writeBootSector } from "../support/boot-sector";
import { LibvirtLab } from "../support/libvirt-lab";
import { markedDisk } from "../support/marked-disk";
import { withoutLogins } from "../support/stand-in-guests";

const tiny = { cpus: 1, memoryMiB: 128, readyTimeoutSeconds: 1 };
const workers = { ...tiny, role: "worker", nodes: 1, dataDisks: { data: { sizeGiB: 1 } } };
const settings = {
  backend: "libvirt",
  nodeGroups: { control: { ...tiny, role: "control-plane", nodes: 1 }, workers },
  libvirt: { balancer: tiny },
};
const WORKER = "c-workers-1";
let lab, other, stack;

/** One URI, which leads to one host or the other. */
function pointAt(host: LibvirtLab) {
  const socket = join(lab.folder, "socket");
  rmSync(socket, { force: true });
  symlinkSync(host.pathOf("/run/libvirt/libvirt-sock"), socket);
  return `qemu+unix:///system?socket=${socket}`;
}

const withWorkers = (changes: object) => {
  Object.assign(workers, changes);
  return stack.configure(settings);
};
const running = () => lab.virsh("list");
const disk = (target: string, domain = WORKER) => markedDisk(lab, domain, target);

function importState(state: string) {
  return stack.importState(state);
}

beforeAll(async () => {
  [lab, other] = await Promise.all([LibvirtLab.start(), LibvirtLab.start()]);
  settings.image = writeBootSector(join(lab.folder, "image"), "first");
  const env = { ...withoutLogins(lab), LIBVIRT_DEFAULT_URI: pointAt(lab) };
  stack = await lab.stack("c", settings, { env, refreshes: true });
  await stack.up();
  await disk("vdc").write(0xaa);
});
afterAll(() => Promise.all([lab.stop(), other.stop()]));

test("on another host neither `up` nor `destroy` does anything, even with a state that lacks the UUID", async () => {
  const state = await stack.state();
  await importState(state.replace(/"hostUuid": "[\w-]+",/g, ""));
  pointAt(other);
  for (const run of [["up"], ["destroy", "--refresh=false"]]) {
    const { ok, output } = await stack.attempt(...run);
    expect([ok, output]).toEqual([false, expect.stringContaining("does not lead to this stack's host")]);
    expect(output).not.toMatch(/^\s+at /m);
  }
  expect(await other.inventory()).toEqual([]);

  pointAt(lab);
  const before = await running();
  expect((await stack.up()).changes.filter((change) => / Libvirt(?!Boot)/.test(change))).toEqual([]);
  expect((await stack.state()).match(/"hostUuid"/g)).toEqual(state.match(/"hostUuid"/g));
  expect(await running()).toBe(before);
});

test("too much memory is refused in the preview", async () => {
  expect(await withWorkers({ memoryMiB: 4_000_000 }).refusal()).toContain(
    "nodeGroups.workers.memoryMiB is 4000000",
  );
  withWorkers({ memoryMiB: 128 });
});

test("a rebuild waits for a snapshot to be merged, takes the overwritten image, and is not repeated by an older state", async () => {
  const older = await stack.state();
  await lab.virsh("snapshot-create-as", WORKER, "s", "--disk-only");
  await disk("vdc").write(0xbb);
  const advice = await withWorkers({ generation: 2 }).refusal();
  for (const command of new Set(advice.match(/(?<=virsh )blockcommit.*/g))) await lab.virsh(command);

  writeBootSector(settings.image, "second");
  await stack.up();
  const [, base] = /<backingStore type.*?file='(.*?)'/s.exec(await lab.virsh("dumpxml", WORKER));
  expect(readFileSync(lab.pathOf(base), "latin1")).toContain("second");
  expect(await disk("vdc").read()).toBe(0xbb);

  await disk("vda").write(0xcc);
  await importState(older);
  expect((await stack.up()).changes.filter((change) => change.startsWith("replace Libvirt"))).toEqual([]);
  expect(await disk("vda").read()).toBe(0xcc);
});

test("a machine that is newer than the state is left alone until it is rebuilt, with its data", async () => {
  const [older, newer] = [await stack.state(), "c-workers-2"];
  await withWorkers({ nodes: 2 }).up();
  await disk("vdc", newer).write(0xdd);
  await importState(older);
  expect((await stack.attempt("up")).output).toContain(`${newer} was built after this state was saved`);
  await withWorkers({ nodeGenerations: { 2: 2 } }).up();
  expect(await disk("vdc", newer).read()).toBe(0xdd);
});

test("a disk that was grown by hand names its setting, and a stopped network gets its machines back", async () => {
  await lab.virsh("blockresize", WORKER, "vdc", "2G");
  expect(await stack.refusal()).toContain(
    "nodeGroups.workers.dataDisks.data.sizeGiB can't shrink from 2 to 1 GiB",
  );
  await lab.virsh("net-destroy", "c");
  await withWorkers({ dataDisks: { data: { sizeGiB: 2 } } }).up();
  expect((await lab.run("ip", "-o", "link", "show", "type", "tun")).match(/master virbr/g)).toHaveLength(4);
  expect((await stack.preview()).changes.filter((change) => change.includes("Libvirt"))).toEqual([]);
});

test("an unmounted pool stops the run, and nothing leaves the state", async () => {
  const [, folder] = /'(\/var\/lib\/libvirt\/images\/c-\w+)\//.exec(await lab.virsh("dumpxml", WORKER));
  const urns = async () => (await stack.state()).match(/"urn": .*/g).sort();
  const before = await urns();
  await lab.onHost("mount", "-t", "tmpfs", "empty", folder);
  const { output } = await stack.attempt("up");
  await lab.onHost("umount", folder);
  expect(output).toContain("Mount the pool's file system");
  expect(await urns()).toEqual(before);
});

test("on one network, a second stack of the same name gets nothing of the first, whose image is a secret", async () => {
  const range =
    "<ip address='10.20.0.1' prefix='16'><dhcp><range start='10.20.0.2' end='10.20.0.99'/></dhcp></ip>";
  await other.define("net-define", `<network><name>lan</name><forward/>${range}</network>`);
  await other.virsh("net-start", "lan");
  const { control } = settings.nodeGroups;
  const twin = (libvirt = {}) =>
    other.stack(
      "dev",
      { ...settings, nodeGroups: { control }, libvirt: { ...settings.libvirt, network: "lan", ...libvirt } },
      { env: withoutLogins(other) },
    );

  const first = await twin();
  symlinkSync(settings.image, join(first.folder, "CANARY"));
  other.serve("python3", "-m", "http.server", "--bind", "127.0.0.1", "--directory", first.folder, "8000");
  await first.pulumi("config", "set", "--secret", "image", "http://127.0.0.1:8000/CANARY");
  const { output } = await first.up("--refresh");
  await first.refresh();
  expect(output + (await first.state())).not.toContain("CANARY");

  const before = await other.virsh("net-dumpxml", "lan");
  const second = await twin({ prefix: "two" });
  expect((await second.attempt("up")).output).toContain("did not make that entry");
  await second.destroy();
  expect(await other.virsh("net-dumpxml", "lan")).toBe(before);
});

test("destroy leaves nothing", async () => {
  await stack.destroy();
  expect([...(await lab.inventory()), ...lab.files()]).toEqual([]);
});
