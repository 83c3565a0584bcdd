// Nodes that come and go, against a cluster that is only a table of answers. cluster.live.test.ts has a real one.
import { pathsNotTaken } from "../../components/kubeadm/configuration-changes";
import { bridgeProvider } from "../../components/kubeadm/steps/bridge-provider";
import { initProvider } from "../../components/kubeadm/steps/init-provider";
import { joinProvider } from "../../components/kubeadm/steps/join-provider";
import { Departure } from "../../components/kubeadm/leaving/leave";
import { readyProvider } from "../../components/kubeadm/steps/ready-provider";
import { runOverSsh } from "../../components/runtime/ssh";

jest.mock("../../components/runtime/ssh", () => ({
  ...jest.requireActual("../../components/runtime/ssh"),
  runOverSsh: jest.fn(),
}));
jest.mock("node:timers/promises", () => ({ setTimeout: async (ms) => jest.advanceTimersByTime(ms) }));

const hostOf = (name) => ({ name, address: `address-of-${name}` });
const CONTROL_PLANES = ["c1", "c2", "c3", "c4", "c5"];
const LABEL = '{"node-role.kubernetes.io/control-plane":""}';

let cluster, sent, access;

const pod = (name, { kind = "StatefulSet", volumes, ...metadata } = {}) => ({
  metadata: {
    namespace: "shop",
    name,
    uid: name,
    ownerReferences: kind ? [{ kind, controller: true }] : [],
    ...metadata,
  },
  spec: { volumes },
  status: { phase: "Running" },
});
const attachment = (volume) => ({
  metadata: {},
  spec: { nodeName: "w", source: { persistentVolumeName: volume } },
});
const items = (list) => JSON.stringify({ items: list });

function evict(script) {
  const asked = cluster.pods.filter(({ metadata }) =>
    script.includes(`"preconditions":{"uid":"${metadata.uid}"}`),
  );
  const refused = asked.filter(({ metadata }) => cluster.guarded.includes(metadata.name));
  cluster.pods = cluster.pods.filter((each) => !asked.includes(each) || refused.includes(each));
  return refused.map(({ metadata }) => `${metadata.uid} it would violate the disruption budget`).join("\n");
}

const ANSWERS = {
  "echo member": () => cluster.joinState ?? "member",
  "kubectl get nodes": () =>
    Object.entries(cluster.nodes)
      .map(([name, { range = "r", ready = "True", labels, cordon, leaving }]) =>
        [name, range, ready, labels, cordon, leaving, "it is silent"].join("\t"),
      )
      .join("\n"),
  "json nodes": () => {
    const { ready = "True", volumesAttached } = cluster.nodes.w;
    return items([{ status: { conditions: [{ type: "Ready", status: ready }], volumesAttached } }]);
  },
  "json pods": () => items(cluster.pods),
  "json volumeattachments": () => items(cluster.attachments),
  "json persistentvolumeclaims": () => items(cluster.claims),
  "/eviction": evict,
  "echo up": () => CONTROL_PLANES.map((name) => (cluster.isDown(name) ? "down" : "up")).join("\n"),
  "member/list": () =>
    JSON.stringify({
      members: CONTROL_PLANES.map((name) => ({ ID: name, name, peerURLs: [], clientURLs: [name] })),
    }),
  "restart kubelet": () => ((cluster.nodes.w = {}), "unix:///run/runtime.sock"),
  "get configmap": () => cluster.stored,
};

beforeEach(() => {
  jest.useFakeTimers();
  for (const method of ["log", "warn"]) jest.spyOn(console, method).mockImplementation(() => undefined);
  cluster = { nodes: { w: {} }, pods: [], guarded: [], attachments: [], claims: [], isDown: () => false };
  sent = [];
  const clusterId = expect.getState().currentTestName;
  access = { clusterId, controlPlanes: CONTROL_PLANES.map(hostOf), privateKey: "", timeoutSeconds: 60 };
  runOverSsh.mockImplementation(async ({ host }, _command, { input = "" }) => {
    sent.push({ script: input, at: Date.now() });
    if (cluster.isDown(host.name)) return { status: 255, stdout: "", stderr: "No route to host" };
    if (cluster.fails?.test(input)) return { status: 1, stdout: "", stderr: "it broke" };
    const [, answer] = Object.entries(ANSWERS).find(([text]) => input.includes(text)) ?? [];
    return { status: 0, stdout: answer?.(input) ?? "", stderr: "" };
  });
});
afterEach(() => {
  jest.useRealTimers();
  jest.restoreAllMocks();
});

const ACTS = {
  cordon: '"unschedulable":true',
  uncordon: '"unschedulable":false',
  evict: "/eviction",
  withdraw: "disable --now kubelet",
  "leave etcd": "member/remove",
  delete: "kubectl delete node",
  register: "restart kubelet",
  annotate: "cri-socket=unix:///run/runtime.sock",
};

/** What was done to the cluster, in the order of each act's first time. */
const acts = () => [
  ...new Set(sent.flatMap(({ script }) => Object.keys(ACTS).filter((act) => script.includes(ACTS[act])))),
];

function leave(name = "w", settings = {}) {
  const roster = { ...access, drainSeconds: 120, forceLeave: [], ...settings };
  return new Departure(hostOf(name), name !== "w", roster).run("member-id");
}

describe("a worker that goes", () => {
  test("sheds its pods, apart from those of the node, and only then leaves", async () => {
    const staying = [
      pod("agent", { kind: "DaemonSet" }),
      pod("static", { annotations: { "kubernetes.io/config.mirror": "" } }),
    ];
    cluster.pods = [pod("db"), ...staying];
    await leave();
    expect(acts()).toEqual(["cordon", "evict", "withdraw", "delete"]);
    expect(cluster.pods).toEqual(staying);
  });

  test("stays while a budget blocks its drain, and nothing is evicted after the deadline", async () => {
    Object.assign(cluster, { pods: [pod("db")], guarded: ["db"] });
    const deadline = Date.now() + 120_000;
    await expect(leave()).rejects.toThrow(
      /its machine stays.*120 s.*\n.*shop\/db: .*budget\n.*forceLeave: \[w\]/,
    );
    expect(acts()).toEqual(["cordon", "evict", "uncordon"]);
    expect(Date.now()).toBe(deadline);
    const ends = sent.flatMap(({ script, at }) => {
      const [, seconds] = /left=\$\(\((\d+)/.exec(script) ?? [];
      return seconds ? at + seconds * 1000 : [];
    });
    expect([...new Set(ends)]).toEqual([deadline]);
  });

  test("keeps the cordon that its owner gave it", async () => {
    Object.assign(cluster, { nodes: { w: { cordon: true } }, pods: [pod("db")], guarded: ["db"] });
    await expect(leave()).rejects.toThrow("budget");
    expect(acts()).not.toContain("uncordon");
  });

  test("goes in spite of a budget only if the settings name it", async () => {
    Object.assign(cluster, { pods: [pod("db")], guarded: ["db"] });
    await expect(leave("w", { forceLeave: ["another"] })).rejects.toThrow("budget");
    await leave("w", { forceLeave: ["w"] });
    expect(acts()).toContain("delete");
  });

  test.each([
    ["discardEmptyDirs", { volumes: [{ emptyDir: {} }] }],
    ["discardUnmanagedPods", { kind: null }],
  ])("evicts nothing without %s", async (consent, own) => {
    cluster.pods = [pod("db"), pod("odd", own)];
    await expect(leave()).rejects.toThrow(new RegExp(`shop/odd .*install.${consent}: true`));
    expect(acts()).toEqual(["cordon", "uncordon"]);
    await leave("w", { [consent]: true });
    expect(cluster.pods).toEqual([]);
  });

  test("waits for its volumes, apart from those of the pods that stay", async () => {
    cluster.pods = [pod("agent", { kind: "DaemonSet", volumes: [{ name: "logs", ephemeral: {} }] })];
    cluster.claims = [{ metadata: { namespace: "shop", name: "agent-logs" }, spec: { volumeName: "logs" } }];
    cluster.attachments = [attachment("logs"), attachment("data")];
    cluster.nodes.w.volumesAttached = [{ name: "kubernetes.io/csi/logs" }, { name: "kubernetes.io/iscsi/a" }];
    await expect(leave()).rejects.toThrow(/:\n.* data is still attached\n.*iscsi\/a is still attached\nMend/);
    Object.assign(cluster, { nodes: { w: {} }, attachments: [attachment("logs")] });
    await leave();
  });

  test("waits for neither pods nor volumes once its kubelet is silent", async () => {
    Object.assign(cluster, {
      pods: [pod("slow", { deletionTimestamp: "soon" })],
      attachments: [attachment("data")],
    });
    await expect(leave()).rejects.toThrow("shop/slow: it has not ended yet");
    cluster.nodes.w.ready = "Unknown";
    await leave();
  });

  test("stays if its kubelet can't be stopped", async () => {
    cluster.fails = /disable --now kubelet/;
    await expect(leave()).rejects.toThrow(/its kubelet could not be stopped:\n.*it broke/);
    expect(acts()).not.toContain("delete");
  });
});

describe("a control plane that goes", () => {
  test.each([
    ["member", "c1 is the only control plane"],
    ["new", "bring the cluster back with `kube-foundation restore`"],
  ])("stays if it is the last, and its machine is %s", async (joinState, message) => {
    cluster.joinState = joinState;
    await expect(leave("c1", { controlPlanes: [hostOf("c1")], forceLeave: ["c1"] })).rejects.toThrow(message);
    expect(acts()).toEqual([]);
  });

  test("leaves alone the machine that a restore has put in its place", async () => {
    cluster.joinState = "superseded";
    await leave("c1");
    expect(acts()).toEqual([]);
  });

  beforeEach(() => (cluster.nodes.c1 = {}));

  test("waits for a join that still runs before it asks etcd", async () => {
    await leave("c1");
    expect(sent[0].script).toContain("flock");
    expect(acts()).toEqual(["cordon", "withdraw", "leave etcd", "delete"]);
  });

  test("is not touched while another is down, even if it is forced", async () => {
    cluster.isDown = (name) => name === "c5";
    await expect(leave("c1", { forceLeave: ["c1"] })).rejects.toThrow("Mend or replace c5 first");
    expect(acts()).toEqual([]);
  });

  test("stays if another fails during its drain", async () => {
    cluster.isDown = (name) => name === "c5" && acts().includes("cordon");
    await expect(leave("c1")).rejects.toThrow("Mend or replace c5 first");
    expect(acts()).toEqual(["cordon", "uncordon"]);
  });
});

describe("a run that changes no setting", () => {
  const lasting = { incarnation: "1", certSans: [], incarnations: {}, mtu: 1500, hasPodNetwork: true };
  const inputs = (own) => ({
    ...access,
    ...lasting,
    host: hostOf("w"),
    hosts: [hostOf("w")],
    ...{ plan: {}, labels: {}, taints: [] },
    ...own,
  });

  async function stepsThatRun(own) {
    const olds = { ...inputs(own), ranges: { w: "r" } };
    const steps = Object.entries({ join: joinProvider, bridge: bridgeProvider, ready: readyProvider });
    const diffs = await Promise.all(steps.map(([, provider]) => provider.diff("id", olds, inputs(own))));
    return steps.filter((_, index) => diffs[index].changes).map(([name]) => name);
  }

  test.each([
    [{ w: {} }, {}, []],
    [{ w: { ready: "Unknown" } }, {}, ["ready"]],
    [{ w: { ready: "False" } }, { hasPodNetwork: false }, []],
    [{ w: { ready: "Unknown" } }, { hasPodNetwork: false }, ["ready"]],
    [{}, {}, ["join", "bridge", "ready"]],
    [{ w: { range: "another" } }, {}, ["bridge"]],
    [{ w: { leaving: "was-open" } }, {}, ["join"]],
    [{ w: {} }, { isControlPlane: true }, ["join"]],
    [{ w: {} }, { labels: { tier: "db" } }, ["join"]],
    [{ w: { labels: LABEL } }, { isControlPlane: true }, []],
  ])("with the nodes %j and %j runs %j", async (nodes, own, steps) => {
    cluster.nodes = nodes;
    expect(await stepsThatRun(own)).toEqual(steps);
  });

  test("fails over a dead node, and when no control plane answers", async () => {
    cluster.nodes.w.ready = "Unknown";
    await expect(readyProvider.update("id", {}, inputs())).rejects.toThrow("w: it is silent");
    cluster.isDown = () => true;
    expect(await stepsThatRun()).toEqual(["ready"]);
    await expect(readyProvider.update("id", {}, inputs())).rejects.toThrow("no control plane could list");
  });

  test.each([
    [{}, ["register", "annotate"]],
    [{ w: { cordon: true, leaving: "was-open" } }, ["uncordon"]],
  ])("mends the nodes %j by %j", async (nodes, expected) => {
    cluster.nodes = nodes;
    await joinProvider.update("id", {}, inputs());
    expect(acts()).toEqual(expected);
  });
});

describe("a change to kubeadm's configuration", () => {
  const args = (...names) => ({ extraArgs: names.map((name) => ({ name, value: "1" })) });

  test.each([
    [{}, { maxPods: 50 }, { maxPods: 110 }, ["maxPods"]],
    [{}, { maxPods: 50 }, { maxPods: 50, other: 1 }, []],
    [{ period: "1m" }, { period: "1m", kind: "Any" }, { period: "1m0s" }, []],
    [args("a", "b"), args("b", "a"), {}, []],
    [args("a", "b"), args("a"), args("a", "b"), ["extraArgs[b].name", "extraArgs[b].value"]],
  ])("from %j to %j, where the cluster has %j, lacks %j", (before, after, stored, paths) => {
    expect(pathsNotTaken(before, after, stored)).toEqual(paths);
  });

  test("is recorded only once the cluster has it", async () => {
    const olds = { version: "1.34.3", imageRegistry: "old.test" };
    const record = () =>
      initProvider.update("id", olds, { ...access, wishes: { ...olds, imageRegistry: "new.test" } });
    cluster.stored = "imageRepository: old.test";
    await expect(record()).rejects.toThrow("imageRepository, in the ConfigMap kubeadm-config");
    cluster.stored = "imageRepository: new.test";
    expect(await record()).toMatchObject({ outs: { imageRegistry: "new.test" } });
  });
});
