// The provider driver, with the real plugin and real guests. Each test carries on from the one before.
import { statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "../support/eventually";
import { apiStandIn, labImage, LibvirtLab } from "../support/libvirt-lab";
import { succeed } from "../support/stack";

const NODE = "k-control-1";

let lab, stack, ssh, settings;

/** Changes the settings for this test alone. `keep` changes them for the later ones too. */
function attempt({ control, libvirt, ...rest }) {
  const nodeGroups = { ...settings.nodeGroups, control: { ...settings.nodeGroups.control, ...control } };
  const changed = { ...settings, nodeGroups, ...rest, libvirt: { ...settings.libvirt, ...libvirt } };
  stack.configure(changed);
  return changed;
}
function keep(changes) {
  settings = attempt(changes);
  return stack;
}
function refusalOf(changes) {
  attempt(changes);
  return stack.refusal();
}

/** The kinds of resource that a run deleted, in its order. */
const deletions = ({ events }) =>
  events
    .map((event) => event.resOutputsEvent?.metadata)
    .filter((step) => step?.op === "delete-replaced")
    .map(({ type }) => type.split(":").at(-1));

const diskPath = async (target) =>
  (await lab.virsh("domblklist", NODE)).match(new RegExp(`${target}\\s+(\\S+)`))[1];

const DATA_DISK = "/dev/disk/by-id/virtio-etcd";
const writeData = (text) => ssh(NODE, `printf ${text} | sudo dd of=${DATA_DISK} conv=fsync status=none`);
const readData = () => ssh(NODE, `sudo head -c 4 ${DATA_DISK}`);

beforeAll(async () => {
  for (const program of ["pulumi-resource-libvirt", "xsltproc", "mkisofs"]) {
    await succeed(["sh", "-c", `command -v ${program} || ! echo 'It is not on the PATH'`]);
  }
  lab = await LibvirtLab.start();
  const small = { memoryMiB: 384, diskGiB: 4, readyTimeoutSeconds: 1200 };
  const userData = `#cloud-config\n${JSON.stringify(apiStandIn)}`;
  const dataDisks = { etcd: { sizeGiB: 1 } };
  settings = {
    backend: "libvirt",
    image: await labImage(),
    network: { cidr: "10.77.0.0/22", nameservers: ["10.77.3.53"] },
    nodeGroups: { control: { role: "control-plane", nodes: 1, cpus: 1, ...small, dataDisks, userData } },
    discardDisks: ["control.boot"],
    libvirt: { driver: "provider", emulate: true, balancer: small },
  };
  stack = await lab.stack("k", settings);
});
afterAll(() => lab?.stop());

test("up makes what the first preview lists, and the API answers through the balancer", async () => {
  const preview = await stack.preview();
  const up = await stack.up("--diff");
  expect(up.changes).toEqual(preview.changes);
  expect(up.output + (await stack.state())).not.toContain("PRIVATE KEY");

  ssh = await lab.sshTo(stack);
  const askApi = "curl --silent --show-error --insecure https://api.k.internal:6443/";
  expect(await eventually(() => ssh("k-lb-1", askApi))).toBe(NODE);
});

test("the domain has what the style sheets add", async () => {
  const xml = await lab.virsh("dumpxml", "--inactive", NODE);
  expect(xml).toMatch(/<kf:owner .*cluster="k" .*role="control-plane"/);
  expect(xml).toMatch(/<model [^>]*>Nehalem</);
  expect(xml).not.toMatch(/type='volume'|<graphics/);
  expect(statSync(lab.pathOf(await diskPath("vda"))).mode & 0o777).toBe(0o600);
  await writeData("kept");
});

test("a second preview is empty, also after a refresh", async () => {
  expect((await stack.preview()).changes).toEqual([]);
  const refresh = await stack.refresh("--diff");
  expect(refresh.output + (await stack.state())).not.toContain("PRIVATE KEY");
  expect((await stack.preview()).changes).toEqual([]);
});

test("refuses in the preview what would lose data or cut the network", async () => {
  const otherImage = join(stack.folder, "other.qcow2");
  symlinkSync(settings.image, otherImage);
  for (const [changes, message] of [
    [{ control: { diskGiB: 5 } }, "boot.qcow2 can't grow from 4 to 5 GiB"],
    [{ control: { dataDisks: { etcd: { sizeGiB: 2 } } } }, "etcd.qcow2 can't grow from 1 to 2 GiB"],
    [{ control: { diskGiB: 3 } }, "can't shrink from 4 to 3 GiB"],
    [{ image: otherImage, control: { generation: 2 } }, "k-lb-1 stands on the image"],
    [{ network: { cidr: "10.77.0.0/22" } }, "network.nameservers can't change from 10.77.3.53 to none"],
    [{ libvirt: { driver: "virsh", emulate: false } }, "libvirt.driver can't change"],
  ]) {
    const refusal = await refusalOf(changes);
    expect(refusal).toContain(message);
    expect(refusal).not.toMatch(/^\s+at /m);
  }
});

test("new user data and another way to the host leave the machines alone", async () => {
  attempt({ control: { userData: "#cloud-config\n{}" }, libvirt: { uri: `${lab.uri}&mode=direct` } });
  expect((await stack.preview()).changes).toEqual([]);
});

test("a disk that was grown by hand is taken as it is", async () => {
  await lab.virsh("blockresize", NODE, "vdb", "2G");
  await keep({ control: { dataDisks: { etcd: { sizeGiB: 2 } } } }).refresh();
  expect((await stack.up()).changes.filter((change) => !change.includes("Guard"))).toEqual([]);
  expect(await readData()).toBe("kept");
});

test("more memory and another disk keep the address and the disks, with the last writes", async () => {
  await ssh(NODE, "sudo sysctl -q vm.dirty_writeback_centisecs=0 && sync && echo unsaved >note");
  const dataDisks = { ...settings.nodeGroups.control.dataDisks, backup: { sizeGiB: 1 } };
  const up = await keep({ control: { memoryMiB: 448, dataDisks } }).up();

  expect(deletions(up)).toEqual(["Flush", "Domain"]);
  expect(await lab.virsh("dominfo", NODE)).toMatch(/Max memory: +458752 KiB/);
  expect(await ssh(NODE, "cat note; ls /dev/disk/by-id/virtio-backup")).toMatch(/^unsaved\n.*backup$/);
  expect(await readData()).toBe("kept");
});

test("a generation rebuilds the node on a new image and a larger disk, and keeps its data disks", async () => {
  const image = join(stack.folder, "other.qcow2");
  const up = await keep({ control: { generation: 2, image, diskGiB: 5 } }).up();

  expect(deletions(up)).toEqual(["Flush", "Domain", "Volume", "CloudInitDisk"]);
  expect(await ssh(NODE, "ls; lsblk --noheadings --nodeps --output SIZE /dev/vda")).toBe("5G");
  expect(await readData()).toBe("kept");
  expect((await stack.preview("--refresh")).changes).toEqual([]);
});

test("a new node gets its name on the running network", async () => {
  const workers = { role: "worker", nodes: 1, cpus: 1, memoryMiB: 384, readyTimeoutSeconds: 1200 };
  const up = await keep({ nodeGroups: { ...settings.nodeGroups, workers } }).up();
  expect(deletions(up)).toEqual([]);
  const { address } = (await stack.outputs()).cluster.nodes.find(({ role }) => role === "worker");
  expect(await ssh(NODE, "getent hosts k-workers-1.k.internal")).toContain(address);
});

test("up starts a machine that a refresh found switched off", async () => {
  await lab.virsh("destroy", "k-workers-1");
  expect((await stack.up("--refresh")).changes).toEqual(["update Domain cluster-workers-1"]);
  expect(await lab.virsh("domstate", "k-workers-1")).toBe("running");
});

test("destroy leaves nothing", async () => {
  await stack.destroy();
  expect(await lab.inventory()).toEqual([]);
});
