// A control plane on real guests through its changes. Each test goes on from the one before.
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stringify } from "yaml";
import { eventually } from "../support/eventually";
import { apiStandIn, labImage, LibvirtLab } from "../support/libvirt-lab";
import { succeed, type TestStack } from "../support/stack";

jest.setTimeout(60 * 60_000);

const [first, second, balancer] = ["c-control-1", "c-control-2", "c-lb-1"] as const;
// The manifest makes the stack wait for the API server, as after kubeadm.
const manifest = { path: "/etc/kubernetes/manifests/kube-apiserver.yaml" };
const control = {
  role: "control-plane",
  nodes: 1,
  cpus: 1,
  memoryMiB: 256,
  readyTimeoutSeconds: 1800,
  dataDisks: { etcd: { sizeGiB: 1 } },
  userData: stringify({ ...apiStandIn, write_files: [...apiStandIn.write_files, manifest] }),
};
const libvirt = { balancer: { readyTimeoutSeconds: 1800, generation: 1 } };
const discardDisks = ["control-1.etcd", "control-2.boot"];
const settings = { backend: "libvirt", image: "", discardDisks, nodeGroups: { control }, libvirt };

let lab: LibvirtLab;
let stack: TestStack;
let ssh: Awaited<ReturnType<LibvirtLab["sshTo"]>>;

beforeAll(async () => {
  settings.image = await labImage();
  lab = await LibvirtLab.start();
  stack = await lab.stack("c", settings);
  await stack.up();
});
afterAll(() => lab.stop());

const ask = () => lab.run("curl", "-ksSf", "-m", "20", "https://10.20.0.2:6443");
const running = async () => (await lab.virsh("list", "--name")).split("\n").filter(Boolean).sort();
const images = () => lab.files().filter((file) => file.endsWith(".img"));

async function change(ofControl: object) {
  Object.assign(control, ofControl);
  return stack.configure(settings).up();
}

test("a new control plane gets its name and its traffic, and no machine restarts", async () => {
  const ids = () => Promise.all([first, balancer].map((name) => lab.virsh("domid", name)));
  const before = await ids();
  await change({ nodes: 2 });
  ssh = await lab.sshTo(stack);

  expect(await ssh(first, `curl -ksSf https://${second}:6443`)).toBe(second);
  await eventually(async () => expect(await ask()).toBe(second));
  expect(await ids()).toEqual(before);
});

test("Ansible becomes root on the nodes, with nothing but the stack's outputs", async () => {
  writeFileSync(join(stack.folder, "inventory.yaml"), (await stack.outputs()).kubespray);
  const env = { ...process.env, LC_ALL: "C.UTF-8", ANSIBLE_TIMEOUT: "120" };
  const command = ["ansible", "--inventory", "inventory.yaml", "--become", "--module-name", "ping", "all"];
  const printed = await succeed([...lab.within, ...command], { cwd: stack.folder, env });
  for (const node of [first, second]) expect(printed).toContain(`${node} | SUCCESS`);
});

/** Which API servers answered while `work` ran: "up down" says that only the first did. */
async function statesDuring(work: () => Promise<unknown>) {
  const addresses: string[] = (await stack.outputs()).cluster.nodes.map(({ address }) => address);
  const answers = (address: string) => lab.attempt("curl", "-ksf", "-m", "15", `https://${address}:6443`);
  const seen = new Set<string>();
  let working = true;
  const watch = (async () => {
    for (; working; await sleep(1000)) {
      seen.add((await Promise.all(addresses.map(answers))).map(({ ok }) => (ok ? "up" : "down")).join(" "));
    }
  })();
  await work().finally(() => (working = false));
  await watch;
  return [...seen];
}

test("more memory restarts the control planes one at a time: one API server always answers", async () => {
  // Like a real one, this API server comes well after the end of the boot.
  const startLate = "s|^ExecStart=\\(.*\\)|ExecStart=sh -c 'cloud-init status --wait; sleep 30; exec \\1'|";
  await ssh(first, `sudo sed -i "${startLate}" /etc/systemd/system/api-stand-in.service`);

  const states = await statesDuring(() => change({ memoryMiB: 320 }));
  expect(states).toEqual(["up up", "down up", "up down"]);
  expect(await lab.virsh("dominfo", second)).toMatch(/Max memory:\s+327680 KiB/);
});

test("the same holds when an interrupted run has left the first one stopped", async () => {
  await ssh(first, "sync");
  await lab.virsh("destroy", first);
  const states = await statesDuring(() => change({ memoryMiB: 256 }));
  expect(states.filter((state) => state !== "up up")).toEqual(["down up", "up down"]);
});

test("when both are stopped and one domain is deleted, `up --refresh` brings them back without waiting for an API server", async () => {
  for (const machine of [first, second]) await ssh(machine, "sudo systemctl disable api-stand-in && sync");
  for (const machine of [first, second]) await lab.virsh("destroy", machine);
  await lab.virsh("undefine", second);
  expect((await stack.up("--refresh")).changes).toContain("create LibvirtDomain cluster-control-2");
  expect(await running()).toEqual([first, second, balancer]);
  expect(await ssh(second, "systemctl is-enabled api-stand-in || true")).toBe("disabled");
  for (const machine of [first, second]) await ssh(machine, "sudo systemctl enable --now api-stand-in");
});

test("a generation rebuilds one node on the new image, with its address, host key and data disk", async () => {
  const disk = "/dev/disk/by-id/virtio-etcd";
  for (const machine of [first, second])
    await ssh(machine, `touch old; echo kept | sudo dd of=${disk} conv=fsync`);
  const newer = join(lab.folder, "newer.qcow2");
  symlinkSync(settings.image, newer);
  settings.image = newer;
  const { changes } = await change({ nodeGenerations: { 2: 2 } });

  expect(changes.filter((line) => line.startsWith("replace"))).toEqual([
    "replace LibvirtDisk cluster-control-2-boot",
    "replace LibvirtDomain cluster-control-2",
    "replace LibvirtSeed cluster-control-2-seed",
  ]);
  expect(await ssh(first, "ls")).toBe("old");
  expect(await ssh(second, `ls; sudo head -1 ${disk}`)).toBe("kept");
  expect(images()).toHaveLength(2);
});

test("the old image goes with the last disk that stands on it", async () => {
  libvirt.balancer.generation = 2;
  await change({ nodes: [2] });
  expect(images()).toHaveLength(1);
  expect(await eventually(ask)).toBe(second);
  expect(await lab.virsh("net-dumpxml", "c")).not.toContain(first);
});

test("destroy leaves nothing", async () => {
  await stack.destroy();
  expect([...(await lab.inventory()), ...lab.files()]).toEqual([]);
});
