// Records this version's states in tests/released, for the versions after it. See CONTRIBUTING.md.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { version } from "../../package.json";
import { labImage, LibvirtLab } from "../support/libvirt-lab";
import { stackInLab } from "../support/openstack-lab";
import { checkout } from "../support/stack";

const shared = {
  allowedCidrs: ["198.51.100.0/24"],
  machines: { password: "for tests" },
  api: { ports: [8443] },
};
const route = { host: "shop.test", group: "control", port: 30080 };
const control = { role: "control-plane", nodes: 1, dataDisks: { etcd: { sizeGiB: 1 } } };

/** Pulumi notes them from the stack's folder, which in a test is outside the checkout. */
const withoutSourcePositions = (key, value) =>
  ["sourcePosition", "stackTrace"].includes(key) ? undefined : value;

async function record(stack, settings, withoutLab = (text) => text) {
  await stack.up();
  const state = JSON.parse(withoutLab(await stack.state()), withoutSourcePositions);
  await stack.destroy();

  const text = JSON.stringify({ settings, state }, null, 1);
  expect(text).not.toMatch(/PRIVATE KEY|\/tmp\//);
  expect(text).not.toContain(join(checkout, "/"));
  const file = join(checkout, "tests/released", version, `${settings.backend}.json`);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `${text}\n`, { flag: "wx" });
}

test("on OpenStack", async () => {
  const settings = {
    ...shared,
    backend: "openstack",
    image: "blank",
    network: { cni: "calico", podCidr: "10.244.0.0/16" },
    nodeGroups: {
      control: { ...control, flavor: "small", firstAddress: "10.20.0.10" },
      workers: { role: "worker", nodes: 1, flavor: "small", diskGiB: 5, zones: ["az1"] },
    },
    bastion: { flavor: "small" },
    // A certificate would take a push, and nothing boots in this lab.
    ingress: { flavor: "small", routes: [route] },
    dns: { zone: "released.test", nameServers: ["ns.test"] },
  };
  const stack = await stackInLab("released", settings);
  await record(stack, settings).finally(() => stack.remove());
});

test("on libvirt", async () => {
  const settings = {
    ...shared,
    backend: "libvirt",
    image: "http://127.0.0.1:8000/debian.qcow2",
    nodeGroups: { control: { ...control, cpus: 1, memoryMiB: 512 } },
    ingress: { routes: [{ ...route, tls: "generate" }] },
  };
  const images = dirname(await labImage());
  const lab = await LibvirtLab.start();
  lab.serve("python3", "-m", "http.server", "--bind", "127.0.0.1", "--directory", images);
  const withoutLab = (text) => text.replaceAll(lab.uri, "qemu:///system");
  await record(await lab.stack("released", settings), settings, withoutLab).finally(() => lab.stop());
});
