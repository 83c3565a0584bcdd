// Records this version's states in tests/released, for the versions after it. See CONTRIBUTING.md.
import { mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { version } from "../../package.json";
import { startBind, ZONE } from "../support/bind";
import { writeBootSector } from "../support/boot-sector";
import { keyPair } from "../support/key-pair";
import { labImage, LibvirtLab } from "../support/libvirt-lab";
import { inLab, stackInLab, startOpenStack } from "../support/openstack-lab";
import { packetLab } from "../support/packet-lab";
import { checkout } from "../support/stack";
import { withoutLogins } from "../support/stand-in-guests";

const shared = {
  machines: { password: "for tests" },
  api: { ports: [8443] },
};
const onOpenStack = { ...shared, backend: "openstack", image: "blank", allowedCidrs: ["198.51.100.0/24"] };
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
    ...onOpenStack,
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
    ...onOpenStack,
    api: { ...shared.api, mode: "floating-ip" },
    nodeGroups: { control: { ...control, flavor: "small" } },
    bastion: { flavor: "small" },
    ingress: { flavor: "small", loadBalancer: "own", updates: "replace", routes: [route] },
    dns: { zone: ZONE, rfc2136: bind.access },
  };
  const stack = await stackInLab("released", settings);
  await record("rfc2136", stack, settings).finally(() => bind.stop().then(() => stack.remove()));
});

/** `environment` gives the stack's, from the lab. */
async function recordOnLibvirt(name, image, own, environment = () => ({})) {
  const settings = {
    ...shared,
    backend: "libvirt",
    image: `http://127.0.0.1:8000/${basename(image)}`,
    ...own,
  };
  const lab = await LibvirtLab.start();
  lab.serve("python3", "-m", "http.server", "--bind", "127.0.0.1", "--directory", dirname(image));
  const stack = await lab.stack("released", settings, { env: environment(lab) });
  const withoutLab = (text) => text.replaceAll(lab.uri, "qemu:///system");
  await record(name, stack, settings, withoutLab).finally(() => lab.stop());
}

test("on libvirt", async () => {
  await recordOnLibvirt("libvirt", await labImage(), {
    nodeGroups: { control: { ...control, cpus: 1, memoryMiB: 512 } },
    ingress: { routes: [{ ...route, tls: "generate" }] },
  });
});

// Nothing that a node says goes into the state, so the guests are a boot sector, and a script answers for them.
test("with install", async () => {
  const answers = {
    "echo member": "member",
    "kubectl get nodes": "released-control-1\t10.244.0.0/24\tTrue\nreleased-workers-1\t10.244.1.0/24\tTrue",
    "apiserver.crt": keyPair(["api.released.internal"]).certificate,
  };
  // A boot sector does not shut down when it is asked to.
  const brief = { readyTimeoutSeconds: 5 };
  const settings = {
    nodeGroups: { control: { ...control, ...brief }, workers: { role: "worker", nodes: 1, ...brief } },
    libvirt: { balancer: brief },
    ingress: { routes: [route] },
    install: {
      version: "1.34.3",
      manifests: ["{ apiVersion: v1, kind: Namespace, metadata: { name: shop } }"],
    },
  };
  const image = writeBootSector(join(tmpdir(), "idle.img"), "idle");
  await recordOnLibvirt("install", image, settings, (lab) => withoutLogins(lab, answers));
});
