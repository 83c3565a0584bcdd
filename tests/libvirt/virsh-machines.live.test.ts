// What the virsh driver does with a machine that people have snapshotted, saved, rewired or robbed of a disk.
import { readFileSync, rmSync } from "node:fs";
import { capacityProvider } from "../../components/libvirt/virsh/capacity-provider";
import { diskProvider } from "../../components/libvirt/virsh/disk-provider";
import { domainProvider } from "../../components/libvirt/virsh/domain-provider";
import { imageProvider } from "../../components/libvirt/virsh/image-provider";
import { networkProvider } from "../../components/libvirt/virsh/network-provider";
import { seedProvider } from "../../components/libvirt/virsh/seed-provider";
import { digestOf } from "../../components/libvirt/virsh/image-file";
import { HostView } from "../../components/libvirt/virsh/host-view";
import { Virsh } from "../../components/libvirt/virsh/virsh";
import { provider } from "../../components/providers";
import { run } from "../../components/runtime/run";
import { markedDisk } from "../support/marked-disk";
import { baseOf, host, lab, makeImage, makePool, mark, network } from "../support/virsh-host";

jest.mock("../../components/runtime/run", () => {
  const real = jest.requireActual("../../components/runtime/run");
  return { ...real, run: jest.fn(real.run) };
});

let pool, image;
beforeAll(async () => {
  pool = await makePool("machines");
  image = await makeImage(pool.id, "image");
  await networkProvider.create(network("machines", 6));
});

/** Keeps the inputs beside what `create` gives, as the engine does. */
const make = async (provider, inputs) => ({ provider, inputs, ...(await provider.create(inputs)) });

/** What a preview with a refresh refuses, for these changes to the inputs. */
async function refusals({ provider, id, outs, inputs }, changes = {}) {
  const refreshed = await provider.read(id, outs);
  const { failures = [] } = await provider.check(refreshed.inputs, { ...inputs, ...changes });
  return failures.map(({ reason }) => reason).join("\n");
}

async function drifts({ provider, id, outs, inputs }) {
  return (await provider.diff(id, (await provider.read(id, outs)).props, inputs)).changes;
}

const update = ({ provider, id, outs, inputs }, changes = {}) =>
  provider.update(id, outs, { ...inputs, ...changes });

const diskOf = (domain: string, ending: string, more = {}) =>
  make(diskProvider, {
    ...pool.inPool,
    name: `${domain}-${mark}-${ending}.qcow2`,
    domain,
    sizeGiB: 1,
    ...more,
  });

async function machine(name: string, { generation = "1.1", on = image } = {}) {
  const boot = await diskOf(name, "boot", { base: baseOf(on), generation });
  const data = await diskOf(name, "data-m", { setting: "dataDisks.m.sizeGiB" });
  const files = { "user-data": `the key of ${name}` };
  const seed = await make(seedProvider, {
    ...pool.inPool,
    name: `${name}-${mark}-seed.iso`,
    generation,
    files,
  });
  const domain = await make(domainProvider, {
    ...{ ...host, name, generation, labels: { cluster: "test", group: "workers", role: "worker" } },
    ...{ cpus: 1, memoryMiB: 128, cpuMode: "auto", vnc: false, autostart: true, state: "running" },
    ...{ bootDisk: boot.id, seed: seed.id, dataDisks: { m: data.id }, shutdownSeconds: 0 },
    interfaces: [{ mac: "52:54:00:00:00:01", network: "machines" }],
    ...{ consolePool: pool.id, consoleFile: `/var/lib/libvirt/images/machines/${name}.log` },
  });
  return { boot, data, seed, domain };
}

test("a machine whose domain is gone boots with today's user data, and one that runs keeps its seed", async () => {
  const { seed, domain } = await machine("reborn");
  const today = { ...seed, inputs: { ...seed.inputs, files: { "user-data": "today's keys" } } };
  expect(await drifts(today)).toBe(false);
  await domainProvider.delete(domain.id, domain.outs);
  expect([await drifts(seed), await drifts(today)]).toEqual([false, true]);
  await update(today);
  expect(readFileSync(lab.pathOf(seed.id), "latin1")).toContain("today's keys");
});

describe("one machine", () => {
  let boot, data, seed, domain;
  beforeAll(async () => ({ boot, data, seed, domain } = await machine("one", { generation: "2.1" })));
  const memory = async (...options) =>
    /<memory.*>(\d+)</.exec(await lab.virsh("dumpxml", "one", ...options))[1] / 1024;

  test("nothing rolls a snapshot back, and the advice merges it into the machine's own disks", async () => {
    const imageBefore = await digestOf(lab.pathOf(image.id));
    await markedDisk(lab, "one", "vdc").write(0xaa);
    for (const name of ["s", "t"]) await lab.virsh("snapshot-create-as", "one", name, "--disk-only");
    for (const target of ["vda", "vdc"]) await markedDisk(lab, "one", target).write(0xbb);

    expect(await refusals(domain)).toBe("");
    expect(await refusals(domain, { autostart: false })).toContain("external snapshot");
    const advice = await refusals(boot, { generation: "2.2" });
    const [ofBoot, ofData] = advice.match(/(?<=virsh )blockcommit.*/g);
    await lab.virsh(ofBoot);
    await expect(update(domain, { autostart: false })).rejects.toThrow(ofData);
    await expect(update(data, { sizeGiB: 2 })).rejects.toThrow(ofData);
    await expect(domainProvider.delete(domain.id, domain.outs)).rejects.toThrow(ofData);

    await lab.virsh(ofData);
    await update(domain, { memoryMiB: 160 });
    for (const target of ["vda", "vdc"]) expect(await markedDisk(lab, "one", target).read()).toBe(0xbb);
    expect(await digestOf(lab.pathOf(image.id))).toBe(imageBefore);
    expect(pool.files().filter((file) => /\.[st]$/.test(file))).toEqual([]);
  });

  test("a machine that was saved gets its new size too", async () => {
    await lab.virsh("managedsave", "one");
    await update(domain);
    expect(await memory()).toBe(128);
  });

  test("more memory than the host has is refused before the machine stops", async () => {
    const running = await lab.virsh("domid", "one");
    const sized = (memoryMiB) => ({ uri: lab.uri, machines: { one: { memoryMiB, setting: "a.memoryMiB" } } });
    expect((await capacityProvider.check(sized(128), sized(256))).failures).toBeUndefined();
    const [{ reason }] = (await capacityProvider.check(sized(128), sized(4_000_000))).failures;
    expect(reason).toMatch(/^a.memoryMiB is 4000000, so the host's machines would need 4000000 MiB/);
    await expect(update(domain, { memoryMiB: 4_000_000 })).rejects.toThrow("one was left as it is");
    expect([await lab.virsh("domid", "one"), await memory("--inactive")]).toEqual([running, 128]);

    const most = Math.floor(Number(/of its (\d+) MiB/.exec(reason)[1]) * 0.75);
    const both = { ...sized(most), machines: { ...sized(most).machines, two: sized(most).machines.one } };
    expect((await capacityProvider.check(sized(128), both)).failures).toHaveLength(1);
  });

  test("after a change that fails, the machine runs as before", async () => {
    const failing = { memoryMiB: 192, dataDisks: { m: data.id, n: "/var/lib/libvirt/images/absent.qcow2" } };
    await expect(update(domain, failing)).rejects.toThrow(/runs as it was before.*absent.qcow2/s);
    expect([await lab.virsh("domstate", "one"), await memory(), await drifts(domain)]).toEqual([
      "running",
      128,
      false,
    ]);
  });

  test("a machine whose network was restarted is plugged in again", async () => {
    await lab.virsh("net-destroy", "machines");
    await expect(update(domain)).rejects.toThrow("its network machines does not run");
    await lab.virsh("net-start", "machines");
    expect(await drifts(domain)).toBe(true);
    expect((await update(domain)).outs.wasStopped).toBe(true);
    expect(await lab.run("ip", "-o", "link", "show", "type", "tun")).toContain("master virbr");
    expect(await drifts(domain)).toBe(false);
  });

  test("devices that were added by hand stay, and a new disk goes behind the others without a restart", async () => {
    await lab.virsh("vol-create-as", pool.id, "own.img", "1M");
    await lab.virsh("attach-disk", "one", "/var/lib/libvirt/images/machines/own.img", "vdd", "--persistent");
    await lab.virsh(
      "attach-interface",
      "one",
      "network",
      "machines",
      "--mac=52:54:00:00:00:02",
      "--persistent",
    );
    const running = await lab.virsh("domid", "one");
    expect(await drifts(domain)).toBe(false);
    await update(domain, { autostart: false });
    expect(await lab.virsh("domid", "one")).toBe(running);

    await update(domain, { dataDisks: { a: (await diskOf("one", "data-a")).id, m: data.id } });
    expect(await lab.virsh("domid", "one")).toBe(running);
    const xml = await lab.virsh("dumpxml", "one");
    const bySlot = [...xml.matchAll(/<disk .*?file='[^']*?(\w+\.\w+)'.*?slot='(\w+)'/gs)].sort(
      (a, b) => a[2] - b[2],
    );
    expect(bySlot.map(([, file]) => file)).toEqual([
      "boot.qcow2",
      "seed.iso",
      "m.qcow2",
      "own.img",
      "a.qcow2",
    ]);
    expect(xml).toContain("52:54:00:00:00:02");

    await update(domain);
    expect(await lab.virsh("domblklist", "one")).not.toContain("data-a");
  });

  test("an older state learns from the host that the machine was rebuilt, and does not wipe it again", async () => {
    for (const { provider, id, outs, inputs } of [boot, seed, domain]) {
      const { props } = await provider.read(id, { ...outs, generation: "1.1" });
      const replaces = async (generation) =>
        (await provider.diff(id, props, { ...inputs, generation })).replaces;
      expect(props.generation).toBe("2.1");
      expect([await replaces("1.1"), await replaces("2.1"), await replaces("2.2")]).toEqual([
        [],
        [],
        ["generation"],
      ]);
    }
    const withNewKey = { ...seed.inputs, files: { "user-data": "another key" } };
    await expect(seedProvider.create(withNewKey)).rejects.toThrow("the state lacks its host key");
  });

  test("a disk is judged by its real size", async () => {
    await lab.virsh("blockresize", "one", "vdc", "1536M");
    expect(await refusals(data)).toMatch(
      /^dataDisks.m.sizeGiB can't shrink from 2 to 1 GiB.*Write 2 or more/,
    );
    expect(await refusals(data, { sizeGiB: 2 })).toBe("");
    await expect(update(data, { sizeGiB: 2 ** 20 })).rejects.toThrow("but the whole pool machines holds");
    await update(data, { sizeGiB: 2 });
  });

  test("a data disk is neither deleted nor made anew under its machine", async () => {
    await expect(diskProvider.delete(data.id, data.outs)).rejects.toThrow(
      "was not deleted, as one still uses it",
    );
    await lab.virsh("vol-delete", data.id);
    expect(await refusals(data)).toContain("is not in its pool, but one still uses it");
    await expect(diskProvider.create(data.inputs)).rejects.toThrow("one still uses it");
  });

  test("a machine with a checkpoint is deleted, and only then does its lost disk count as gone", async () => {
    const disks = ["vda,checkpoint=bitmap", "vdc,checkpoint=no", "vdd,checkpoint=no"];
    await lab.virsh("checkpoint-create-as", "one", "c", ...disks.flatMap((disk) => ["--diskspec", disk]));
    await domainProvider.delete(domain.id, domain.outs);
    expect(await diskProvider.read(data.id, data.outs)).toEqual({ id: "" });
  });
});

test("a refresh asks the host no more for five machines than for one, and sees what a run then changes", async () => {
  const hostUuid = /<uuid>(.*)</.exec(await lab.virsh("capabilities"))[1];
  const kinds = { boot: "LibvirtDisk", data: "LibvirtDisk", seed: "LibvirtSeed", domain: "LibvirtDomain" };
  const read = ([part, { id, outs }]) => provider(kinds[part]).read(id, { ...outs, hostUuid });
  const machines = [];
  async function callsFor(count) {
    while (machines.length < count) machines.push(await machine(`many-${machines.length}`));
    HostView.forget();
    run.mockClear();
    const found = await Promise.all(machines.flatMap(Object.entries).map(read));
    expect(found.filter(({ id }) => !id)).toEqual([]);
    return run.mock.calls.length;
  }
  expect(await callsFor(1)).toBeGreaterThanOrEqual(await callsFor(5));

  for (const { domain } of machines) {
    await provider("LibvirtDomain").delete(domain.id, { ...domain.outs, hostUuid });
    expect(await read(["domain", domain])).toEqual({ id: "" });
  }
  HostView.forget();
});

test("many questions get their own answers, whatever their words hold, and a failed one its own error", async () => {
  const virsh = new Virsh(lab.uri);
  const words = Array.from({ length: 450 }, (_, i) => `it's "${i}"; \\ #$`);
  expect(await virsh.askEach(words.map((word) => ["echo", word]))).toEqual(words);
  await expect(virsh.askEach([["uri"], ["domstate", "absent"], ["uri"]])).rejects.toThrow(
    /domstate.*absent/s,
  );
});

test("no other image takes the place of a lost one, and a snapshot outlives its domain", async () => {
  const own = await makeImage(pool.id, "own");
  const { boot, data } = await machine("two", { on: own });
  await lab.virsh("snapshot-create-as", "two", "s", "--disk-only", "--diskspec", "vda,snapshot=no");
  for (const words of ["destroy two", "undefine two --snapshots-metadata"]) await lab.virsh(words);
  await lab.virsh("pool-refresh", pool.id);
  expect(await refusals(data)).toContain("data-m.s may hold newer data");

  await lab.virsh("vol-delete", own.id);
  expect(await imageProvider.read(own.id, own.outs)).toEqual({ id: "" });
  const other = baseOf(await makeImage(pool.id, "own", { source: image.outs.source }));
  expect(await refusals(boot, { base: other })).toContain(`stands on ${own.id}, which is gone`);
  expect(await refusals(boot, { base: other, generation: "1.2" })).toBe("");
  expect((await makeImage(pool.id, "own")).id).toBe(own.id);
  expect(await refusals(boot)).toBe("");
});

test("an undefined or unmounted pool does not make its disks look deleted", async () => {
  const { data } = await machine("three");
  for (const file of pool.files()) rmSync(lab.pathOf(`/var/lib/libvirt/images/machines/${file}`));
  await lab.virsh("pool-refresh", pool.id);
  await expect(diskProvider.read(data.id, data.outs)).rejects.toThrow("Mount the pool's file system");
  for (const verb of ["pool-destroy", "pool-undefine"]) await lab.virsh(verb, pool.id);
  expect((await diskProvider.read(data.id, data.outs)).id).toBe(data.id);
});
