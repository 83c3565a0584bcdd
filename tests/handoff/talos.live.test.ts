// The install script with the real talosctl, and a stand-in for the nodes. Each test carries on from the one before.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { renderTalosScript } from "kube-foundation";
import { bastion, described, files } from "../support/hand-offs";
import { execute } from "../support/stack";

const folder = mkdtempSync(join(tmpdir(), "kube-foundation-talos-"));
const textOf = (file) => readFileSync(join(folder, file), "utf8");
const configOf = (number) => parseAllDocuments(textOf(`10.0.0.1${number}.config`))[0].toJS();
const rebuild = (...numbers) => numbers.forEach((number) => rmSync(join(folder, `10.0.0.1${number}.config`)));
afterAll(() => rmSync(folder, { recursive: true }));

const [cluster] = described(["control-1", "control-2", "control-3", "db-1"], {
  cni: "cilium",
  podCidr: "10.240.0.0/16",
});
Object.assign(cluster.nodes[3], { labels: { tier: "db" }, taints: ["dedicated=db:NoSchedule"] });
const cloud = {
  authUrl: "https://cloud.test",
  credentialId: "a",
  credentialSecret: "b",
  ignoresVolumeZones: false,
};

async function install() {
  writeFileSync(join(folder, "events"), "");
  const env = {
    ...{ PATH: `${join(__dirname, "../support/stand-in-talos")}:${process.env.PATH}`, HOME: folder },
    ...{ REAL_TALOSCTL: "/opt/talosctl/bin/talosctl", STAND_INS: folder, TIMEOUT_SECONDS: "0" },
  };
  const input = renderTalosScript(cluster, { files }, cloud);
  writeFileSync(join(folder, "install.sh"), input);
  const { ok, stderr } = await execute(["unshare", "--net", "bash", "install.sh"], { cwd: folder, env });
  return { ...(!ok && { refusal: stderr }), events: textOf("events").match(/.+/g) ?? [] };
}

test("ShellCheck finds no fault", async () => {
  const input = renderTalosScript(cluster, { files, bastion }, cloud);
  expect((await execute(["shellcheck", "--severity", "warning", "-"], { input })).output).toBe("");
});

test("the first run configures every node with files that talosctl finds valid, and starts etcd once", async () => {
  const applied = [1, 4, 2, 3].map((number) => `apply 10.0.0.1${number}`);
  const { refusal, events } = await install();
  expect([refusal, events.toSorted(), events.at(-1)]).toEqual([
    undefined,
    [...applied.sort(), "bootstrap 10.0.0.11"],
    "bootstrap 10.0.0.11",
  ]);
  expect(textOf("k.kubeconfig")).toContain("server: https://api.k.test:6443");
});

test("those files have the cluster's settings, and only the control planes' have the cloud's secret", () => {
  expect(configOf(1).cluster).toMatchObject({
    controlPlane: { endpoint: cluster.internalApiEndpoint },
    network: { podSubnets: ["10.240.0.0/16"], cni: { name: "none" } },
    apiServer: { certSANs: expect.arrayContaining(cluster.certSans) },
    inlineManifests: [{ name: "cloud-config" }],
  });
  expect(configOf(4)).toMatchObject({
    machine: {
      type: "worker",
      nodeLabels: { tier: "db" },
      kubelet: {
        extraConfig: { registerWithTaints: [{ key: "dedicated", value: "db", effect: "NoSchedule" }] },
      },
    },
    cluster: { externalCloudProvider: { enabled: true } },
  });
  expect(textOf("10.0.0.14.config")).not.toContain("cloud.conf");
});

test("a rebuilt first control plane loses its old vote, and joins with the same secrets", async () => {
  const before = configOf(1).cluster.ca;
  rebuild(1);
  expect(await install()).toEqual({ events: ["remove id-1", "apply 10.0.0.11"] });
  expect(configOf(1).cluster.ca).toEqual(before);
});

test("no second cluster is started for a worker whose control planes are all gone", async () => {
  rebuild(1, 2, 3);
  expect(await install()).toEqual({
    refusal: expect.stringContaining("No control plane has etcd"),
    events: [],
  });
});
