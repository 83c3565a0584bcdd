// Labels, taints and the cloud's configuration on a real API server. Each test carries on from the one before.
import { readFileSync } from "node:fs";
import { settingsFor, StandInNodes } from "../support/stand-in-nodes";

const WORKER = "k-workers-1";
const cloud = {
  authUrl: "https://cloud.test/v3",
  credentialId: "a",
  credentialSecret: "canary-1",
  ignoresVolumeZones: false,
};

let nodes, stack;
beforeAll(async () => {
  nodes = await StandInNodes.start();
  stack = await nodes.stack({});
});
afterAll(async () => {
  stack?.remove();
  await nodes.stop();
});

const up = (own, keys = "control-1 workers-1") =>
  stack.configure({ ...settingsFor(keys), ...own }, ({ path }) => path.at(-1) === "credentialSecret").up();
const fileOf = (node, path) => readFileSync(nodes.path(node, path), "utf8");
const inSystem = (...args) => nodes.get("--namespace", "kube-system", ...args);
const cloudConfig = async () => atob((await inSystem("secret", "cloud-config")).data["cloud.conf"]);

async function marks() {
  const { metadata, spec } = await nodes.get("node", WORKER);
  const taints = spec.taints.map(({ key, effect }) => `${key}:${effect}`);
  const isOwn = (each) => !/^(node\.)?kubernetes\.io\//.test(each);
  return [...Object.entries(metadata.labels).map((pair) => pair.join("=")), ...taints].filter(isOwn).sort();
}

test("a node registers with its taints, and gets labels that its kubelet may not set", async () => {
  await up({
    pool: { labels: { tier: "db", "node-role.kubernetes.io/db": "" }, taints: ["dedicated=db:NoSchedule"] },
  });
  expect(fileOf(WORKER, "joined-with.yaml")).toMatch(/taints:\s+- key: dedicated/);
  expect(await marks()).toEqual(["dedicated:NoSchedule", "node-role.kubernetes.io/db=", "tier=db"]);
});

const pool = { labels: { tier: "cache" }, taints: ["cache:PreferNoSchedule"] };

test("one run changes them, hands the running nodes to the cloud controller, and leaves people's own", async () => {
  await nodes.kubectl(["label", "node", WORKER, "theirs=1"]);
  await nodes.kubectl(["taint", "node", WORKER, "theirs:NoSchedule"]);
  const { changes, output } = await up({ pool, cloud });

  expect(changes.filter((change) => change.includes("RandomId"))).toEqual([]);
  expect(await marks()).toEqual(["cache:PreferNoSchedule", "theirs:NoSchedule", "theirs=1", "tier=cache"]);
  const { providerID } = (await nodes.get("node", WORKER)).spec;
  expect(fileOf(WORKER, "var/lib/kubelet/kubeadm-flags.env")).toBe(
    `KUBELET_KUBEADM_ARGS="--node-ip=10.9.0.21 --cloud-provider=external --provider-id=${providerID}"\n`,
  );
  expect(await cloudConfig()).toContain('application-credential-secret="canary-1"');
  expect(output + (await stack.state())).not.toContain("canary");
  expect((await stack.preview()).changes).toEqual([]);
});

test("a label and a Secret that were deleted by hand come back, and a new node joins for the controller", async () => {
  await nodes.kubectl(["label", "node", WORKER, "tier-"]);
  await nodes.kubectl(["--namespace", "kube-system", "delete", "secret", "cloud-config"]);
  await up({ pool, cloud }, "control-1 workers-1 workers-2");
  expect(await marks()).toContain("tier=cache");
  expect(await cloudConfig()).toContain("canary-1");
  expect(fileOf("k-workers-2", "joined-with.yaml")).toMatch(/name: cloud-provider\s+value: external/);
});

test("a new credential restarts the pods that use the Secret, and no others", async () => {
  const deploy = (name, secretName, status = undefined) => {
    const spec = { containers: [{ name, image: "none" }], volumes: [{ name, secret: { secretName } }] };
    const template = { metadata: { labels: { name } }, spec };
    const metadata = { name, namespace: "kube-system" };
    return nodes.apply({
      apiVersion: "apps/v1",
      kind: "DaemonSet",
      metadata,
      spec: { selector: { matchLabels: { name } }, template },
      status,
    });
  };
  // No controller runs here, so the status already tells of the restart that is to come.
  const counts = {
    currentNumberScheduled: 0,
    desiredNumberScheduled: 0,
    numberMisscheduled: 0,
    numberReady: 0,
  };
  await deploy("controller", "cloud-config", { observedGeneration: 2, ...counts });
  await deploy("other", "cloud-config-of-others");
  await up({ pool, cloud: { ...cloud, credentialSecret: "canary-2" } }, "control-1 workers-1 workers-2");

  expect(await cloudConfig()).toContain("canary-2");
  const { items } = await inSystem("daemonsets");
  expect(items.map(({ metadata }) => [metadata.name, metadata.generation])).toEqual([
    ["controller", 2],
    ["other", 1],
  ]);
});
