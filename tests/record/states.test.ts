// Records this version's states in tests/released, for the versions after it. See CONTRIBUTING.md.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { version } from "../../package.json";
import { startBind, ZONE } from "../support/bind";
import { LAB_INSTALL } from "../support/kubernetes";
import { labImage, LibvirtLab } from "../support/libvirt-lab";
import { inLab, stackInLab, startOpenStack } from "../support/openstack-lab";
import { packetLab } from "../support/packet-lab";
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

async function record(name, stack, settings, withoutLab = (text) => text) {
  await stack.up();
  const state = JSON.parse(withoutLab(await stack.state()), withoutSourcePositions);
  await stack.destroy();

  const text = JSON.stringify({ settings, state }, null, 1);
  expect(text).not.toMatch(/PRIVATE KEY|\/tmp\//);
  expect(text).not.toContain(join(checkout, "/"));
  const file = join(checkout, "tests/released", version, `${name}.json`);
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
    ingress: { flavor: "small", routes: [route] },
    dns: { zone: "released.test", nameServers: ["ns.test"] },
  };
  // The ingress machines have to answer on SSH.
  const stack = await packetLab.stackInLab("released", settings);
  await record("openstack", stack, settings).finally(() => stack.remove());
});

test("with RFC 2136 records", async () => {
  await startOpenStack();
  const bind = await startBind({ within: inLab });
  const settings = {
    ...shared,
    backend: "openstack",
    image: "blank",
    api: { ...shared.api, mode: "floating-ip" },
    nodeGroups: { control: { ...control, flavor: "small" } },
    bastion: { flavor: "small" },
    ingress: { flavor: "small", loadBalancer: "own", updates: "replace", routes: [route] },
    dns: { zone: ZONE, rfc2136: bind.access },
  };
  const stack = await stackInLab("released", settings);
  await record("rfc2136", stack, settings).finally(() => bind.stop().then(() => stack.remove()));
});

async function recordOnLibvirt(name, image, own) {
  const settings = { ...shared, backend: "libvirt", image: `http://127.0.0.1:8000/${image}.qcow2`, ...own };
  const images = dirname(await labImage(image));
  const lab = await LibvirtLab.start();
  lab.serve("python3", "-m", "http.server", "--bind", "127.0.0.1", "--directory", images);
  const withoutLab = (text) => text.replaceAll(lab.uri, "qemu:///system");
  await record(name, await lab.stack("released", settings), settings, withoutLab).finally(() => lab.stop());
}

test("on libvirt", () =>
  recordOnLibvirt("libvirt", "debian", {
    nodeGroups: { control: { ...control, cpus: 1, memoryMiB: 512 } },
    ingress: { routes: [{ ...route, tls: "generate" }] },
  }));

test("with install", () =>
  recordOnLibvirt("install", "kubernetes", {
    nodeGroups: {
      control: { ...control, cpus: 1 },
      workers: { role: "worker", nodes: 1, cpus: 1, memoryMiB: 1024 },
    },
    ingress: { routes: [route] },
    install: { ...LAB_INSTALL, manifests: ["{ apiVersion: v1, kind: Namespace, metadata: { name: shop } }"] },
  }));
