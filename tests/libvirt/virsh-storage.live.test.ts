// The virsh driver's pools, images and disks, against a real libvirtd.
import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { diskProvider } from "../../components/libvirt/virsh/disk-provider";
import { imageProvider } from "../../components/libvirt/virsh/image-provider";
import { poolProvider } from "../../components/libvirt/virsh/pool-provider";
import { seedProvider } from "../../components/libvirt/virsh/seed-provider";
import { writeBootSector } from "../support/boot-sector";
import { baseOf, lab, makeDisk, makeImage, makePool, mark } from "../support/virsh-host";

test("an image that the stack drops stays until the last disk on it is gone", async () => {
  const pool = await makePool("retiring");
  const image = await makeImage(pool.id, "old");
  const one = await makeDisk(pool.id, "one", { base: baseOf(image) });
  const two = await makeDisk(pool.id, "two", { base: baseOf(image) });

  await imageProvider.delete(image.id, image.outs);
  await diskProvider.delete(one.id, one.outs);
  expect(pool.files()).toEqual([basename(image.id), `${basename(image.id)}.retired`, `${mark}-two`]);
  await diskProvider.delete(two.id, two.outs);
  expect(pool.files()).toEqual([]);
});

test("an image that is named again does not change under its disks, and outlives them", async () => {
  const pool = await makePool("returning");
  const image = await makeImage(pool.id, "base");
  const disk = await makeDisk(pool.id, "disk", { base: baseOf(image) });
  await imageProvider.delete(image.id, image.outs);

  const { ino } = statSync(lab.pathOf(image.id));
  await makeImage(pool.id, "base");
  await diskProvider.delete(disk.id, disk.outs);
  expect(pool.files()).toEqual([basename(image.id)]);
  expect(statSync(lab.pathOf(image.id)).ino).toBe(ino);
});

test("a file that is overwritten becomes the image of new disks, and old disks keep theirs", async () => {
  const pool = await makePool("replacing");
  const { id, outs } = await makeImage(pool.id, "file");
  const disk = await makeDisk(pool.id, "disk", { base: baseOf({ id, outs }) });
  const { path, digest, stamp, format, bytes, ...inputs } = outs;
  const changesAfter = async (text: string) => {
    writeBootSector(inputs.source, text);
    return (await imageProvider.diff(id, outs, inputs)).changes;
  };
  expect([await changesAfter("file"), await changesAfter("newer")]).toEqual([false, true]);

  const { outs: updated } = await imageProvider.update(id, outs, inputs);
  const isNewer = (volume: string) => readFileSync(lab.pathOf(volume), "latin1").includes("newer");
  expect([isNewer(id), isNewer(updated.path)]).toEqual([false, true]);
  await diskProvider.delete(disk.id, disk.outs);
  expect(pool.files()).toEqual([basename(updated.path)]);
  rmSync(inputs.source);
  expect((await imageProvider.diff(id, updated, inputs)).changes).toBe(false);
});

test("what is no usable image is refused by its cause, and nothing is uploaded", async () => {
  const pool = await makePool("refusing");
  const [page, overlay] = [join(lab.folder, "page.html"), join(lab.folder, "overlay.qcow2")];
  writeFileSync(page, "<html>Not found</html>");
  await lab.run("qemu-img", "create", "-f", "qcow2", "-F", "raw", "-b", page, overlay, "1M");
  const refusal = (options: object) => expect(makeImage(pool.id, "image", options)).rejects;

  await refusal({ checksum: `sha256:${"0".repeat(64)}` }).toThrow(/has the checksum sha256:\w{64}, but/);
  await refusal({ source: page }).toThrow("neither a qcow2 file nor a raw disk");
  await refusal({ source: overlay }).toThrow("stands on another file");
  await refusal({ source: join(lab.folder, "absent") }).toThrow("neither a URL nor a file");
  expect(pool.files()).toEqual([]);
});

test("a disk is in whole GiB, never shrinks, and is no smaller than the image that it is made of", async () => {
  const pool = await makePool("sizes");
  const { id, outs } = await makeDisk(pool.id, "disk", { sizeGiB: 39 });
  await diskProvider.update(id, outs, { ...outs, sizeGiB: 40 });
  expect(await lab.virsh("vol-info", "--bytes", id)).toContain("42949672960 bytes");
  await expect(diskProvider.update(id, outs, outs)).rejects.toThrow("can't shrink from 40 to 39");

  const base = { path: "image", format: "qcow2", bytes: 16 * 2 ** 30 };
  const boot = { ...outs, sizeGiB: 10, generation: "1.1", base };
  const reasons = async (olds) =>
    (await diskProvider.check(olds, boot)).failures?.map(({ reason }) => reason);
  expect(await reasons({})).toEqual([expect.stringContaining("has 10 GiB, but its image needs 16")]);
  expect(await reasons(boot)).toBeUndefined();
});

test("eight uploads at once succeed while another process keeps refreshing the pool", async () => {
  const pool = await makePool("busy");
  let uploading = true;
  const refreshes = (async () => {
    while (uploading) await lab.virsh("pool-refresh", pool.id).catch(() => undefined);
  })();
  const upload = (_: unknown, i: number) =>
    seedProvider.create({
      ...pool.inPool,
      name: `${i}.iso`,
      generation: "1",
      files: { data: `seed ${i}` },
    });
  const seeds = await Promise.all(Array.from({ length: 8 }, upload)).finally(() => (uploading = false));
  await refreshes;
  seeds.forEach(({ id }, i) => expect(readFileSync(lab.pathOf(id), "latin1")).toContain(`seed ${i}`));
});

test("a pool that holds someone else's file is not deleted", async () => {
  const pool = await makePool("shared");
  const file = lab.pathOf("/var/lib/libvirt/images/shared/backup.tar");
  writeFileSync(file, "precious");
  await expect(poolProvider.delete(pool.id, pool.outs)).rejects.toThrow("still holds backup.tar");
  rmSync(file);
  await poolProvider.delete(pool.id, pool.outs);
  expect(await lab.inventory()).not.toContain("shared");
});

test("a pool is deleted though its folder is gone already", async () => {
  const pool = await makePool("halfway");
  for (const step of ["pool-destroy", "pool-delete"]) await lab.virsh(step, pool.id);
  await poolProvider.delete(pool.id, pool.outs);
  expect(await lab.inventory()).not.toContain("halfway");
});

test("a stopped pool does not make its disks look deleted", async () => {
  const pool = await makePool("stopped");
  const disk = await makeDisk(pool.id, "disk");
  await lab.virsh("pool-destroy", pool.id);
  expect((await diskProvider.read(disk.id, disk.outs)).id).toBe(disk.id);
  expect((await poolProvider.read(pool.id, pool.outs)).props.active).toBe(false);
});
