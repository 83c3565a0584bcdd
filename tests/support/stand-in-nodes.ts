// Nodes without guests, in one network namespace. The stack's scripts run as they are, against a real API server,
// with real kubectl, and a real etcd for each control plane. The programs in stand-in-node/ do what needs a kubelet.
// The API server has an etcd of its own, so that a test can still look at a cluster that has lost its quorum.
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import { ApiServer, makeCertificates, startEtcd } from "./api-server";
import { eventually } from "./eventually";
import { ETCDUTL, kubernetesProgram, LAB_INSTALL } from "./kubernetes";
import { Lan } from "./lan";
import { succeed, TestStack } from "./stack";

/** Those that programs/kubeadm.ts gives its control planes. */
const ADDRESSES = [1, 2, 3, 4, 5].map((number) => `10.9.0.1${number}`);

/** They would change this machine or make a script wait, and so do nothing. */
const IDLE = "apt-mark cloud-init containerd kubelet modprobe pkill sysctl sleep swapoff sync".split(" ");

const STORED = { kubernetesVersion: `v${LAB_INSTALL.version}`, imageRepository: "registry.k8s.io" };

/** The settings of programs/kubeadm.ts. `keys` is such as "control-1 workers-1:2", where the 2 is a generation. */
export function settingsFor(keys, install = {}) {
  const generations = keys.split(" ").map((each) => [...each.split(":"), "1"].slice(0, 2));
  return {
    nodes: Object.fromEntries(generations),
    install: { version: LAB_INSTALL.version, timeoutSeconds: 120, ...install },
  };
}

export const controlPlanes = (...numbers) => numbers.map((number) => `k-control-${number}`);

export class StandInNodes {
  folder = mkdtempSync(join(tmpdir(), "kube-foundation-nodes-"));
  path = (...parts) => join(this.folder, ...parts);

  static async start() {
    const nodes = new StandInNodes();
    nodes.lan = await Lan.create();
    nodes.within = await nodes.lan.machine("nodes", ...ADDRESSES);
    nodes.placePrograms();
    await makeCertificates(nodes.within, nodes.folder, [...ADDRESSES, "192.0.2.2"]);
    await nodes.startApiServer();
    return nodes;
  }

  placePrograms() {
    cpSync(join(__dirname, "stand-in-node"), this.path("programs"), { recursive: true });
    mkdirSync(this.path("client"));
    renameSync(this.path("programs/ssh"), this.path("client/ssh"));
    for (const name of IDLE) symlinkSync("/bin/true", this.path("programs", name));
    for (const name of ["kubectl", "etcd", "etcdctl"]) {
      symlinkSync(kubernetesProgram(name), this.path("programs", name));
    }
    symlinkSync(ETCDUTL, this.path("programs/etcdutl"));
  }

  async startApiServer() {
    const { lan, within, folder } = this;
    const etcd = startEtcd(lan, within, folder, "127.0.0.1");
    await new ApiServer(lan, within, { folder, etcd, address: ADDRESSES[0] }).start();
    await eventually(() => this.store(STORED));
    const admins = ["--clusterrole", "cluster-admin", "--group", "kubeadm:cluster-admins"];
    await this.kubectl(["create", "clusterrolebinding", "admins", ...admins]);
  }

  /** Writes the ClusterConfiguration that the cluster stores. */
  store(configuration) {
    const metadata = { namespace: "kube-system", name: "kubeadm-config" };
    const data = { ClusterConfiguration: stringify({ ...STORED, ...configuration }) };
    return this.apply({ apiVersion: "v1", kind: "ConfigMap", metadata, data });
  }

  /** With these variables, the package's `ssh` leads to the stand-ins. */
  get env() {
    return {
      PATH: `${this.path("client")}:${process.env.PATH}`,
      STAND_INS: this.folder,
      STAND_IN_NETWORK: this.within.at(-1),
      IMAGE_VERSION: LAB_INSTALL.version,
      REAL_KUBEADM: kubernetesProgram("kubeadm"),
    };
  }

  /** A stack of programs/kubeadm.ts. */
  stack(settings, options) {
    const program = "tests/support/programs/kubeadm.ts";
    return TestStack.create("k", settings, { ...options, within: this.within, env: this.env, program });
  }

  async kubectl(args, input) {
    const login = ["--kubeconfig", this.path("kubernetes/admin.conf"), "--cache-dir", this.path("cache")];
    return (
      await succeed([...this.within, this.path("programs/kubectl"), ...login, ...args], { input })
    ).trim();
  }

  /** Applies an object, and then its status, which no controller would write here. */
  async apply({ status, ...object }) {
    const apply = ["apply", "--server-side", "--force-conflicts", "--filename", "-"];
    await this.kubectl(apply, JSON.stringify(object));
    if (status)
      await this.kubectl([...apply, "--subresource", "status"], JSON.stringify({ ...object, status }));
  }

  async get(...args) {
    return JSON.parse(await this.kubectl(["get", "--output", "json", ...args]));
  }

  async names(kind) {
    return (await this.get(kind)).items.map(({ metadata }) => metadata.name);
  }

  async isCordoned(name) {
    return Boolean((await this.get("node", name)).spec.unschedulable);
  }

  /** Without a kubelet, only a pod without a grace period ever ends. */
  runPod(name, nodeName, { owner = "StatefulSet", ...spec } = {}) {
    const ownerReferences = owner
      ? [{ apiVersion: "apps/v1", kind: owner, name, uid: name, controller: true }]
      : [];
    return this.apply({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name, labels: { app: name }, ownerReferences },
      spec: { nodeName, containers: [{ name, image: "none" }], terminationGracePeriodSeconds: 0, ...spec },
      status: { phase: "Running", conditions: [{ type: "Ready", status: "True" }] },
    });
  }

  forbidEvicting(app) {
    const counts = { disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1 };
    return this.apply({
      apiVersion: "policy/v1",
      kind: "PodDisruptionBudget",
      metadata: { name: app },
      spec: { minAvailable: 1, selector: { matchLabels: { app } } },
      status: { observedGeneration: 1, ...counts },
    });
  }

  attach(volume, nodeName) {
    return this.apply({
      apiVersion: "storage.k8s.io/v1",
      kind: "VolumeAttachment",
      metadata: { name: volume },
      spec: { attacher: "csi.test", nodeName, source: { persistentVolumeName: volume } },
    });
  }

  /** As Kubernetes notes a kubelet that has fallen silent, or has come back. */
  report(name, isAlive) {
    const message = isAlive ? "" : "Kubelet stopped posting node status.";
    const status = { conditions: [{ type: "Ready", status: isAlive ? "True" : "Unknown", message }] };
    return this.kubectl([
      "patch",
      "node",
      name,
      "--subresource",
      "status",
      "--patch",
      JSON.stringify({ status }),
    ]);
  }

  async switchOff(name) {
    writeFileSync(this.path(name, "off"), "");
    if (name.includes("control")) {
      process.kill(Number(readFileSync(this.path(name, "etcd.pid"), "utf8")));
      await eventually(() =>
        expect(this.etcdctl(Number(name.at(-1)), "endpoint", "health")).rejects.toThrow(),
      );
    }
    await this.report(name, false);
  }

  /** Runs etcdctl against the control plane with this number. */
  async etcdctl(number, ...args) {
    const file = (name) => this.path("kubernetes/pki/etcd", name);
    const tls = ["--cacert", file("ca.crt"), "--cert", file("peer.crt"), "--key", file("peer.key")];
    const endpoint = `--endpoints=${ADDRESSES[number - 1]}:2379`;
    return (await succeed([...this.within, this.path("programs/etcdctl"), ...tls, endpoint, ...args])).trim();
  }

  /** The names of etcd's members, if the first control plane has a quorum. */
  async voters() {
    await this.etcdctl(1, "endpoint", "health");
    const { members } = JSON.parse(await this.etcdctl(1, "member", "list", "--write-out", "json"));
    return members.map(({ name }) => name).sort();
  }

  /** Lines such as "stop k-control-1", for each start and stop of an etcd since the last call. */
  etcdEvents = () => this.takeLines("etcd-events");

  /** Lines such as "apply k-control-1", for each `kubeadm upgrade` and each start of a new kubelet since the last call. */
  upgradeEvents = () => this.takeLines("upgrade-events");

  takeLines(file) {
    const lines = readFileSync(this.path(file), { encoding: "utf8", flag: "a+" }).match(/.+/g) ?? [];
    writeFileSync(this.path(file), "");
    return lines;
  }

  /** Runs a script as root on a machine. */
  async on(name, script) {
    const [number] = name.match(/\d$/);
    const folder = mkdtempSync(this.path("login-"));
    writeFileSync(
      join(folder, "known_hosts"),
      `${name},10.9.0.${name.includes("control") ? 1 : 2}${number} none\n`,
    );
    const ssh = [this.path("client/ssh"), "-F", join(folder, "config"), name, "bash -es"];
    return (await succeed(ssh, { env: { ...process.env, ...this.env }, input: script })).trim();
  }

  async stop() {
    // The control planes' etcds have no parent left, and are all that the namespace holds beside the network's own.
    // A process can end between the listing and the signal, which is no failure.
    await succeed(["sh", "-c", 'kill -KILL $(ip netns pids "$0") 2>/dev/null || true', this.within.at(-1)]);
    await this.lan.remove();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
