// What `install` sends to a node, read by kubeadm and ShellCheck. No guest boots.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { unknownKeyIn } from "../../components/kubeadm/settings/kubeadm-keys";
import * as backups from "../../components/kubeadm/backups/scripts";
import * as certificates from "../../components/kubeadm/certificates/scripts";
import { planInstall } from "../../components/kubeadm/plan";
import { setUpBridge } from "../../components/kubeadm/scripts/bridge";
import { renderInit, renderJoin } from "../../components/kubeadm/scripts/configuration";
import { evict } from "../../components/kubeadm/scripts/eviction";
import * as scripts from "../../components/kubeadm/scripts/node-scripts";
import { renderScript } from "../../components/kubeadm/scripts/script";
import { admitWorkloads, repelWorkloads } from "../../components/kubeadm/scripts/workloads";
import { install } from "../../components/kubeadm/settings/install";
import { kubernetesProgram, LAB_INSTALL } from "../support/kubernetes";
import { execute, succeed } from "../support/stack";

const cwd = mkdtempSync(join(tmpdir(), "kube-foundation-kubeadm-"));
afterAll(() => rmSync(cwd, { recursive: true }));

const api = { privateAddress: "192.0.2.2", privateName: "api.k.test" };
const planOf = (own) => planInstall(install.parse(own), { clusterName: "k", api, hasWorkers: true });
const node = { name: "k-control-1", address: "192.0.2.11", isControlPlane: true };

const FLAGS_AS_MAPS = `kind: InitConfiguration
nodeRegistration: { kubeletExtraArgs: { cloud-provider: external } }
---
kind: ClusterConfiguration
apiServer: { extraArgs: { --profiling: false, v: 2 } }`;
const TAINTS =
  "kind: JoinConfiguration\nnodeRegistration: { taints: [{ key: starting, effect: NoExecute }] }";

async function kubeadm(configuration, ...args) {
  writeFileSync(join(cwd, "kubeadm.yaml"), configuration);
  const program = kubernetesProgram("kubeadm");
  return succeed(["unshare", "--net", program, ...args, "--config", "kubeadm.yaml"], { cwd });
}

test.each([
  ["the defaults", { version: LAB_INSTALL.version }],
  ["the lab's settings", LAB_INSTALL],
  ["flags as a map", { version: LAB_INSTALL.version, kubeadm: FLAGS_AS_MAPS }],
  ["taints of the user's", { version: LAB_INSTALL.version, kubeadm: TAINTS }],
])("kubeadm accepts its files with %s", async (_, settings) => {
  const plan = planOf(settings);
  await kubeadm(renderInit(plan, node, { certificatesDir: cwd }), "init", "phase", "certs", "ca");
  const joinOf = (node) =>
    renderJoin(plan, node, readFileSync(join(cwd, "ca.crt"), "utf8"), "abcdef.0123456789abcdef");
  for (const file of [renderInit(plan, node), joinOf(node), joinOf({ ...node, isControlPlane: false })]) {
    expect(await kubeadm(file, "config", "validate")).toBe("ok\n");
  }
});

test("every key that kubeadm prints of its own configuration is taken", async () => {
  for (const defaults of ["init-defaults", "join-defaults"]) {
    const printed = await succeed([
      "unshare",
      "--net",
      kubernetesProgram("kubeadm"),
      "config",
      "print",
      defaults,
    ]);
    const documents = parseAllDocuments(printed).map((document) => document.toJS());
    expect(documents).not.toEqual([]);
    expect(documents.flatMap((document) => unknownKeyIn(document.kind, document) ?? [])).toEqual([]);
  }
});

test("ShellCheck finds nothing in the scripts for certificates and backups", async () => {
  const plan = planOf({ version: LAB_INSTALL.version });
  const policy = certificates.certificatePolicy();
  const input = renderScript(
    scripts.logging(60),
    certificates.inspectCertificates(node, policy),
    certificates.renewCertificates(node, policy, 60),
    certificates.installKubeletCertificate("pem"),
    backups.saveSnapshot({ clusterId: "id", version: plan.version }, 2),
    backups.unpackSnapshot(plan, node, [node], { token: "token", revision: 1 }),
    backups.exchangeData(plan),
  );
  expect(
    await execute(["shellcheck", "--shell", "bash", "--severity", "warning", "-"], { input }),
  ).toMatchObject({ ok: true, output: "" });
});

test("ShellCheck finds nothing in the scripts", async () => {
  const plan = planOf({ version: LAB_INSTALL.version, repository: { url: "https://mirror.test/it's" } });
  const share = { ...node, range: "10.244.0.0/24" };
  const input = renderScript(
    scripts.TAKE_LOCK,
    scripts.logging(60),
    scripts.joinState("id"),
    scripts.prepare(plan),
    scripts.RESET,
    scripts.requireNoCluster(plan),
    scripts.kubeadm("init", renderInit(plan, node), { plan, clusterId: "id", pki: { "etcd/ca.key": "key" } }),
    scripts.setEtcdDataAside(plan),
    admitWorkloads(node),
    repelWorkloads(plan, node),
    scripts.reissueCertificate(plan, node),
    setUpBridge({ podCidr: plan.podCidr, mtu: 1500, nodes: [share, { ...share, name: "other" }] }, share),
    scripts.REGISTER_AGAIN,
    scripts.markControlPlane(plan, node),
    evict([{ metadata: { namespace: "shop", name: "db-0", uid: "1" } }], 60),
    scripts.WITHDRAW,
  );
  expect(await execute(["shellcheck", "--shell", "bash", "-"], { input })).toMatchObject({
    ok: true,
    output: "",
  });
});
