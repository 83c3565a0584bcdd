// Rollouts and an upgrade on real guests, while clients that never retry call the cluster. Two cores can't carry
// several emulated control planes, so upgrade-containers.drill.test.ts has those. Each test carries on from the one before.
import { stringify } from "yaml";
import { withClients } from "../support/clients";
import { LAB_INSTALL, WEB_MANIFESTS, WEB_POD } from "../support/kubernetes";
import { LabCluster } from "../support/lab-cluster";
import {
  expectUpgraded,
  makeUpgradeRepository,
  NEW,
  OLD,
  REMOVE_PROGRAMS,
  upgradeKilledOnce,
} from "../support/upgrade";

jest.setTimeout(180 * 60_000);

const [GATEWAY, ENDPOINT] = ["10.20.0.1", "10.20.0.2"];

/** kubeadm picks the etcd. Its check CreateJob runs the pause image in a way that the lab's stand-in can't. */
const kubeadm = `${LAB_INSTALL.kubeadm.replace(/ *imageTag: .*\n/, "")}---
kind: UpgradeConfiguration
apply: { ignorePreflightErrors: [CreateJob] }
timeouts: { upgradeManifests: 20m, kubernetesAPICall: 5m, etcdAPICall: 10m }
`;

const labels = { app: "web" };
const [web] = WEB_POD.containers;
// BusyBox ignores SIGTERM, and so serves on while kube-proxy learns that the pod is ending.
const pod = {
  containers: [{ ...web, readinessProbe: { tcpSocket: { port: 8080 }, timeoutSeconds: 10 } }],
  terminationGracePeriodSeconds: 30,
};
const selector = { matchLabels: labels };
const manifests = [
  ...[
    ["apps/v1", "Deployment", { replicas: 2, selector, template: { metadata: { labels }, spec: pod } }],
    ["policy/v1", "PodDisruptionBudget", { minAvailable: 1, selector }],
  ].map(([apiVersion, kind, spec]) => stringify({ apiVersion, kind, metadata: { name: "web" }, spec })),
  WEB_MANIFESTS[1],
];

const OF_APPLICATION = ["fresh=http://web.test/", "kept=http://web.test/"];
const WITH_API = [...OF_APPLICATION, `fresh=https://${ENDPOINT}:6443/version`];

let cluster, repository;

const configure = (version, workers) =>
  cluster.configure({
    control: { userData: REMOVE_PROGRAMS },
    workers: { nodes: 2, userData: REMOVE_PROGRAMS, ...workers },
    api: { healthCheck: "tcp" },
    ingress: { routes: [{ host: "web.test", group: "workers", port: 30080, tls: "none" }] },
    install: { version, kubeadm, repository, manifests, drainSeconds: 900 },
  });

async function expectNoFailure(clients, event) {
  const { failures } = await withClients(cluster.lab.within, ENDPOINT, clients, event, { intervalMs: 2000 });
  expect(failures).toEqual([]);
}

/** The image's patches take the probes away. */
async function expectUpgradedWithPatches() {
  const containers = await expectUpgraded(cluster.stack, cluster.kubectl);
  expect(containers.filter(({ livenessProbe }) => livenessProbe)).toEqual([]);
}

beforeAll(async () => {
  cluster = await LabCluster.start("upgrade");
  const { key, server } = await makeUpgradeRepository(cluster.stack.folder);
  cluster.lab.serve(...server);
  repository = { url: `http://${GATEWAY}:8000/`, key };
  // On a busy machine an emulated API server can miss kubeadm's limit of 10 s for a call. A second run carries on.
  await configure(OLD)
    .up()
    .catch(() => cluster.stack.up());
  await cluster.kubectl("rollout", "status", "deployment/web", "--timeout", "10m");
});
afterAll(() => cluster?.lab.stop());

test("an upgrade that is killed at the first worker and resumed", async () => {
  const isMidway = async () => (await cluster.get("node", "k-workers-1")).spec.unschedulable;
  await expectNoFailure(OF_APPLICATION, () => upgradeKilledOnce(configure(NEW), isMidway));
  await expectUpgradedWithPatches();
});

test("a new size for all workers", () =>
  expectNoFailure(WITH_API, () => configure(NEW, { memoryMiB: 1280 }).up()));

test("a new generation for all workers", async () => {
  await expectNoFailure(WITH_API, () => configure(NEW, { memoryMiB: 1280, generation: 2 }).up());
  await expectUpgradedWithPatches();
});
