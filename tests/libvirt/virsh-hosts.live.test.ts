// A stack stays on its own host, and takes nothing there that is another stack's.
import { provider } from "../../components/providers";
import { filterProvider } from "../../components/libvirt/virsh/filter-provider";
import { hostsProvider } from "../../components/libvirt/virsh/hosts-provider";
import { macOf } from "../../components/libvirt/plan/addresses";
import { host, lab, mark, network } from "../support/virsh-host";

const [pools, networks] = [provider("LibvirtPool"), provider("LibvirtNetwork")];

describe("the host's identity", () => {
  const ANOTHER_UUID = "00000000-0000-4000-8000-000000000000";
  let anchor, made;
  beforeAll(async () => {
    const name = `c-${mark}-consoles`;
    anchor = await pools.create({
      ...host,
      name,
      path: `/var/log/libvirt/qemu/${name}`,
      active: true,
      isAnchor: true,
    });
    made = await networks.create(network("c", 1));
  });

  test("is kept in the state, and is learnt by a state without one", async () => {
    const { hostUuid, ...released } = made.outs;
    expect(await lab.virsh("capabilities")).toContain(`<uuid>${hostUuid}</uuid>`);
    for (const olds of [released, { ...released, hostUuid: ANOTHER_UUID }]) {
      expect((await networks.read("c", olds)).props).toEqual(made.outs);
    }
  });

  test.each([{ hostUuid: ANOTHER_UUID }, {}])(
    "on another host nothing is read, made or deleted (%j)",
    async (known) => {
      const inputs = { ...network("elsewhere", 2), mark: "eeeeeeee" };
      const olds = { ...inputs, ...known };
      const calls = [
        () => networks.read("elsewhere", olds),
        () => networks.create(inputs),
        () => networks.update("elsewhere", olds, inputs),
        () => networks.delete("elsewhere", olds),
      ];
      for (const call of calls) await expect(call()).rejects.toThrow("does not lead to this stack's host");
    },
  );

  test("the stack's own host can say that everything is gone", async () => {
    expect(await networks.read("gone", { ...made.outs, mark: "eeeeeeee" })).toEqual({ id: "" });
  });

  test("the stack's last resource stays while the host has anything else with its mark", async () => {
    await expect(pools.delete(anchor.id, anchor.outs)).rejects.toThrow("still has the network c, which");
    await networks.delete(made.id, made.outs);
    await pools.delete(anchor.id, anchor.outs);
    expect(await lab.inventory()).toEqual([]);
  });
});

test("a second stack does not take the first one's entries in a network for its own", async () => {
  const range =
    "<ip address='10.9.3.1' prefix='24'><dhcp><range start='10.9.3.2' end='10.9.3.9'/></dhcp></ip>";
  await lab.define("net-define", `<network><name>shared</name><forward/>${range}</network>`);
  await lab.virsh("net-start", "shared");
  const { mode, cidr, gateway } = network("shared", 3);
  const hosts = [{ address: "10.9.3.5", mac: macOf("10.9.3.5"), names: ["api.dev.internal"] }];
  const first = { ...host, network: "shared", expected: { mode, cidr, gateway }, hosts, complete: true };
  await hostsProvider.create(first);

  const before = await lab.virsh("net-dumpxml", "shared", "--inactive");
  await expect(hostsProvider.create({ ...first, mark: "eeeeeeee" })).rejects.toThrow(
    "did not make that entry",
  );
  expect(await lab.virsh("net-dumpxml", "shared", "--inactive")).toBe(before);
});

test("nor the address of the first one's machine on a bridge", async () => {
  const nic = `<interface type='bridge'><mac address='${macOf("10.9.4.5")}'/><source bridge='br0'/></interface>`;
  const rest = `<memory>131072</memory><os><type>hvm</type></os><devices>${nic}</devices>`;
  await lab.define("define", `<domain type='qemu'><name>first-1</name>${rest}</domain>`);
  const plan = { machines: [{ domain: "second-1", address: "10.9.4.5" }] };
  await expect(filterProvider.create({ ...host, name: "second", plan, intact: true })).rejects.toThrow(
    "second-1 can't have 10.9.4.5, as the domain first-1",
  );
});
