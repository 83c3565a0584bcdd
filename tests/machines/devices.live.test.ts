// The script for a node's disks and interfaces, on loop devices and in namespaces. Each run is a boot of its own.
import { mkdirSync, mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { renderDevices } from "../../components/machines/devices/script";
import { execute, succeed } from "../support/stack";

const GIB = 2 ** 30;
const SERIAL = "0a1b2c3d-0000-4000-8000-000000000001";
const folder = mkdtempSync(join(tmpdir(), "kube-foundation-devices-"));
const loops = [];
afterAll(async () => {
  if (loops.length > 0) await succeed(["losetup", "--detach", ...loops]);
  rmSync(folder, { recursive: true });
});

async function newDisk(content = "") {
  const file = join(folder, `disk-${loops.length}`);
  writeFileSync(file, content);
  truncateSync(file, GIB);
  loops.push((await succeed(["losetup", "--find", "--show", file])).trim());
  return loops.at(-1);
}

/** A machine has its own /etc, /mnt, /dev and network. `disks` are by the serial that virtio shows. */
function newMachine(disks) {
  const root = mkdtempSync(join(folder, "machine-"));
  for (const name of ["upper", "work", "mnt", "dev"]) mkdirSync(join(root, name));
  writeFileSync(join(root, "upper/fstab"), "");
  const boot = `cd ${root}
    mount -t overlay overlay -o lowerdir=/etc,upperdir=upper,workdir=work /etc
    mount --bind mnt /mnt
    mount -t tmpfs tmpfs dev
    cp -a /dev/null /dev/zero /dev/stdin /dev/fd /dev/urandom /dev/loop[0-9]* dev/
    mkdir -p dev/disk/by-id
    ${Object.entries(disks)
      .map(([serial, device]) => `ln -s ${device} dev/disk/by-id/virtio-${serial}`)
      .join("\n")}
    mount --move dev /dev
    mount --all`;
  return (script, ...steps) =>
    execute(["unshare", "--mount", "--net", "bash", "-ec", `${boot}\n${script}`, "-", ...steps]);
}

const mount = (path, own = {}) => ({ disk: "data", serial: SERIAL, path, sizeGiB: 1, ...own });
const mounting = (mounts, options) => renderDevices({ mounts, interfaces: [] }, options);
const holding = (disk) => newMachine({ [SERIAL.slice(0, 20)]: disk });

test("a blank disk is formatted and gets the image's files, and keeps its data through a reboot and a rebuild", async () => {
  const [other, disk] = [await newDisk(), await newDisk()];
  const atFirstBoot = mounting([mount("/mnt/data")], { isFirstBoot: true });
  const machine = newMachine({ first: other, [SERIAL.slice(0, 20)]: disk });
  const fill =
    'mkdir /mnt/data; echo image >/mnt/data/a; bash -c "$1"; echo kept >>/mnt/data/a; findmnt -no SOURCE /mnt/data';
  expect((await machine(fill, atFirstBoot)).output).toBe(`${disk}\n`);
  expect((await machine("cat /mnt/data/a")).output).toBe("image\nkept\n");
  expect((await holding(disk)('bash -c "$1"; cat /mnt/data/a', atFirstBoot)).output).toBe("image\nkept\n");
  expect((await execute(["blkid", "-p", other])).stdout).toBe("");
});

test("a mount moves and goes with its setting, and others' lines in fstab stay", async () => {
  const script = `echo "# theirs" >/etc/fstab; bash -c "$1"; echo kept >/mnt/old/a; bash -c "$1"
    bash -c "$2"; cat /mnt/new/a; ls /mnt/old; grep -c /mnt/ /etc/fstab
    bash -c "$3"; ls /mnt/new; cat /etc/fstab`;
  const steps = [[mount("/mnt/old")], [mount("/mnt/new")], []].map((mounts) => mounting(mounts));
  expect((await holding(await newDisk())(script, ...steps)).output).toBe("kept\n1\n# theirs\n");
});

test("a disk with data but no file system is not formatted", async () => {
  const disk = await newDisk("raw data");
  const { ok, output } = await holding(disk)('bash -c "$1"', mounting([mount("/mnt/data")]));
  expect([ok, output]).toEqual([false, expect.stringContaining("has no file system, but is not blank")]);
  expect(await succeed(["head", "-c", "8", disk])).toBe("raw data");
});

test("a disk with partitions is not formatted", async () => {
  const disk = await newDisk();
  await succeed(["sfdisk", "--quiet", "--no-reread", "--no-tell-kernel", disk], { input: ",,L\n" });
  const { output } = await holding(disk)('bash -c "$1"', mounting([mount("/mnt/data")]));
  expect(output).toContain("holds partitions or volumes");
  expect(await succeed(["blkid", "-p", "-o", "export", disk])).not.toMatch(/^TYPE=/m);
});

test("files that a running node has at the path are not hidden", async () => {
  const script = 'mkdir /mnt/data; touch /mnt/data/a; bash -c "$1" || ls /mnt/data';
  const { output } = await holding(await newDisk())(script, mounting([mount("/mnt/data")]));
  expect(output).toMatch(/^a\n\/mnt\/data has files, which the disk data would hide/);
});

test("a further interface gets its address by its MAC, and the routes stay", async () => {
  const interfaces = [{ network: "storage", mac: "fa:16:3e:00:00:02", address: "10.77.0.5/24", mtu: 1400 }];
  const script = `ip link add first up type veth peer name second address fa:16:3e:00:00:02
    ip address add 10.20.0.5/16 dev first; ip route add default via 10.20.0.1
    bash -c "$1"; ip -o -4 address show second; ip link show second; ip route show default
    bash -c "$2"; grep -rl fa:16:3e /etc/udev /etc/systemd/network || echo gone`;
  const { output } = await newMachine({})(script, renderDevices({ mounts: [], interfaces }), mounting([]));
  expect(output).toMatch(
    /inet 10\.77\.0\.5\/24[^]*mtu 1400[^]*\ndefault via 10\.20\.0\.1 dev first *\n(.*directory\n)*gone\n/,
  );
});

test("ShellCheck finds no fault in the script", async () => {
  const input = mounting([mount("/mnt/data")]);
  expect(
    (await execute(["shellcheck", "--shell", "bash", "--severity", "warning", "-"], { input })).output,
  ).toBe("");
});
