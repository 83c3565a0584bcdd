// The virsh driver's networks and domains, against a real libvirtd.
import { diskProvider } from "../../components/libvirt/virsh/disk-provider";
import { domainProvider } from "../../components/libvirt/virsh/domain-provider";
import { filterProvider } from "../../components/libvirt/virsh/filter-provider";
import { hostsProvider } from "../../components/libvirt/virsh/hosts-provider";
import { imageProvider } from "../../components/libvirt/virsh/image-provider";
import { networkProvider } from "../../components/libvirt/virsh/network-provider";
import { poolProvider } from "../../components/libvirt/virsh/pool-provider";
import { seedProvider } from "../../components/libvirt/virsh/seed-provider";
import { baseOf, host, lab, makeDisk, makeImage, makePool, mark, network } from "../support/virsh-host";

describe("networks", () => {
  const entry = (name: string, address: string, mac: string) => ({ address, mac, names: [name] });

  test("a name or a range that is taken is an error, and its owner is left alone", async () => {
    await lab.define(
      "net-define",
      "<network><name>theirs</name><ip address='10.9.1.1' prefix='24'/></network>",
    );
    await lab.virsh("net-start", "theirs");
    const before = await lab.virsh("net-dumpxml", "theirs");

    await expect(networkProvider.create(network("theirs", 2))).rejects.toThrow("this stack did not make it");
    await expect(networkProvider.create(network("ours", 1))).rejects.toThrow("of the libvirt network theirs");
    await networkProvider.delete("theirs", network("theirs", 2));
    expect(await lab.virsh("net-dumpxml", "theirs")).toBe(before);
    expect(await lab.inventory()).not.toContain("ours");
  });

  test("entries in an existing network come and go, once each, beside those of others", async () => {
    const dhcp = "<dhcp><host mac='52:54:00:00:00:09' ip='10.9.3.9'/></dhcp>";
    const range = `<ip address='10.9.3.1' netmask='255.255.255.0'>${dhcp}</ip>`;
    await lab.define("net-define", `<network><name>existing</name><forward/>${range}</network>`);
    await lab.virsh("net-start", "existing");
    const stored = () => lab.virsh("net-dumpxml", "existing", "--inactive");
    const before = await stored();
    const { mode, cidr, gateway } = network("existing", 3);
    const hosts = [entry("one.test", "10.9.3.5", "52:54:00:00:00:05")];
    const inputs = { ...host, network: "existing", expected: { mode, cidr, gateway }, hosts, complete: true };

    await hostsProvider.create(inputs);
    await hostsProvider.create(inputs);
    const moved = { ...inputs, hosts: [entry("two.test", "10.9.3.5", "52:54:00:00:00:06")] };
    await hostsProvider.update("existing", inputs, moved);
    for (const xml of [await stored(), await lab.virsh("net-dumpxml", "existing")]) {
      expect(xml.match(/\w+\.test|00:00:0[569]/g)).toEqual(["two.test", "00:00:09", "00:00:06"]);
    }

    const clashing = { ...inputs, hosts: [entry("two.test", "10.9.3.9", "52:54:00:00:00:06")] };
    await expect(hostsProvider.update("existing", moved, clashing)).rejects.toThrow(
      "did not make that entry",
    );
    await hostsProvider.delete("existing", moved);
    expect(await stored()).toBe(before);
  });

  test("an edited filter is seen, and restored", async () => {
    const plan = { machines: [], virtualAddress: "10.9.4.2", admissions: [], guarded: [] };
    const inputs = { ...host, name: `filter-${mark}`, plan, intact: true };
    const { id, outs } = await filterProvider.create(inputs);
    await lab.define(
      "nwfilter-define",
      (await lab.virsh("nwfilter-dumpxml", id)).replaceAll("drop", "accept"),
    );
    const { props } = await filterProvider.read(id, outs);
    expect((await filterProvider.diff(id, props, inputs)).changes).toBe(true);
    await filterProvider.update(id, props, inputs);
    expect((await filterProvider.read(id, outs)).props.intact).toBe(true);
  });
});

describe("domains", () => {
  let inputsFor: (name: string) => Promise<Parameters<typeof domainProvider.create>[0]>;

  beforeAll(async () => {
    const pool = await makePool("domains");
    const base = baseOf(await makeImage(pool.id, "image"));
    await networkProvider.create(network("domains", 5));
    inputsFor = async (name) => ({
      ...host,
      name,
      labels: { cluster: "test", group: "workers", role: "worker" },
      ...{ cpus: 1, memoryMiB: 128, cpuMode: "auto", vnc: false, autostart: true, state: "running" },
      ...{ generation: "1.1", shutdownSeconds: 1, dataDisks: {} },
      bootDisk: (await makeDisk(pool.id, name, { base })).id,
      seed: (
        await seedProvider.create({ ...pool.inPool, name: `${name}.iso`, generation: "", files: { a: "" } })
      ).id,
      interfaces: [{ mac: "52:54:00:00:00:01", network: "domains" }],
      consolePool: pool.id,
      consoleFile: `/var/lib/libvirt/images/domains/${name}.log`,
    });
  });

  test.each([
    ["stopped", [["destroy"]]],
    ["paused", [["suspend"]]],
    ["saved", [["managedsave"]]],
    ["manual", [["autostart", "--disable"]]],
    ["resized", [["setmaxmem", "256M", "--config"]]],
    [
      "restarted-larger",
      [["destroy"], ["setvcpus", "2", "--config", "--maximum"], ["setvcpus", "2", "--config"], ["start"]],
    ],
    ["unplugged", [["detach-interface", "network", "--config"]]],
  ])("a domain that was %s by hand is seen, and repaired in place", async (name, edits) => {
    const inputs = await inputsFor(name);
    const { id, outs } = await domainProvider.create(inputs);
    const drift = async () => domainProvider.diff(id, (await domainProvider.read(id, outs)).props, inputs);
    expect(await drift()).toMatchObject({ changes: false });

    for (const [verb, ...args] of edits) await lab.virsh(verb, name, ...args);
    expect(await drift()).toMatchObject({ changes: true, replaces: [] });
    await domainProvider.update(id, outs, inputs);
    expect(await drift()).toMatchObject({ changes: false });
    await domainProvider.delete(id, outs);
    expect(await domainProvider.read(id, outs)).toEqual({ id: "" });
  });

  test("the processor model and a display on loopback reach the running domain", async () => {
    const inputs = await inputsFor("displayed");
    const { id, outs } = await domainProvider.create(inputs);
    expect(await lab.virsh("dumpxml", id)).toMatch(/<model.*>Nehalem</);

    const changed = await domainProvider.update(id, outs, { ...inputs, cpuMode: "host-model", vnc: true });
    expect(changed.outs.wasStopped).toBe(false);
    expect(await lab.virsh("dumpxml", id, "--inactive")).toContain("<cpu mode='host-model'");
    expect(await lab.run("ss", "-Hltn", "sport = 5900")).toContain("127.0.0.1:5900");
    const passedThrough = domainProvider.update(id, outs, { ...inputs, cpuMode: "host-passthrough" });
    await expect(passedThrough).rejects.toThrow("needs KVM");
    await domainProvider.delete(id, outs);
  });

  test("a domain that an interrupted run left is taken over, and one of another stack never is", async () => {
    const inputs = await inputsFor("contested");
    const { id, outs } = await domainProvider.create(inputs);
    const running = await lab.virsh("domid", id);
    await domainProvider.create(inputs);

    const other = { ...outs, mark: "ffffffff" };
    await expect(domainProvider.create(other)).rejects.toThrow("this stack did not make it");
    await expect(domainProvider.update(id, other, other)).rejects.toThrow("this stack did not make it");
    await domainProvider.delete(id, other);
    expect(await lab.virsh("domid", id)).toBe(running);
    await domainProvider.delete(id, outs);
  });

  test("a domain that can't start is not left defined", async () => {
    const inputs = { ...(await inputsFor("unstartable")), seed: "/var/lib/libvirt/images/absent.iso" };
    await expect(domainProvider.create(inputs)).rejects.toThrow("absent.iso");
    expect(await lab.inventory()).not.toContain("unstartable");
  });
});

test.each(
  Object.entries({
    diskProvider,
    domainProvider,
    filterProvider,
    hostsProvider,
    imageProvider,
    networkProvider,
    poolProvider,
    seedProvider,
  }),
)("to %s, a daemon that does not answer is an error", async (_name, provider) => {
  const uri = `qemu+unix:///system?socket=${lab.folder}/no-socket`;
  const olds = { uri, mark, name: "it", pool: "it", path: "/it" };
  await Promise.all(
    [provider.read("it", olds), provider.delete("it", olds)].map((call) =>
      expect(call).rejects.toThrow("no-socket"),
    ),
  );
});
