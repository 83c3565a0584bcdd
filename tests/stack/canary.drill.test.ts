// A canary in every secret setting. Only those that must be are encrypted, so that Pulumi itself hides the fewest.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startBind, ZONE } from "../support/bind";
import { writeBootSector } from "../support/boot-sector";
import { keyPair } from "../support/key-pair";
import { LibvirtLab } from "../support/libvirt-lab";
import { FOR_LATER_NODES } from "../support/openstack-changes";
import { stackInLab } from "../support/openstack-lab";
import { secrets } from "../support/places";
import { previewOf } from "../support/review";
import { withoutLogins } from "../support/stand-in-guests";

const control = { role: "control-plane", nodes: 1, flavor: "small" };
const tiny = { cpus: 1, memoryMiB: 128, readyTimeoutSeconds: 1 };
const onOpenStack = { backend: "openstack", image: "blank" };
const tried = new Set();

/** Each secret value in `settings`, whatever its key in a map is. For PEM text, a line of it. */
function canariesIn(settings) {
  const at = (value, [key, ...rest]) => {
    if (value === undefined || key === undefined) return [value ?? []].flat();
    return (key === "control" ? Object.values(value) : [value[key]]).flatMap((inner) => at(inner, rest));
  };
  const found = secrets.map(({ path }) => [path.join("."), at(settings, path)]);
  for (const [path, values] of found) if (values.length > 0) tried.add(path);
  return found
    .flatMap(([, values]) => values)
    .map((text) => /canary-\w+/.exec(text)?.[0] ?? text.split("\n")[1] ?? text);
}

/** Takes the stack through its life, and gives what `up` said. */
async function expectSilence(stack, settings, someProgram) {
  const trace = join(stack.folder, "trace");
  const strace = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=execve", "--string-limit=100000"];
  stack.within = [...stack.within, ...strace, "--output-append-mode", `--output=${trace}`];
  stack.configure(settings);
  const shown = {
    preview: (await stack.preview("--diff")).output,
    up: (await stack.attempt("up", "--diff", "--continue-on-error")).output,
    summary: (await previewOf(stack)).text,
    state: await stack.state(),
    destroy: (await stack.destroy("--diff")).output,
    commandLines: readFileSync(trace, "utf8"),
  };
  expect(shown.commandLines).toContain(someProgram);
  expect(shown.state).toContain("ciphertext");
  const leaks = canariesIn(settings).flatMap((canary) =>
    Object.keys(shown)
      .filter((place) => shown[place].includes(canary))
      .map((place) => `${canary} in ${place}`),
  );
  expect(leaks).toEqual([]);
  return shown.up;
}

test("on libvirt, where every script on a machine fails", async () => {
  const lab = await LibvirtLab.start();
  const bind = await startBind({ within: lab.within });
  const products = { "caasp/4.0/x86_64": { code: "canary-product" } };
  const settings = {
    backend: "libvirt",
    image: writeBootSector(join(lab.folder, "idle.img"), "idle"),
    nodeGroups: { control: { ...control, ...tiny, cpus: 2, memoryMiB: 2048 } },
    libvirt: { balancer: tiny },
    machines: { password: "canary-password", registration: { code: "canary-code", products } },
    ingress: {
      routes: [{ host: "shop.test", group: "control", port: 30080 }],
      certificates: { shop: keyPair(["shop.test"]) },
    },
    dns: { zone: ZONE, rfc2136: bind.access },
    install: { version: "1.34.3", manifests: ["https://example.test/cni.yaml?token=canary-manifest"] },
  };
  try {
    const said = await expectSilence(
      await lab.stack(
        "quiet",
        {},
        { env: withoutLogins(lab, { "haproxy/": undefined, "echo member": undefined }) },
      ),
      settings,
      "nsupdate",
    );
    expect(said).toContain("The balancers after it were left alone");
  } finally {
    await bind.stop();
    await lab.stop();
  }
});

test.each([
  ["constellation", "floating-ip", { username: "canary-user", password: "canary-login" }, { control }],
  [
    "openshift",
    "load-balancer",
    { bootstrapUrl: "https://example.test/bootstrap.ign?signature=canary-url" },
    { control, bootstrap: { ...control, role: "bootstrap" } },
  ],
])("on OpenStack with %s", async (distribution, mode, own, nodeGroups) => {
  const stack = await stackInLab("quiet", {}, { env: { PULUMI_PARALLEL: "32" } });
  const settings = { ...onOpenStack, api: { mode }, distribution, [distribution]: own, nodeGroups };
  expect(await expectSilence(stack, settings, "pulumi-resource-openstack")).not.toContain("error:");
  stack.remove();
});

test("no secret setting was left out", () => {
  expect([...tried].sort()).toEqual(secrets.map(({ path }) => path.join(".")).sort());
});

test("whatever else may be encrypted stays so in the state, also after a refresh", async () => {
  const lab = await LibvirtLab.start();
  const bind = await startBind({ within: lab.within });
  writeBootSector(join(lab.folder, "canary-image.img"), "idle");
  lab.serve("python3", "-m", "http.server", "--directory", lab.folder, "--bind", "127.0.0.1", "8080");
  const userData = "#cloud-config\nruncmd: [canary-data]";
  const [key] = FOR_LATER_NODES.sshKeys;
  const route = {
    addresses: ["192.0.2.177"],
    port: 80,
    healthCheckPath: "/canary-path",
    raw: "# canary-raw",
  };
  const settings = {
    backend: "libvirt",
    image: "http://127.0.0.1:8080/canary-image.img?token=canary-token",
    sshKeys: [`${key} canary-key`],
    nodeGroups: { control: { ...control, ...tiny, cpus: 2, memoryMiB: 2048, userData } },
    libvirt: { balancer: { ...tiny, userData } },
    machines: {
      packages: ["canary-package"],
      repositories: { a: { type: "apt", url: "https://canary.test/" } },
    },
    ingress: { routes: [route], raw: { global: "# canary-global" } },
    dns: { zone: ZONE, rfc2136: bind.access },
    install: {
      version: "1.34.3",
      timeoutSeconds: 1,
      repository: { url: "https://example.test/canary-repository/" },
      kubeadm:
        "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\ncontrollerManager: { extraArgs: [{ name: a, value: canary }] }",
    },
  };
  const hidden = ["canary", "192.0.2.177", key.split(" ")[1], bind.access.keyName, bind.access.secret];
  const found = (text) => hidden.filter((each) => text.includes(each));
  try {
    const stack = await lab.stack("hidden", {}, { env: withoutLogins(lab, { "echo member": "member" }) });
    stack.configure(settings, ({ value }) => found(`${value}`).length > 0);
    await stack.attempt("up", "--continue-on-error");
    const built = await stack.state();
    await stack.refresh();
    for (const kind of ["LibvirtImage", "Push", "KubeadmInit", "KubeadmMember", "DnsRecord"])
      expect(built).toContain(`:${kind}"`);
    expect([found(built), found(await stack.state())]).toEqual([[], []]);
  } finally {
    await bind.stop();
    await lab.stop();
  }
});
