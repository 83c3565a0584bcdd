// What a user is told when things go wrong on libvirt. The guests here are only a boot sector.
import { renameSync } from "node:fs";
import { join } from "node:path";
import { writeBootSector } from "../support/boot-sector";
import { eventually } from "../support/eventually";
import { LibvirtLab } from "../support/libvirt-lab";
import type { TestStack } from "../support/stack";

let lab: LibvirtLab;
let stack: TestStack;

beforeAll(async () => {
  lab = await LibvirtLab.start();
  const impatient = { cpus: 1, memoryMiB: 128, readyTimeoutSeconds: 5 };
  stack = await lab.stack("broken", {
    backend: "libvirt",
    image: writeBootSector(join(lab.folder, "broken.img"), "Kernel panic: no root file system"),
    nodeGroups: { control: { role: "control-plane", nodes: 1, ...impatient } },
    libvirt: { balancer: impatient },
  });
});
afterAll(() => lab.stop());

test("a machine that does not boot fails `up` with the end of its console log", async () => {
  // On a busy host the first wait can be over before the BIOS is.
  await eventually(async () => {
    const { ok, output } = await stack.attempt("up");
    expect(ok).toBe(false);
    expect(output).toMatch(/did not come up: after 5 s.*SSH does not answer.*\| Kernel panic: no root/s);
  }, 900);
});

test("one that is switched off is said to be so", async () => {
  const domains = (await lab.virsh("list", "--name")).split("\n");
  for (const domain of domains) await lab.virsh("destroy", domain);
  const { output } = await stack.attempt("up");
  for (const domain of domains) await lab.virsh("start", domain);
  expect(output).toMatch(/did not come up: it is switched off.*with --refresh if it is off/s);
});

test("a daemon that does not answer fails `refresh`, and nothing leaves the state", async () => {
  const urns = async () =>
    JSON.parse(await stack.state())
      .deployment.resources.map(({ urn }) => urn)
      .sort();
  const before = await urns();
  const socket = lab.pathOf("/run/libvirt/libvirt-sock");
  renameSync(socket, `${socket}.away`);
  const { ok, output } = await stack.attempt("refresh");
  renameSync(`${socket}.away`, socket);

  expect(ok).toBe(false);
  expect(output).toContain("failed to connect to the hypervisor");
  expect(await urns()).toEqual(before);
});

test("destroy removes the half-built cluster, also from a shell that no longer names the daemon", async () => {
  expect(await lab.inventory()).toContain("broken-control-1");
  stack.env.LIBVIRT_DEFAULT_URI = "test:///default";
  await stack.destroy();
  expect([...(await lab.inventory()), ...lab.files()]).toEqual([]);
});
