// A mounted data disk through a real guest's life. Each test carries on from the one before.
import { labImage, LibvirtLab } from "../support/libvirt-lab";

const NODE = "m-control-1";
const patient = { readyTimeoutSeconds: 1500 };
const userData = "#cloud-config\nruncmd: ['findmnt -no SOURCE /srv/data >>/srv/data/boots']";

let lab, stack, image;
beforeAll(async () => {
  image = await labImage();
  lab = await LibvirtLab.start();
  stack = await lab.stack("m", {});
});
afterAll(() => lab.stop());

async function upWith(sizeGiB, generation) {
  const dataDisks = { data: { sizeGiB, mount: "/srv/data" } };
  const control = {
    role: "control-plane",
    nodes: 1,
    cpus: 1,
    memoryMiB: 512,
    dataDisks,
    generation,
    userData,
    ...patient,
  };
  const others = {
    backend: "libvirt",
    image,
    discardDisks: ["control.boot"],
    libvirt: { balancer: patient },
  };
  await stack.configure({ ...others, nodeGroups: { control } }).up();
  const ssh = await lab.sshTo(stack);
  return (command) => ssh(NODE, command);
}

test("the disk is mounted before the user's commands run", async () => {
  const onNode = await upWith(1, 1);
  expect(await onNode("cat /srv/data/boots")).toMatch(/^\/dev\/vd\w$/);
});

test("its file system grows with it", async () => {
  const onNode = await upWith(2, 1);
  expect(Number(await onNode("findmnt -bno SIZE /srv/data"))).toBeGreaterThan(1.8 * 2 ** 30);
});

test("a rebuilt node finds its data", async () => {
  const onNode = await upWith(2, 2);
  expect(await onNode("cat /srv/data/boots")).toMatch(/^\/dev\/vd\w\n\/dev\/vd\w$/);
});
