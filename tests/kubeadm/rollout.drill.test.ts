// Rollouts and an upgrade on real guests, while clients that never retry call the cluster. Two cores can't carry three
// control planes and workers at once, so there are two clusters. Each test carries on from the one before.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { makeAptRepository } from "../support/apt-repository";
import { withClients } from "../support/clients";
import { eventually } from "../support/eventually";
import { INTERRUPTIONS } from "../support/faults";
import {
  kubernetesProgram,
  LAB_INSTALL,
  makeKubernetesPackages,
  WEB_MANIFESTS,
  WEB_POD,
} from "../support/kubernetes";
import { LabCluster } from "../support/lab-cluster";
import { succeed } from "../support/stack";

jest.setTimeout(180 * 60_000);

const [OLD, NEW] = ["1.33.4", LAB_INSTALL.version];
const [GATEWAY, ENDPOINT] = ["10.20.0.1", "10.20.0.2"];

/** Anybody may read these two. The API server answers the first by itself, and needs etcd for the second. */
const API_CLIENTS = ["/version", "/api/v1/namespaces/kube-public/configmaps/cluster-info"].map(
  (path) => `fresh=https://${ENDPOINT}:6443${path}`,
);

/** The image's own programs would come before those of the packages. */
const userData =
  "#!/bin/sh -e\nsystemctl disable kubelet\nrm /usr/local/bin/kube* /etc/systemd/system/kubelet.service\n";

/** kubeadm picks the etcd. Its check CreateJob runs the pause image in a way that the lab's stand-in can't. */
const kubeadm = `${LAB_INSTALL.kubeadm.replace(/ *imageTag: .*\n/, "")}---
kind: UpgradeConfiguration
apply: { ignorePreflightErrors: [CreateJob] }
timeouts: { upgradeManifests: 20m, kubernetesAPICall: 5m, etcdAPICall: 10m }
`;

let cluster, repository;

async function start() {
  if (!existsSync(kubernetesProgram("kubeadm", OLD))) {
    const packages = ["node", "client"].map((name) => `kubernetes-${name}=${OLD}`);
    await succeed([
      ...`micromamba create -qy -p /opt/kubernetes-${OLD} --override-channels -c conda-forge`.split(" "),
      ...packages,
    ]);
  }
  cluster = await LabCluster.start("upgrade");
  const folder = join(cluster.stack.folder, "repository");
  const key = await makeAptRepository(await makeKubernetesPackages(cluster.stack.folder, [OLD, NEW]), folder);
  cluster.lab.serve("python3", "-m", "http.server", "--directory", folder, "8000");
  repository = { url: `http://${GATEWAY}:8000/`, key };
}

/** On a busy machine an emulated API server can miss kubeadm's limit of 10 s for a call. A second run carries on. */
const bringUp = (stack) => stack.up().catch(() => stack.up());

async function expectNoFailure(clients, event) {
  const { failures } = await withClients(cluster.lab.within, ENDPOINT, clients, event, { intervalMs: 2000 });
  expect(failures).toEqual([]);
}

/** Kills the run once `isMidway`, and runs it again. */
async function upgradeKilledOnce(stack, isMidway) {
  const moment = () =>
    new Promise((resolve) => setTimeout(resolve, 15_000)).then(isMidway).catch(() => false);
  await INTERRUPTIONS["kill -9"](stack, ["up"], moment);
  await stack.pulumi("cancel", "--yes");
  await stack.up();
}

async function expectUpgraded() {
  const { items } = await cluster.get("nodes");
  expect(
    new Set(items.map(({ spec, status }) => spec.unschedulable ?? status.nodeInfo.kubeletVersion)),
  ).toEqual(new Set([`v${NEW}`]));
  const pods = (await cluster.get("pods", "--namespace", "kube-system", "--selector", "tier=control-plane"))
    .items;
  const containers = pods.flatMap(({ spec }) => spec.containers);
  expect(new Set(containers.map(({ image }) => image.split(":")[1]))).toEqual(
    new Set([`v${NEW}`, "3.6.5-0"]),
  );
  // The image's patches take the probes away.
  expect(containers.filter(({ livenessProbe }) => livenessProbe)).toEqual([]);
  expect((await cluster.stack.preview()).changes).toEqual([]);
}

describe("an application with two replicas", () => {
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
  const clients = ["fresh=http://web.test/", "kept=http://web.test/"];
  const configure = (version, workers) =>
    cluster.configure({
      control: { userData },
      workers: { nodes: 2, userData, ...workers },
      api: { healthCheck: "tcp" },
      ingress: { routes: [{ host: "web.test", group: "workers", port: 30080, tls: "none" }] },
      install: { version, kubeadm, repository, manifests, drainSeconds: 900 },
    });

  beforeAll(async () => {
    await start();
    await bringUp(configure(OLD));
    await cluster.kubectl("rollout", "status", "deployment/web", "--timeout", "10m");
  });
  afterAll(() => cluster?.lab.stop());

  test("an upgrade that is killed at the first worker and resumed", async () => {
    const isMidway = async () => (await cluster.get("node", "k-workers-1")).spec.unschedulable;
    await expectNoFailure(clients, () => upgradeKilledOnce(configure(NEW), isMidway));
    await expectUpgraded();
  });

  const withApi = [...clients, ...API_CLIENTS];

  test("a new size for all workers", () =>
    expectNoFailure(withApi, () => configure(NEW, { memoryMiB: 1280 }).up()));

  test("a new generation for all workers", async () => {
    await expectNoFailure(withApi, () => configure(NEW, { memoryMiB: 1280, generation: 2 }).up());
    await expectUpgraded();
  });
});

describe("three control planes", () => {
  const configure = (version) =>
    cluster.configure({
      control: { nodes: 3, userData },
      workers: { nodes: 0 },
      // On emulated processors `/readyz` fails now and then on a healthy server, and a request can take seconds.
      api: { healthCheck: "tcp", monitor: { intervalSeconds: 5, unhealthyThreshold: 3 } },
      install: { version, kubeadm: kubeadm.replace("addon/coredns", "addon"), repository },
    });

  beforeAll(async () => {
    await start();
    await bringUp(configure(OLD));
  });
  afterAll(() => cluster?.lab.stop());

  test("an upgrade that is killed after the first control plane and resumed", async () => {
    const ssh = await cluster.lab.sshTo(cluster.stack);
    const isMidway = () => ssh("k-control-1", "cat /var/lib/kube-foundation/upgraded-to");
    await expectNoFailure(API_CLIENTS, () => upgradeKilledOnce(configure(NEW), isMidway));
    await eventually(expectUpgraded, 300);
  });
});
