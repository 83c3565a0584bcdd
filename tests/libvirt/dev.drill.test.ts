// Changes to the dev stack's running guests. Each test goes on from the one before.
import { join } from "node:path";
import { balancer, control, devStack, worker } from "../support/dev-stack";
import { client, reached, remoteUri } from "../support/libvirt-clients";

let lab, stack, settings, ssh;

beforeAll(async () => {
  ({ lab, stack, settings } = await devStack());
  await stack.up();
});
afterAll(() => lab.stop());

const runningAs = (...domains: string[]) => Promise.all(domains.map((name) => lab.virsh("domid", name)));

test("the same host is reached by qemu+ssh, from a computer that has no route to the guests", async () => {
  const before = await runningAs(control, worker, balancer);
  stack.within = await client(lab, "laptop", "203.0.113.2/24", "address add 203.0.113.1/24 dev laptop");
  settings.libvirt.uri = await remoteUri(lab, "203.0.113.1");
  await stack.configure(settings).up();

  ssh = await lab.sshTo(stack, stack.within);
  expect(await reached(stack.within, ["10.20.0.3/22"])).toEqual([]);
  expect(await ssh(balancer, "hostname")).toBe(balancer);
  expect(await runningAs(control, worker, balancer)).toEqual(before);
});

test("memory, processors and disks grow with the data in place, and a new image touches no machine", async () => {
  const dataDisk = "/dev/disk/by-id/virtio-state";
  await ssh(worker, `echo kept >file; echo kept | sudo dd of=${dataDisk} conv=fsync`);
  const untouched = await runningAs(control, balancer);

  settings.image = join(lab.folder, "served/stock.qcow2");
  Object.assign(settings.nodeGroups.workers, {
    cpus: 2,
    memoryMiB: 768,
    diskGiB: 6,
    dataDisks: { state: { sizeGiB: 2 } },
  });
  settings.nodeGroups.control.diskGiB = 22;
  const { changes } = await stack.configure(settings).up();

  expect(changes.filter((change) => change.startsWith("replace"))).toEqual([]);
  expect(await runningAs(control, balancer)).toEqual(untouched);
  const report = `cat file; sudo head -1 ${dataDisk}; nproc; lsblk -dno SIZE ${dataDisk}`;
  expect((await ssh(worker, report)).split(/\s+/)).toEqual(["kept", "kept", "2", "2G"]);
  expect(Number(await ssh(worker, "awk '/MemTotal/ { print $2 }' /proc/meminfo"))).toBeGreaterThan(
    512 * 1024,
  );
  const rootGiB = async (machine: string) => parseInt(await ssh(machine, "df -BG --output=size / | tail -1"));
  expect([await rootGiB(worker), await rootGiB(control)]).toEqual([6, 22]);
});
