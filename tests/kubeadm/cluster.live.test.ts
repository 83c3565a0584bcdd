// Nodes that join and leave, on a real API server and real etcds, but without guests. The engine builds and changes
// the cluster. The cases in between call a provider with what the state holds, which takes a fraction of the time.
// Each test carries on from the one before.
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { provider } from "../../components/providers";
import { CONTROL_PLANE_BACK } from "../../components/runtime/wait";
import { eventually } from "../support/eventually";
import { statusOf } from "../support/review";
import { controlPlanes, settingsFor, StandInNodes } from "../support/stand-in-nodes";

const FIVE = "control-1 control-2 control-3 control-4 control-5";

let nodes, stack, resources;

/** Runs the engine, and gives what it did to machines. */
async function up(keys, install) {
  const { changes } = await stack.configure(settingsFor(keys, install)).up();
  const state = await stack.state("--show-secrets");
  const reveal = (_, value) => (value?.plaintext ? JSON.parse(value.plaintext, reveal) : value);
  ({ resources } = JSON.parse(state, reveal).deployment);
  return changes.filter((change) => / RandomId (control|workers)/.test(change));
}

const stored = (kind, key) =>
  resources.find(({ urn }) => urn.endsWith(`:${kind}::${key ? `kubernetes-${key}` : "kubernetes"}`));

/** Takes a node out as a run does before it rebuilds the machine. `install` has changes to the settings. */
async function leave(key, install = {}) {
  await provider("KubeadmRoster").check({}, { ...stored("KubeadmRoster").inputs, ...install });
  const { id, outputs } = stored("KubeadmMember", key);
  await provider("KubeadmMember").delete(id, outputs);
}

function update(kind, key, own = {}) {
  const { id, inputs, outputs } = stored(kind, key);
  return provider(kind).update(id, outputs, { ...inputs, ...own });
}

beforeAll(async () => {
  jest.spyOn(console, "log").mockImplementation(() => undefined);
  nodes = await StandInNodes.start();
  stack = await nodes.stack({});
  Object.assign(process.env, nodes.env);
});
afterAll(async () => {
  stack?.remove();
  await nodes.stop();
});

test("five control planes and two workers join, and leave no token behind", async () => {
  await up(`${FIVE} workers-1 workers-2`);
  expect(await nodes.voters()).toEqual(controlPlanes(1, 2, 3, 4, 5));
  expect(await nodes.names("nodes")).toEqual([...controlPlanes(1, 2, 3, 4, 5), "k-workers-1", "k-workers-2"]);
  expect((await nodes.get("secrets", "--namespace", "kube-system")).items).toEqual([]);
});

test("a control plane whose Node was deleted registers again, with its taint", async () => {
  await nodes.kubectl(["delete", "node", "k-control-3"]);
  await update("KubeadmJoin", "control-3");
  expect((await nodes.get("node", "k-control-3")).spec.taints).toContainEqual({
    key: "node-role.kubernetes.io/control-plane",
    effect: "NoSchedule",
  });
});

test("a control plane takes the workloads while there is no worker", async () => {
  const { id, inputs, outputs } = stored("KubeadmJoin", "control-3");
  const barriers = async () => {
    const { spec, metadata } = await nodes.get("node", "k-control-3");
    const marks = [
      ...(spec.taints ?? []).map(({ key }) => key),
      ...Object.keys(metadata.labels).filter((key) => key.includes("exclude")),
    ];
    return marks.filter((key) => /control-plane|exclude/.test(key));
  };
  const before = await barriers();
  expect(before).toHaveLength(2);
  const { outs } = await provider("KubeadmJoin").update(id, outputs, { ...inputs, takesWorkloads: true });
  expect(await barriers()).toEqual([]);
  expect(await provider("KubeadmJoin").diff(id, outs, inputs)).toEqual({ changes: true });
  await provider("KubeadmJoin").update(id, outs, inputs);
  expect(await barriers()).toEqual(before);
});

describe("a control plane that was restarted", () => {
  const pathOf = (path) => nodes.path("k-control-1", path);
  const write = (path) => (
    mkdirSync(dirname(pathOf(path)), { recursive: true }),
    writeFileSync(pathOf(path), "")
  );
  const awaitIt = (timeoutSeconds = 0) => {
    const { host, privateKey } = stored("KubeadmJoin", "control-1").inputs;
    const inputs = { host, privateKey, incarnation: "2", command: CONTROL_PLANE_BACK, timeoutSeconds };
    return provider("Readiness").update("ready", { incarnation: "1" }, inputs);
  };

  test("is not back before SSH answers and cloud-init has finished", async () => {
    write("off");
    await expect(awaitIt()).rejects.toThrow(/k-control-1 is not back after 0 s: SSH does not answer/);
    rmSync(pathOf("off"));
    rmSync(pathOf("run/cloud-init/result.json"));
    await expect(awaitIt()).rejects.toThrow("cloud-init has not finished");
    write("run/cloud-init/result.json");
  });

  test("is back once its API server is ready", async () => {
    write("etc/kubernetes/manifests/kube-apiserver.yaml");
    expect(await awaitIt(120)).toEqual({ outs: { incarnation: "2" } });
  });

  test("is awaited only if kubeadm or another distribution has put an API server there", async () => {
    appendFileSync(pathOf(".curlrc"), "connect-to = 127.0.0.1:6443:127.0.0.1:1\n");
    await expect(awaitIt()).rejects.toThrow("its API server is not ready");
    rmSync(pathOf("etc/kubernetes/manifests/kube-apiserver.yaml"));
    expect(await awaitIt()).toEqual({ outs: { incarnation: "2" } });
    write("etc/kubernetes/manifests/kube-apiserver-pod.yaml");
    await expect(awaitIt()).rejects.toThrow("its API server is not ready");
    rmSync(pathOf("etc/kubernetes/manifests/kube-apiserver-pod.yaml"));
    write("etc/systemd/system/multi-user.target.wants/k3s.service");
    await expect(awaitIt()).rejects.toThrow("its API server is not ready");
  });
});

describe("a worker", () => {
  test("stays while a drain would lose data, and nothing is evicted", async () => {
    await nodes.runPod("cache", "k-workers-1", { volumes: [{ name: "scratch", emptyDir: {} }] });
    await nodes.runPod("debug", "k-workers-1", { owner: null });
    await nodes.runPod("db-0", "k-workers-1");
    await expect(leave("workers-1")).rejects.toThrow(
      /default\/cache would lose its emptyDir.*\n.*default\/debug has no controller/,
    );
    expect(await nodes.names("pods")).toEqual(["cache", "db-0", "debug"]);
    expect(await nodes.isCordoned("k-workers-1")).toBe(false);
  });

  test("stays while a budget blocks its drain, and takes pods again", async () => {
    await nodes.forbidEvicting("db-0");
    const install = { discardEmptyDirs: true, discardUnmanagedPods: true, drainSeconds: 600 };
    const refusal = leave("workers-1", install).catch(({ message }) => message);
    await eventually(async () => expect(await nodes.names("pods")).toEqual(["db-0"]));
    // The drain's time ends after its first evictions, however slow this machine is.
    const { now } = Date;
    const clock = jest.spyOn(Date, "now").mockImplementation(() => now() + 600_000);
    expect(await refusal.finally(() => clock.mockRestore())).toMatch(
      /within 600 s.*\n.*default\/db-0: .*disruption budget[^]*forceLeave: \[k-workers-1\]/,
    );
    expect(await nodes.names("pods")).toEqual(["db-0"]);
    expect(await nodes.isCordoned("k-workers-1")).toBe(false);
    await nodes.kubectl(["delete", "poddisruptionbudget", "db-0"]);
  });

  test("waits for its volumes, apart from a DaemonSet's", async () => {
    const volumes = [{ name: "logs", persistentVolumeClaim: { claimName: "logs" } }];
    await nodes.runPod("agent", "k-workers-2", { owner: "DaemonSet", volumes });
    const resources = { requests: { storage: "1Gi" } };
    await nodes.apply({
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      metadata: { name: "logs" },
      spec: { volumeName: "of-agent", accessModes: ["ReadWriteOnce"], resources },
    });
    for (const volume of ["of-agent", "of-db"]) await nodes.attach(volume, "k-workers-2");
    await expect(leave("workers-2", { drainSeconds: 1 })).rejects.toThrow(
      /:\n.*the volume of-db is still attached\nMend/,
    );
  });

  test("that is dead fails the wait for all nodes", async () => {
    await nodes.runPod("slow", "k-workers-2", { terminationGracePeriodSeconds: 3600 });
    await nodes.switchOff("k-workers-2");
    await expect(update("KubeadmReady", undefined, { timeoutSeconds: 0 })).rejects.toThrow(
      /Ready after 0 s:\s+\| k-workers-2: Kubelet stopped posting/,
    );
  });
});

test("one run rebuilds a control plane, a worker, and a dead worker whose pod and volume never go", async () => {
  const member = async () => (await nodes.get("node", "k-control-2")).metadata.uid;
  const before = await member();
  expect(await up(`${FIVE.replace("control-2", "control-2:2")} workers-1:2 workers-2:2`)).toEqual(
    ["control-2", "workers-1", "workers-2"].map((key) => `replace RandomId ${key}`),
  );
  expect(await member()).not.toBe(before);
  expect(await nodes.voters()).toEqual(controlPlanes(1, 2, 3, 4, 5));
  expect(await nodes.names("pods")).toEqual(["agent", "slow"]);
});

test("a worker stays in the cluster if its kubelet can't be stopped", async () => {
  writeFileSync(nodes.path("k-workers-1/stuck"), "");
  await expect(leave("workers-1")).rejects.toThrow(/its kubelet could not be stopped:\s+\| Failed to stop/);
  expect(await nodes.names("nodes")).toContain("k-workers-1");
  rmSync(nodes.path("k-workers-1/stuck"));
});

describe("of five control planes", () => {
  test("none that is healthy leaves while one is down, even if it is forced", async () => {
    await nodes.switchOff("k-control-5");
    await expect(leave("control-2", { forceLeave: controlPlanes(2) })).rejects.toThrow(
      "etcd can spare no healthy member while another is down. Mend or replace k-control-5 first",
    );
  });

  test("status names the one that is down, and does not call its certificates healthy", async () => {
    const { exit, healths, summaries, problems } = await statusOf(stack);
    expect([exit, healths]).toMatchObject([
      3,
      { Nodes: "unhealthy", etcd: "unhealthy", Certificates: "unknown" },
    ]);
    expect(summaries.etcd).toBe("has its quorum: 4 of 5 members up, 3 needed");
    expect(summaries.Certificates).toMatch(/^the first of \d+, .* ends on \d{4}-/);
    expect(problems.Nodes).toContain("k-control-5: not Ready: Kubelet stopped posting node status.");
    expect(problems.Certificates).toEqual([expect.stringMatching(/^k-control-5: SSH does not answer/)]);
  });

  test("one that is down is not rebuilt while another is", async () => {
    await nodes.switchOff("k-control-4");
    await expect(leave("control-4")).rejects.toThrow("remove every control plane that is down");
    expect(await nodes.voters()).toEqual(controlPlanes(1, 2, 3, 4, 5));
  });

  test("two that are down are removed in one run, and a worker with them", async () => {
    expect(await up("control-1 control-2:2 control-3 workers-2:2")).toEqual(
      ["control-4", "control-5", "workers-1"].map((key) => `delete RandomId ${key}`),
    );
    expect(await nodes.voters()).toEqual(controlPlanes(1, 2, 3));
    expect(await nodes.names("nodes")).toEqual([...controlPlanes(1, 2, 3), "k-workers-2"]);
  });

  test("status then finds all well, and later that the quorum is lost", async () => {
    expect((await statusOf(stack)).healths).toMatchObject({
      Nodes: "healthy",
      etcd: "healthy",
      Certificates: "healthy",
    });
    for (const name of controlPlanes(2, 3)) await nodes.switchOff(name);
    await eventually(async () =>
      expect((await statusOf(stack)).summaries.etcd).toMatch(/^has lost its quorum/),
    );
  });
});
