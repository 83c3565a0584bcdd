import { domainXslt } from "../../components/libvirt/render/xslt";
import { check } from "../../components/validation/check";
import { settings } from "../../components/settings/settings";
import { settingsProblems } from "../../components/stack/rules";

const imageChecksum = `sha256:${"a".repeat(64)}`;

function read(libvirt, group) {
  const given = {
    backend: "libvirt",
    clusterName: "k",
    network: { cidr: "10.0.0.0/22", cni: "calico" },
    nodeGroups: { control: { role: "control-plane", nodes: 1, ...group } },
    libvirt: { driver: " Provider", ...libvirt },
  };
  return check("settings", settings, given, settingsProblems);
}

test.each([
  ["libvirt.mode", { mode: "route" }],
  ["libvirt.network", { network: "default" }],
  ["libvirt.gateway", { gateway: "10.0.3.254" }],
  ["libvirt.imageChecksum", { imageChecksum }],
  ["libvirt.balancer.imageChecksum", { balancer: { image: "./lb.qcow2", imageChecksum } }],
  ["nodeGroups.control.imageChecksum", {}, { image: "./node.qcow2", imageChecksum }],
])("the provider driver refuses %s, which the virsh driver takes", (path, ...[libvirt, group]) => {
  expect(() => read(libvirt, group)).toThrow(new RegExp(`${path} is .*: the provider driver can't`));
  expect(read({ ...libvirt, driver: "virsh" }, group).libvirt.driver).toBe("virsh");
});

test("the gateway may be given where the provider puts it", () => {
  expect(read({ gateway: "10.0.0.1" }).libvirt.driver).toBe("provider");
});

test("emulate is for the provider driver alone", () => {
  expect(read({ emulate: "true" }).libvirt.emulate).toBe(true);
  expect(() => read({ emulate: true, driver: "virsh" })).toThrow("finds out by itself");
});

test("a disk's path stays text in the style sheet", () => {
  const xslt = domainXslt({ owner: {}, disks: [{ path: '/srv/{a} & "b"/boot' }] });
  expect(xslt).toContain('<source file="/srv/{{a}} &amp; &quot;b&quot;/boot"/>');
});
