// Ansible on a real guest, with nothing but the stack's outputs.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { labImage, LibvirtLab } from "../support/libvirt-lab";
import { succeed } from "../support/stack";

let lab;
beforeAll(async () => {
  lab = await LibvirtLab.start();
});
afterAll(() => lab.stop());

test("Ansible becomes root on the nodes", async () => {
  const small = { cpus: 1, memoryMiB: 384, readyTimeoutSeconds: 1200 };
  const stack = await lab.stack("k", {
    backend: "libvirt",
    image: await labImage(),
    nodeGroups: { control: { role: "control-plane", nodes: 1, ...small } },
    libvirt: { balancer: small },
  });
  await stack.up();
  await lab.sshTo(stack);
  writeFileSync(join(stack.folder, "inventory.yaml"), (await stack.outputs()).kubespray);

  const env = { ...process.env, LC_ALL: "C.UTF-8", ANSIBLE_TIMEOUT: "120" };
  const command = ["ansible", "--inventory", "inventory.yaml", "--become", "--module-name", "ping", "all"];
  expect(await succeed([...lab.within, ...command], { cwd: stack.folder, env })).toContain(
    "k-control-1 | SUCCESS",
  );
});
