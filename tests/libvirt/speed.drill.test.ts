// `pulumi up` beside a plain script that starts the same guests. docs/performance.md has the method.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { atMost, figure, secondsOf } from "../support/figures";
import { labImage, LibvirtLab } from "../support/libvirt-lab";
import { ADVISED } from "../support/sized-stacks";
import { checkout, succeed } from "../support/stack";

const small = { cpus: 1, memoryMiB: 512, diskGiB: 20, readyTimeoutSeconds: 1500 };
const nodeGroups = {
  control: { ...small, role: "control-plane", nodes: 3, firstAddress: "10.20.1.1" },
  workers: { ...small, role: "worker", nodes: 2, firstAddress: "10.20.2.1" },
};
const ADDRESSES = ["0.3", "1.1", "1.2", "1.3", "2.1", "2.2"].map((end) => `10.20.${end}`);

let lab;
beforeAll(async () => (lab = await LibvirtLab.start()));
afterAll(() => lab.stop());

const AWAIT_SSH = `for address; do
  until timeout 10 bash -c 'read -r banner </dev/tcp/$0/22 && [[ $banner == SSH-* ]]' "$address"; do sleep 1; done
done`;

/** From the start of `build` until each machine's SSH server has answered. */
async function secondsToSsh(build) {
  const answered = () => lab.run("timeout", "1500", "bash", "-c", AWAIT_SSH, "bash", ...ADDRESSES);
  const [seconds] = await Promise.all([secondsOf(answered), build()]);
  return seconds;
}

/** Saves each guest's definition and seed in `folder`, and takes the guests and all volumes away. */
async function dismantle(pool, folder) {
  const volumes = (await lab.virsh("vol-list", pool)).match(/^\s*\S+/gm).map((name) => name.trim());
  for (const name of (await lab.virsh("list", "--name")).split("\n")) {
    await lab.virsh("destroy", name);
    writeFileSync(join(folder, `${name}.xml`), await lab.virsh("dumpxml", name));
    await lab.virsh("undefine", name);
    const seed = volumes.find((volume) => volume.startsWith(`${name}-`) && volume.endsWith("seed.iso"));
    await lab.virsh("vol-download", "--pool", pool, seed, join(folder, `${name}.iso`));
  }
  for (const volume of volumes) await lab.virsh("vol-delete", "--pool", pool, volume);
}

test("six guests", async () => {
  const image = await labImage();
  const settings = { backend: "libvirt", image, nodeGroups, libvirt: { balancer: small } };
  const stack = await lab.stack("timed", settings, { env: ADVISED });
  const own = await secondsToSsh(() => succeed(...stack.command(["up", "--yes", "--skip-preview"])));

  const pool = (await lab.inventory()).find((name) => /^timed-[0-9a-f]{8}$/.test(name));
  const folder = join(lab.folder, "guests");
  mkdirSync(folder);
  await dismantle(pool, folder);
  const script = [join(checkout, "tests/support/plain-virsh"), pool, image, folder];
  const plain = await secondsToSsh(() => succeed(script, { env: stack.env }));
  expect((await lab.virsh("list", "--name")).split("\n")).toHaveLength(ADDRESSES.length);

  figure(
    "libvirt, 6 guests: from `up` to SSH on all",
    `${own.toFixed(0)} s: ${(own / plain).toFixed(2)} of ${plain.toFixed(0)} s for a plain script`,
    atMost(1.15, own / plain),
  );
});
