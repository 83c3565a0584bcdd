// What cluster.live.test.ts leaves out, as each case takes runs of the engine: killed runs, targets, and runs that
// change no setting. Each test carries on from the one before.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { eventually } from "../support/eventually";
import { succeed } from "../support/stack";
import { controlPlanes, settingsFor, StandInNodes } from "../support/stand-in-nodes";

let nodes, stack;

const configure = (keys, install) => stack.configure(settingsFor(keys, { drainSeconds: 8, ...install }));

const urnOf = async (ending) =>
  JSON.parse(await stack.state()).deployment.resources.find(({ urn }) => urn.endsWith(ending)).urn;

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
  stack = await nodes.stack(settingsFor("control-1 workers-1 workers-2"), { refreshes: true });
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
  beforeAll(async () => {
    await nodes.runPod("db-0", "k-workers-1");
    await nodes.forbidEvicting("db-0");
  });

  test("is not rebuilt by a run with targets that lacks the roster", async () => {
    configure("control-1 workers-1 workers-2");
    const target = ["--target-replace", await urnOf("RandomId::workers-1")];
    expect(await refusal(...target)).toContain("also `--target '**:KubeadmRoster::*'`");
    expect(await refusal(...target, "--target", "**:KubeadmRoster::*")).toContain("disruption budget");
  });

  test("that a killed run left cordoned is opened by the next", async () => {
    configure("control-1 workers-2", { drainSeconds: 600 });
    await killUp(() => nodes.isCordoned("k-workers-1"));
    await configure("control-1 workers-1 workers-2").up();
    expect(await nodes.isCordoned("k-workers-1")).toBe(false);
  });

  test("that the settings name goes in spite of a budget", async () => {
    const { output } = await configure("control-1", { forceLeave: "K-Workers-1" }).up();
    expect(output).toMatch(/k-workers-1 goes although it was not drained[^]*disruption budget/);
    expect(await nodes.names("nodes")).toEqual(["k-control-1"]);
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
  test("whose join was killed gives its vote back before its machine goes", async () => {
    writeFileSync(nodes.path("hold-joins"), "");
    configure("control-1 control-2");
    await killUp(() => existsSync(nodes.path("k-control-2/held")));
    rmSync(nodes.path("hold-joins"));
    expect(await nodes.voters()).toEqual(controlPlanes(1, 2));

    expect((await configure("control-1").up()).changes).toContain("delete RandomId control-2");
    expect(await nodes.voters()).toEqual(controlPlanes(1));
  });

  test("that is down is rebuilt, and then a healthy one", async () => {
    await configure("control-1 control-2 control-3").up();
    await nodes.switchOff("k-control-2");
    const { changes } = await configure("control-1 control-2:2 control-3:2").up();
    expect(changes).toEqual(
      expect.arrayContaining(["replace RandomId control-2", "replace RandomId control-3"]),
    );
    expect(await nodes.voters()).toEqual(controlPlanes(1, 2, 3));
  });
});

test("destroy takes no node out, even with the program and without a quorum", async () => {
  for (const name of ["k-control-2", "k-control-3"]) await nodes.switchOff(name);
  expect((await stack.destroy("--run-program")).output).not.toContain("leaving the cluster");
  expect(JSON.parse(await stack.state()).deployment.resources ?? []).toEqual([]);
});
