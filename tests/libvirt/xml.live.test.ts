// libvirt drops an element that it does not know without a word, but its schemas do not.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { planLibvirt } from "../../components/libvirt/plan/cluster";
import { filterXml } from "../../components/libvirt/render/filter";
import { domainXml, networkXml, poolXml, volumeXml } from "../../components/libvirt/render/xml";
import { settings } from "../../components/settings/settings";
import { execute } from "../support/stack";

const folder = mkdtempSync(join(tmpdir(), "libvirt-xml-"));
afterAll(() => rmSync(folder, { recursive: true }));

const mark = "0123abcd";
const domain = {
  name: "c-control-1",
  labels: { cluster: "c", group: "control", role: "control-plane" },
  ...{ cpus: 2, memoryMiB: 2048, cpuMode: "auto", vnc: true, consoleFile: "/logs/c.log" },
  ...{ bootDisk: `/a&b/"<boot>".qcow2`, seed: "/seed.iso", dataDisks: { etcd: "/etcd.qcow2" } },
  interfaces: [{ mac: "52:54:00:00:00:01", bridge: "br0", filter: "c" }],
};
const network = { name: "c", mode: "route", cidr: "10.0.0.0/22", gateway: "10.0.0.1", domain: "c.internal" };
const names = [{ ip: "10.0.0.2", hostname: ["api.c.internal"] }];

const { filter } = planLibvirt(
  settings.parse({
    ...{ backend: "libvirt", clusterName: "c", allowedCidrs: ["0.0.0.0/0"], ingress: {} },
    network: { podCidr: "10.244.0.0/16", rules: [{ protocol: "sctp", ports: 9 }, { protocol: 255 }] },
    nodeGroups: { control: { role: "control-plane", nodes: 3 } },
    libvirt: { mode: "route" },
  }),
).network;
const leaving = [{ domain: "c-old-1", address: "10.20.9.1", group: "old", role: "control-plane" }];

function validate(schema: string, xml: string) {
  writeFileSync(join(folder, "it.xml"), xml);
  return execute(["virt-xml-validate", join(folder, "it.xml"), schema]);
}

test.each([
  ["domain", domainXml(domain, mark, "kvm")],
  ["domain", domainXml(domain, mark, "qemu")],
  ["network", networkXml({ ...network, forwarders: ["192.0.2.53"] }, mark, { bridge: "virbr1", names })],
  ["nwfilter", filterXml("c", filter, { leaving, closedNetworks: [network.cidr] })],
  ["storagepool", poolXml("c", "/images/c")],
  [
    "storagevol",
    volumeXml({ name: "d", format: "qcow2", bytes: 2 ** 40, base: { path: "/i", format: "raw" } }),
  ],
])("the %s schema accepts what is rendered (%#)", async (schema, xml) => {
  expect((await validate(schema, xml)).output).toMatch(/^\S+ validates\n$/);
});

test("and it does refuse a misspelt element", async () => {
  const { output } = await validate("domain", domainXml(domain, mark, "kvm").replaceAll("vcpu", "vcpus"));
  expect(output).toContain("fails to validate");
});

test("disks are files with a stated format, which AppArmor needs, and KVM passes the host's processor on", () => {
  const xml = domainXml(domain, mark, "kvm");
  const disks = [...xml.matchAll(/<disk type="(\w+)".*\s*<driver name="qemu" type="(\w+)"/g)];
  expect(disks.map(([, type, format]) => `${type} ${format}`)).toEqual([
    "file qcow2",
    "file raw",
    "file qcow2",
  ]);
  expect(xml).toContain('<cpu mode="host-passthrough"');
});
