// Three control planes that the stack installs. Each test carries on from the one before.
import { LAB_INSTALL } from "../support/kubernetes";
import { LabCluster } from "../support/lab-cluster";
import { eventually } from "../support/eventually";

jest.setTimeout(90 * 60_000);

const names = ["k-control-1", "k-control-2", "k-control-3"];
let lab, stack, cluster, ssh;

// Three emulated control planes fit two cores only with the least to do: no services, and no TLS in each check.
const kubeadm = LAB_INSTALL.kubeadm.replace("addon/coredns", "addon");
const lean = { workers: { nodes: 0 }, api: { healthCheck: "tcp" } };
const three = (nodeGenerations, install = { kubeadm }) =>
  cluster.configure({ ...lean, control: { nodes: 3, nodeGenerations }, install });

const clusterUid = () =>
  eventually(async () => (await cluster.get("namespace", "kube-system")).metadata.uid, 600);

beforeAll(async () => {
  cluster = await LabCluster.start();
  ({ lab, stack } = cluster);
});
afterAll(() => lab.stop());

async function etcd(name, path) {
  const curl = "sudo curl -s --cacert ca.crt --cert peer.crt --key peer.key";
  return JSON.parse(await ssh(name, `cd /etc/kubernetes/pki/etcd; ${curl} https://127.0.0.1:2379/${path}`));
}

async function etcdMembers() {
  const { members } = await etcd("k-control-1", "v3/cluster/member/list -d {}");
  return members.map(({ name, isLearner }) => (isLearner ? "a learner" : name)).sort();
}

async function expectWhole() {
  expect(await etcdMembers()).toEqual(names);
  await eventually(async () => {
    for (const name of names) expect((await etcd(name, "health")).health).toBe("true");
    expect(await cluster.nodes()).toEqual(names.map((name) => `${name} Ready`));
  });
}

test("one starts the cluster, and one that fails late in its join keeps no vote", async () => {
  // A failed `up` gives no outputs, so the way to log in comes from a first one.
  await cluster.configure({ ...lean, control: { nodes: 1 }, install: { kubeadm } }).up();
  ssh = await lab.sshTo(stack);

  const impatient = kubeadm.replace(/tlsBootstrap: .*/, "tlsBootstrap: 1s");
  const { output } = await three({}, { kubeadm: impatient }).attempt("up");
  expect(output).toMatch(/k-control-2 could not join:.*etcd member.*waiting for TLS bootstrap/s);
  expect(await etcdMembers()).toEqual(["k-control-1"]);
});

test("the others join one after the other", async () => {
  const { events } = await three().up();
  const steps = events.flatMap(({ resourcePreEvent, resOutputsEvent }) => {
    const { op, urn } = (resourcePreEvent ?? resOutputsEvent)?.metadata ?? {};
    return op === "create" && urn.includes("KubeadmJoin") ? [urn.split("-").at(-1)] : [];
  });
  expect(steps).toEqual(["2", "2", "3", "3"]);
  ssh = await lab.sshTo(stack);
  await expectWhole();
});

test("kubectl outlives the first one's machine, and no other may go meanwhile", async () => {
  await lab.virsh("destroy", "k-control-1");
  await eventually(
    () =>
      cluster
        .kubectl("create", "configmap", "outage", "--request-timeout", "30s")
        .catch(() => cluster.get("configmap", "outage")),
    600,
  );
  const { output } = await three({ 3: 2 }).attempt("up");
  expect(output).toContain(
    "without k-control-3, etcd would have no quorum. Mend or replace k-control-1 first",
  );
  expect(await lab.virsh("domstate", "k-control-3")).toBe("running");
});

test("its successor joins the same cluster, and etcd has three healthy members", async () => {
  const before = await clusterUid();
  const { changes } = await three({ 1: 2 }).up();
  expect(changes.filter((change) => change.includes("KubeadmInit"))).toEqual([]);
  await expectWhole();
  expect(await clusterUid()).toBe(before);
});

test("one that is alive is replaced too", async () => {
  const { output } = await three({ 1: 2, 3: 2 }).up();
  expect(output).toContain("k-control-3: leaving the cluster\n");
  await expectWhole();
});

test("destroy waits for nobody, even without a quorum", async () => {
  for (const name of names.slice(0, 2)) await lab.virsh("destroy", name);
  expect((await stack.destroy()).output).not.toContain("leaving the cluster");
  expect(await lab.inventory()).toEqual([]);
});
