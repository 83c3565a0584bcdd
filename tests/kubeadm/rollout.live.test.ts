// Rollouts and upgrades on the real engine, a real API server and real etcds, but without guests. apt and `kubeadm
// upgrade` are stand-ins. Each test carries on from the one before.
import { existsSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { provider } from "../../components/providers";
import { INTERRUPTIONS } from "../support/faults";
import { settingsFor, StandInNodes } from "../support/stand-in-nodes";

const KEYS = "control-1 control-2 control-3 workers-1 workers-2 workers-3";
const key = "-----BEGIN PGP PUBLIC KEY BLOCK-----\nabc\n-----END PGP PUBLIC KEY BLOCK-----";
const repository = { url: "http://apt.test/v1.34/deb/", key };

let nodes, stack;

function configure({ keys = KEYS, size = "large", ...install } = {}) {
  return stack.configure({ ...settingsFor(keys, { repository, ...install }), size });
}

/** The steps of the rollout in the order in which they ended, as lines such as "Leave workers-1". */
const stepsIn = ({ events }) =>
  events.flatMap(({ resOutputsEvent }) => {
    const { op, urn = "" } = resOutputsEvent?.metadata ?? {};
    const [, kind, name] = /:(?:Rollout(\w+)::|RandomId::size-)(.+)$/.exec(urn) ?? [];
    return name && ["create", "update", "create-replacement"].includes(op)
      ? `${kind ?? "restart"} ${name}`
      : [];
  });

const turnOf = (name) => ["Leave", "restart", "Return"].map((step) => `${step} ${name}`);

const kubelets = async () =>
  (await nodes.get("nodes")).items.map(
    ({ spec, status }) => `${status.nodeInfo.kubeletVersion}${spec.unschedulable ? " cordoned" : ""}`,
  );

beforeAll(async () => {
  nodes = await StandInNodes.start();
  stack = await nodes.stack({});
  await configure({ size: "small" }).up();
});
afterAll(async () => {
  stack?.remove();
  await nodes.stop();
});

describe("a new size for all workers", () => {
  test("stops at a drain that is blocked, and leaves that node and the later ones serving", async () => {
    for (const number of [1, 2, 3]) await nodes.runPod(`db-${number}`, `k-workers-${number}`);
    await nodes.runPod("cache", "k-workers-2", { volumes: [{ name: "scratch", emptyDir: {} }] });
    const run = await configure().attempt("up");
    expect(run.output).toMatch(/k-workers-2 is not restarted, as a drain loses/);
    expect([run.ok, stepsIn(run)]).toEqual([false, turnOf("workers-1")]);
    expect(await nodes.names("pods")).toEqual(["cache", "db-2", "db-3"]);
    expect(await kubelets()).toEqual(Array(6).fill("v1.34.3"));
  });

  test("begins with a node that is down, and stops if that node does not return", async () => {
    await nodes.kubectl(["delete", "pod", "cache"]);
    await nodes.report("k-workers-3", false);
    const run = await configure({ timeoutSeconds: 20 }).attempt("up");
    expect(run.output).toMatch(/k-workers-3 is not back after 20 s:\s+\| k-workers-3: Kubelet stopped/);
    expect([run.ok, stepsIn(run)]).toEqual([false, ["Leave workers-3", "restart workers-3"]]);
    expect(await nodes.names("pods")).toEqual(["db-2"]);
  });

  test("goes on with that node, and then with the rest", async () => {
    await nodes.report("k-workers-3", true);
    expect(stepsIn(await configure().up())).toEqual(["Return workers-3", ...turnOf("workers-2")]);
    expect(await nodes.names("pods")).toEqual([]);
    expect(await kubelets()).toEqual(Array(6).fill("v1.34.3"));
  });
});

test("a control plane may restart while no API server answers, but a worker may not", async () => {
  const { resources } = JSON.parse(await stack.state()).deployment;
  const { clusterId, controlPlanes } = resources.find(({ urn }) => urn.includes(":KubeadmRoster::")).inputs;
  // No API server answers at this address.
  const hosts = controlPlanes.map((host) => ({ ...host, address: "127.0.0.2" }));
  await provider("KubeadmRoster").check(
    {},
    { clusterId, controlPlanes: hosts, privateKey: "", timeoutSeconds: 0 },
  );
  Object.assign(process.env, nodes.env);
  jest.spyOn(console, "warn").mockImplementationOnce(() => undefined);
  const leave = (host) =>
    provider("RolloutLeave").create({
      isDue: true,
      clusterId,
      ports: [],
      connection: { host, privateKey: "" },
    });
  expect((await leave(hosts[0])).outs.wasClusterDown).toBe(true);
  await expect(leave({ name: "k-workers-1" })).rejects.toThrow("k-workers-1 is not restarted");
});

describe("an upgrade", () => {
  const version = "1.35.0";

  test("is refused in a preview while a node is not Ready, or has programs that apt can't upgrade", async () => {
    await nodes.report("k-workers-2", false);
    expect(await configure({ version }).refusal()).toMatch(/not healthy:\s+\| k-workers-2: Kubelet stopped/);
    await nodes.report("k-workers-2", true);
    writeFileSync(nodes.path("k-workers-1/unpackaged"), "");
    expect(await stack.refusal()).toContain("k-workers-1 has kubeadm 1.34.3 from no package");
    rmSync(nodes.path("k-workers-1/unpackaged"));
  });

  test("saves snapshots first, and is killed at the second control plane", async () => {
    writeFileSync(nodes.path("k-control-2/hold-upgrade"), "");
    await INTERRUPTIONS["kill -9"](stack, ["up"], () => existsSync(nodes.path("k-control-2/held")));
    rmSync(nodes.path("k-control-2/hold-upgrade"));
    await stack.pulumi("cancel", "--yes");
    expect(nodes.upgradeEvents()).toEqual(["apply k-control-1"]);
    expect(readdirSync(nodes.path("k-control-3/var/lib/kube-foundation/snapshots"))).toContain(
      "before-1.35.0.db",
    );
  });

  test("can't be taken back once it has begun", async () => {
    expect(await configure().refusal()).toContain(
      "can't change from 1.35.0 to 1.34.3: Kubernetes has no way back",
    );
  });

  test("waits until dead nodes have been rebuilt at the old version, and then goes on where it was", async () => {
    await nodes.switchOff("k-workers-2");
    await nodes.runPod("db-1", "k-workers-1");
    const keys = KEYS.replace("workers-2", "workers-2:2").replace(" workers-3", "");
    await nodes.switchOff("k-control-3");
    symlinkSync("/bin/false", nodes.path("programs/iptables"));
    const { output } = await configure({ version, keys: keys.replace("control-3", "control-3:2") }).up();
    expect(output).toContain("k-control-2 stayed in the API's pool during its upgrade");
    expect(output).toContain("the upgrade to 1.35.0 has to wait");
    expect(nodes.upgradeEvents()).toEqual([
      ...["node k-control-2", "node k-control-3"],
      ...["kubelet k-control-1", "kubelet k-control-2", "kubelet k-control-3"],
      ...["node k-workers-1", "kubelet k-workers-1", "node k-workers-2", "kubelet k-workers-2"],
    ]);
    expect(await nodes.names("pods")).toEqual([]);
    expect(await kubelets()).toEqual(Array(5).fill("v1.35.0"));
  });

  test("leaves nothing for the next run to do", async () => {
    expect((await stack.preview()).changes).toEqual([]);
  });
});
