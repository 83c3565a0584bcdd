import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { changed, losses } from "../support/openstack-changes";
import { dig, inLab, labSettings, leftovers, openstack, stackInLab } from "../support/openstack-lab";
import { succeed } from "../support/stack";
import { standInFor } from "../support/stand-in-sshd";

/** Brings an example up before the tests around it, and takes it down after them. */
function example(name, changes = {}) {
  const running = { settings: changed(labSettings(`examples/Pulumi.${name}.yaml`), changes) };
  beforeAll(async () => {
    running.stack = await stackInLab(name, running.settings);
    await running.stack.up();
    running.outputs = await running.stack.outputs();
  });
  afterAll(async () => {
    await running.stack.destroy();
    running.stack.remove();
    expect(await leftovers(name)).toEqual([]);
  });
  return running;
}

describe("kubeone", () => {
  const kubeone = example("kubeone");
  const running = [];
  const boot = async (key, address) => running.push(await standInFor(kubeone.stack, key, address));
  const bootControl = (number) =>
    boot(`control-${number}`, kubeone.outputs.cluster.nodes[number - 1].address);
  afterAll(() => running.forEach((stop) => stop()));

  test("sshConfig reaches a node through the bastion, under the stack's host keys", async () => {
    const { stack, outputs } = kubeone;
    await boot("bastion", outputs.bastionAddress);
    await bootControl(1);
    const files = {
      config: outputs.sshConfig,
      "kubeone.key": outputs.sshPrivateKey,
      "kubeone.known_hosts": outputs.knownHosts,
    };
    for (const [file, text] of Object.entries(files))
      writeFileSync(join(stack.folder, file), text, { mode: 0o600 });
    const ssh = [...inLab, "ssh", "-F", "config", "kubeone-control-1", "hostname"];
    expect(await succeed(ssh, { cwd: stack.folder })).toBe("kubeone-control-1\n");
  });

  test("a new generation rebuilds each control plane only once the one before is back", async () => {
    const { stack, settings } = kubeone;
    const control = { ...settings.nodeGroups.control, generation: 2, readyTimeoutSeconds: 10 };
    const stuck = await stack
      .configure({ ...settings, nodeGroups: { control }, discardDisks: ["control.boot"] })
      .attempt("up");
    expect(stuck.output).toMatch(/kubeone-control-2 is not back after 10 s: SSH does not answer/);
    expect(losses(stuck.changes)).toEqual(["replace Instance control-1", "replace Instance control-2"]);

    await Promise.all([bootControl(2), bootControl(3)]);
    expect(losses((await stack.up()).changes)).toEqual(["replace Instance control-3"]);
  });
});

describe("openshift", () => {
  const openshift = example("openshift");
  const members = async (port) =>
    (await openstack("loadbalancer member list", `openshift-api-${port}`))
      .map(({ name }) => name.split("-")[1])
      .sort();
  const clients = async (port) =>
    (await openstack("loadbalancer listener show", `openshift-api-${port}`)).allowed_cidrs;

  test("the machine config server stays inside, and the ingress is open on the infra nodes", async () => {
    expect(await Promise.all([members(22623), clients(22623), members(443), clients(443)])).toEqual([
      ["bootstrap", "master", "master", "master"],
      "172.18.200.0/24",
      Array(4).fill("infra"),
      "0.0.0.0/0",
    ]);
  });

  test("Designate serves the names, and the name servers are an output", async () => {
    const { cluster, nameServers } = openshift.outputs;
    expect(await dig("api-int.ocp.example.org")).toEqual([expect.stringMatching(/^10\.21\.0\./)]);
    expect(await dig("api.ocp.example.org")).toEqual([cluster.ingressAddress]);
    expect(await dig("shop.apps.ocp.example.org")).toEqual([
      "ingress.ocp.example.org.",
      cluster.ingressAddress,
    ]);
    expect(await dig("openshift-bootstrap-1.ocp.example.org")).toEqual(["172.18.200.10"]);
    expect(nameServers).not.toEqual([]);
    expect(nameServers.map((name) => `${name}.`)).toEqual(await dig("ocp.example.org", "NS"));
  });

  test("removing the bootstrap node touches nothing else but its pools", async () => {
    const { stack, settings } = openshift;
    const { changes } = await stack.configure(changed(settings, { "nodeGroups.bootstrap": undefined })).up();
    expect(changes).toContain("delete Instance bootstrap-1");
    expect(changes.filter((change) => !/^delete \w+ (dns-)?bootstrap/.test(change))).toEqual([
      "update Members api-22623",
      "update Members api-6443",
    ]);
  });
});

const LOGIN = { "constellation.password": "hunter2" };

describe("constellation", () => {
  const constellation = example("constellation", LOGIN);

  test("its id is in names and tags, and its nodes have the secret's hash and a state disk", async () => {
    const { uid, initSecret, authUrl } = constellation.outputs.constellation;
    expect([uid, initSecret]).toEqual([
      expect.stringMatching(/^[0-9a-f]{8}$/),
      expect.stringMatching(/^[\w%@]{32}$/),
    ]);
    const catalogue = await openstack("catalog show identity");
    expect(catalogue.endpoints).toContainEqual(
      expect.objectContaining({ interface: "public", url: authUrl }),
    );

    const node = await openstack("server show", `constellation-${uid}-worker-default-1`);
    expect(node.properties["constellation-init-secret-hash"]).toMatch(/^\$2a\$/);
    const disks = await Promise.all(node.volumes_attached.map(({ id }) => openstack("volume show", id)));
    expect(disks.map(({ size }) => size).sort()).toEqual([5, 50]);
    expect(await openstack("network list --tags", `constellation-uid-${uid}`)).toHaveLength(1);
  });

  test("the balancer serves its ports", async () => {
    const listeners = await openstack(
      "loadbalancer listener list --loadbalancer",
      `${constellation.outputs.cluster.name}-api`,
    );
    expect(listeners.map((each) => each.protocol_port).sort((a, b) => a - b)).toEqual([
      6443, 9000, 9999, 30081, 30090,
    ]);
  });
});

describe("constellation without Octavia", () => {
  const constellation = example("constellation", {
    ...LOGIN,
    "api.mode": "floating-ip",
    "nodeGroups.worker_default.nodes": 0,
  });

  test("its secrets are encrypted in the state", async () => {
    const { initSecret, authUrl } = constellation.outputs.constellation;
    const state = await constellation.stack.state();
    const showsOne = (line) =>
      [initSecret, authUrl, "hunter2", "$2a$"].some((secret) => line.includes(secret));
    expect(state.split("\n").filter(showsOne)).toEqual([]);
  });

  test("the floating IP leads to the first control plane, which admits the allow-list", async () => {
    const { name, apiEndpoint, nodes } = constellation.outputs.cluster;
    const floating = await openstack("floating ip show", new URL(apiEndpoint).hostname);
    expect(floating.fixed_ip_address).toBe(nodes[0].address);
    const rules = await openstack("security group rule list --ingress", `${name}-control-plane-default`);
    expect(rules).toContainEqual(
      expect.objectContaining({ "Port Range": "9000:9000", "IP Range": "198.51.100.0/24" }),
    );
    expect((await constellation.stack.preview("--expect-no-changes")).changes).toEqual([]);
  });
});
