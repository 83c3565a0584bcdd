// Nodes that come and go, on the real engine, API server and etcd, but without guests. Each test carries on from
// the one before.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { eventually } from "../support/eventually";
import { LAB_INSTALL } from "../support/kubernetes";
import { succeed } from "../support/stack";
import { StandInNodes } from "../support/stand-in-nodes";

let nodes, stack;

/** `keys` is such as "control-1 workers-1:2", where the 2 is a generation. */
function settingsOf(keys, install = {}) {
  const generations = keys.split(" ").map((each) => [...each.split(":"), "1"].slice(0, 2));
  return {
    nodes: Object.fromEntries(generations),
    install: { version: LAB_INSTALL.version, drainSeconds: 8, timeoutSeconds: 30, ...install },
  };
}
const configure = (keys, install) => stack.configure(settingsOf(keys, install));

const urnOf = async (ending) =>
  JSON.parse(await stack.state()).deployment.resources.find(({ urn }) => urn.endsWith(ending)).urn;
const names = async (kind) => (await nodes.get(kind)).items.map(({ metadata }) => metadata.name);
const isCordoned = async (name) => Boolean((await nodes.get("node", name)).spec.unschedulable);

/** What an `up` says that has to fail, and to leave every machine as it is. */
async function refusal(...args) {
  const machines = async () =>
    JSON.parse(await stack.state())
      .deployment.resources.filter(({ type }) => type.endsWith("RandomId"))
      .map(({ id, pendingReplacement }) => `${id} ${pendingReplacement}`)
      .sort();
  const before = await machines();
  const { ok, output } = await stack.attempt("up", ...args);
  expect(ok ? output : "it failed").toBe("it failed");
  expect(await machines()).toEqual(before);
  return output;
}

/** Without a kubelet, only a pod without a grace period ever ends. */
function runPod(name, nodeName, { owner = "StatefulSet", ...spec } = {}) {
  const ownerReferences = owner
    ? [{ apiVersion: "apps/v1", kind: owner, name, uid: name, controller: true }]
    : [];
  return nodes.apply({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, labels: { app: name }, ownerReferences },
    spec: { nodeName, containers: [{ name, image: "none" }], terminationGracePeriodSeconds: 0, ...spec },
    status: { phase: "Running", conditions: [{ type: "Ready", status: "True" }] },
  });
}

const forbidEvicting = (app) =>
  nodes.apply({
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name: app },
    spec: { minAvailable: 1, selector: { matchLabels: { app } } },
    status: {
      observedGeneration: 1,
      disruptionsAllowed: 0,
      currentHealthy: 1,
      desiredHealthy: 1,
      expectedPods: 1,
    },
  });

const attach = (volume, nodeName) =>
  nodes.apply({
    apiVersion: "storage.k8s.io/v1",
    kind: "VolumeAttachment",
    metadata: { name: volume },
    spec: { attacher: "csi.test", nodeName, source: { persistentVolumeName: volume } },
  });

/** Kills Pulumi and all that it has started, once `hasHappened`. */
async function killUp(hasHappened) {
  const [[program, ...args], options] = stack.command(["up", "--yes", "--skip-preview"]);
  const up = spawn(program, args, { ...options, detached: true, stdio: "ignore" });
  const closed = once(up, "close");
  await eventually(async () => expect(await hasHappened()).toBe(true)).finally(() =>
    process.kill(-up.pid, "SIGKILL"),
  );
  await closed;
  await succeed(...stack.command(["cancel", "--yes"]));
}

beforeAll(async () => {
  nodes = await StandInNodes.start();
  stack = await nodes.stack(settingsOf("control-1 workers-1 workers-2"));
  await stack.up();
});
afterAll(async () => {
  stack?.remove();
  await nodes.stop();
});

describe("an up that changes no setting", () => {
  test("has nothing to do while every node is Ready", async () => {
    expect((await stack.up()).changes).toEqual([]);
  });

  test("fails over a dead node, also without a refresh", async () => {
    await nodes.report("k-workers-1", false);
    configure("control-1 workers-1 workers-2", { timeoutSeconds: 1 });
    expect(await refusal("--refresh=false")).toMatch(
      /Ready after 1 s:\s+\| k-workers-1: Kubelet stopped posting/,
    );
    await nodes.report("k-workers-1", true);
  });

  test("brings deleted Nodes back, a control plane with its taint, and routes to their new ranges", async () => {
    await nodes.kubectl(["delete", "node", "k-control-1", "k-workers-1"]);
    await configure("control-1 workers-1 workers-2").up();
    expect((await nodes.get("node", "k-control-1")).spec.taints).toContainEqual({
      key: "node-role.kubernetes.io/control-plane",
      effect: "NoSchedule",
    });
    const { podCIDR } = (await nodes.get("node", "k-workers-1")).spec;
    const routes = readFileSync(nodes.path("k-workers-2/var/lib/kube-foundation/pod-routes"), "utf8");
    expect(routes).toContain(`'${podCIDR}' via 10.9.0.21`);
  });
});

describe("a worker", () => {
  test("stays while a drain would lose data, and nothing is evicted", async () => {
    await runPod("cache", "k-workers-1", { volumes: [{ name: "scratch", emptyDir: {} }] });
    await runPod("debug", "k-workers-1", { owner: null });
    await runPod("db-0", "k-workers-1");
    configure("control-1 workers-1:2 workers-2");
    expect(await refusal()).toMatch(
      /default\/cache would lose its emptyDir.*\n.*default\/debug has no controller/,
    );
    expect(await names("pods")).toEqual(["cache", "db-0", "debug"]);
    expect(await isCordoned("k-workers-1")).toBe(false);
  });

  test("is not rebuilt while a budget blocks its drain, and takes pods again", async () => {
    await forbidEvicting("db-0");
    configure("control-1 workers-1:2 workers-2", { discardEmptyDirs: true, discardUnmanagedPods: true });
    expect(await refusal()).toMatch(
      /within 8 s.*\n.*default\/db-0: .*disruption budget[^]*forceLeave: \[k-workers-1\]/,
    );
    expect(await names("pods")).toEqual(["db-0"]);
    expect(await isCordoned("k-workers-1")).toBe(false);
  });

  test("is not rebuilt by a run with targets that lacks the roster", async () => {
    configure("control-1 workers-1 workers-2");
    const target = ["--target-replace", await urnOf("RandomId::workers-1")];
    expect(await refusal(...target)).toContain("also `--target '**:KubeadmRoster::*'`");
    expect(await refusal(...target, "--target", "**:KubeadmRoster::*")).toContain("disruption budget");
  });

  test("that a killed run left cordoned is opened by the next", async () => {
    configure("control-1 workers-2", { drainSeconds: 600 });
    await killUp(() => isCordoned("k-workers-1"));
    await configure("control-1 workers-1 workers-2").up();
    expect(await isCordoned("k-workers-1")).toBe(false);
  });

  test("waits for its volumes, apart from a DaemonSet's", async () => {
    await nodes.kubectl(["delete", "poddisruptionbudget", "db-0"]);
    const volumes = [{ name: "logs", persistentVolumeClaim: { claimName: "logs" } }];
    await runPod("agent", "k-workers-1", { owner: "DaemonSet", volumes });
    await nodes.apply({
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      metadata: { name: "logs" },
      spec: {
        volumeName: "of-agent",
        accessModes: ["ReadWriteOnce"],
        resources: { requests: { storage: "1Gi" } },
      },
    });
    for (const volume of ["of-agent", "of-db"]) await attach(volume, "k-workers-1");
    configure("control-1 workers-2");
    const output = await refusal();
    expect(output).toContain("the volume of-db is still attached");
    expect(output).not.toContain("of-agent");
    await nodes.kubectl(["delete", "volumeattachment", "of-db"]);
  });

  test("stays if its kubelet can't be stopped, and goes once it can", async () => {
    writeFileSync(nodes.path("k-workers-1/stuck"), "");
    expect(await refusal()).toMatch(/its kubelet could not be stopped:\s+\| Failed to stop/);
    rmSync(nodes.path("k-workers-1/stuck"));
    expect((await stack.up()).changes).toContain("delete RandomId workers-1");
    expect(await names("nodes")).toEqual(["k-control-1", "k-workers-2"]);
  });

  test("that is dead is rebuilt without a wait for its pods or volumes", async () => {
    await runPod("slow", "k-workers-2", { terminationGracePeriodSeconds: 3600 });
    await attach("of-slow", "k-workers-2");
    await nodes.switchOff("k-workers-2");
    expect((await configure("control-1 workers-2:2").up()).changes).toContain("replace RandomId workers-2");
  });

  test("that the settings name goes in spite of a budget", async () => {
    await runPod("db-1", "k-workers-2");
    await forbidEvicting("db-1");
    const { output } = await configure("control-1", { forceLeave: "K-Workers-2" }).up();
    expect(output).toMatch(/k-workers-2 goes although it was not drained[^]*disruption budget/);
    expect(await names("nodes")).toEqual(["k-control-1"]);
  });
});

test("a change to kubeadm's configuration passes only once the cluster has it", async () => {
  const apiServer = { extraArgs: [{ name: "profiling", value: "false" }] };
  configure("control-1", { kubeadm: JSON.stringify({ kind: "ClusterConfiguration", apiServer }) });
  expect(await refusal()).toContain("apiServer.extraArgs[profiling].value, in the ConfigMap kubeadm-config");
  await nodes.store({ apiServer });
  await stack.up();
  await nodes.store({});
});

describe("a control plane", () => {
  const all = (...numbers) => numbers.map((number) => `k-control-${number}`);

  test("whose join was killed gives its vote back before its machine goes", async () => {
    writeFileSync(nodes.path("hold-joins"), "");
    configure("control-1 control-2");
    await killUp(() => existsSync(nodes.path("k-control-2/held")));
    rmSync(nodes.path("hold-joins"));
    expect(await nodes.voters()).toEqual(all(1, 2));

    expect((await configure("control-1").up()).changes).toContain("delete RandomId control-2");
    expect(await nodes.voters()).toEqual(all(1));
  });

  test("of five is neither rebuilt nor removed while another is down, even if it is forced", async () => {
    await configure("control-1 control-2 control-3 control-4 control-5").up();
    await nodes.switchOff("k-control-5");
    const message =
      "etcd can spare no healthy member while another is down. Mend or replace k-control-5 first";
    configure("control-1 control-2:2 control-3 control-4 control-5", { forceLeave: all(2) });
    expect(await refusal()).toContain(message);
    configure("control-1 control-3 control-4 control-5", { timeoutSeconds: 1 });
    await refusal();
    expect(await nodes.voters()).toEqual(all(1, 2, 3, 4, 5));
  });

  test("that is down is not rebuilt while another is, and both can be removed", async () => {
    await nodes.switchOff("k-control-4");
    configure("control-1 control-2 control-3 control-4:2 control-5");
    expect(await refusal()).toContain("remove every control plane that is down");
    await configure("control-1 control-2 control-3").up();
    expect(await nodes.voters()).toEqual(all(1, 2, 3));
  });

  test("that is down is rebuilt, and then a healthy one", async () => {
    await nodes.switchOff("k-control-2");
    const { changes } = await configure("control-1 control-2:2 control-3:2").up();
    expect(changes).toEqual(
      expect.arrayContaining(["replace RandomId control-2", "replace RandomId control-3"]),
    );
    expect(await nodes.voters()).toEqual(all(1, 2, 3));
  });
});

test("destroy takes no node out, even with the program and without a quorum", async () => {
  for (const name of ["k-control-2", "k-control-3"]) await nodes.switchOff(name);
  expect((await stack.destroy("--run-program")).output).not.toContain("leaving the cluster");
  expect(JSON.parse(await stack.state()).deployment.resources ?? []).toEqual([]);
});
