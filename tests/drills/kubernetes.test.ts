// The life of a cluster that the stack installs. Each test carries on from the one before.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { makeAptRepository } from "../support/apt-repository";
import { startBind, ZONE } from "../support/bind";
import {
  kubernetesProgram,
  LAB_INSTALL,
  makeKubernetesPackages,
  WITHOUT_PROGRAMS,
} from "../support/kubernetes";
import { eventually, labImage, LibvirtLab } from "../support/libvirt-lab";

jest.setTimeout(90 * 60_000);

const GATEWAY = "10.20.0.1";
const labels = { app: "web" };
const web = {
  name: "web",
  image: "lab.invalid/pause:3.10.1",
  command: ["busybox", "sh", "-c", 'echo "it\'s $NODE" >/index.html && exec busybox httpd -f -p 8080'],
  env: [{ name: "NODE", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } }],
};
const pods = { containers: [web], terminationGracePeriodSeconds: 1 };
const manifests = [
  {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "web" },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pods } },
  },
  {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "web" },
    spec: { type: "NodePort", selector: labels, ports: [{ port: 8080, nodePort: 30080 }] },
  },
].map((manifest) => stringify(manifest));

let lab, stack, image;

function configure({ control = {}, workers = {}, install = {}, ...others } = {}) {
  const patient = { readyTimeoutSeconds: 1800 };
  const worker = { role: "worker", cpus: 1, memoryMiB: 1024, ...patient };
  return stack.configure({
    backend: "libvirt",
    image,
    nodeGroups: {
      control: { role: "control-plane", nodes: 1, ...patient, ...control },
      workers: { ...worker, nodes: 1, ...workers },
    },
    ingress: { routes: [{ host: "web.test", group: "workers", port: 30080 }] },
    libvirt: { balancer: patient },
    install: { ...LAB_INSTALL, manifests, ...install },
    ...others,
  });
}

const kubeconfig = () => join(stack.folder, "kubeconfig");
const kubectl = async (...args) =>
  lab.run(await kubernetesProgram("kubectl"), "--kubeconfig", kubeconfig(), ...args);
const get = async (...args) => JSON.parse(await kubectl("get", ...args, "--output", "json"));
const clusterUid = () => eventually(async () => (await get("namespace", "kube-system")).metadata.uid, 600);
const machineChanges = ({ changes }) => changes.filter((change) => change.includes("LibvirtDomain"));
const urnOf = async (ending) =>
  JSON.parse(await stack.state()).deployment.resources.find(({ urn }) => urn.endsWith(ending)).urn;

async function nodes() {
  const isReady = ({ type, status }) => type === "Ready" && status === "True";
  return (await get("nodes")).items.map(
    ({ metadata, status }) => `${metadata.name} ${status.conditions.some(isReady) ? "Ready" : "NotReady"}`,
  );
}

async function expectPageFrom(node) {
  const { ingressAddress } = (await stack.outputs()).cluster;
  const page = () => lab.run("curl", "-fsS", "-m", "20", "-H", "Host: web.test", `http://${ingressAddress}/`);
  await eventually(async () => expect(await page()).toBe(`it's ${node}`), 600);
}

beforeAll(async () => {
  image = await labImage("kubernetes");
  lab = await LibvirtLab.start();
  stack = await lab.stack("k", {});
});
afterAll(() => lab.stop());

test("a failed init names the node and shows kubeadm's words", async () => {
  const kubeadm = LAB_INSTALL.kubeadm.replace("imageTag: 3.4.16", "imageTag: absent");
  const { ok, output } = await configure({
    install: { kubeadm: kubeadm.replace("Never", "IfNotPresent") },
  }).attempt("up");
  expect(output).toMatch(/k-control-1 could not start the cluster:[^]*\| .*lab.invalid\/etcd:absent/);
  expect(ok).toBe(false);
});

test("the next up makes both nodes Ready, and kubectl needs only the output", async () => {
  expect(machineChanges(await configure().up())).toEqual([]);
  const outputs = await stack.outputs();
  writeFileSync(kubeconfig(), outputs.kubeconfig);
  expect(outputs.kubeconfig).toContain(`server: https://${outputs.cluster.ingressAddress}:6443`);
  expect(await nodes()).toEqual(["k-control-1 Ready", "k-workers-1 Ready"]);
});

test("a pod on the worker answers through the ingress", () => expectPageFrom("k-workers-1"));

test("nothing is left to do, no token is left, and the state shows no key", async () => {
  expect((await stack.preview("--refresh")).changes).toEqual([]);
  expect((await get("secrets", "--namespace", "kube-system")).items).toEqual([]);
  expect(await stack.state()).not.toMatch(/PRIVATE KEY|client-key-data|index\.html/);
});

test("a preview refuses another version, a rebuild of the only control plane, and a new CA", async () => {
  const refusal = await configure({ install: { version: "1.35.0" }, control: { generation: 2 } }).refusal();
  expect(refusal).toMatch(/install.version can't change from 1.34.3 to 1.35.0.*kubeadm upgrade.*upgradedTo/);
  expect(refusal).toContain("control-1 is the only control plane");
  const { output } = await configure().attempt(
    "preview",
    "--replace",
    await urnOf("PrivateKey::kubernetes-ca"),
  );
  expect(output).toContain("the cluster's certificate authority can't be replaced");
});

test("without a preview the only control plane stays too, and an upgrade that never was is not recorded", async () => {
  const rebuild = await configure({ control: { generation: 2 } }).attempt("up");
  expect(rebuild.output).toContain("k-control-1 is the only control plane");
  const record = await configure({ install: { upgradedTo: "1.34.4" } }).attempt("up");
  expect(record.output).toContain("the cluster runs 1.34.3, and the settings say 1.34.4");
  expect((await configure().up()).changes).toEqual([]);
  expect(await nodes()).toEqual(["k-control-1 Ready", "k-workers-1 Ready"]);
});

test("a later worker installs its packages and joins, and the API gets the names of a new zone", async () => {
  const folder = join(stack.folder, "repository");
  const key = await makeAptRepository(await makeKubernetesPackages(stack.folder), folder);
  lab.serve("python3", "-m", "http.server", "--bind", GATEWAY, "--directory", folder, "8000");
  const bind = await startBind({ within: lab.within });
  try {
    const settings = {
      workers: { nodes: 2, userData: WITHOUT_PROGRAMS },
      install: { repository: { url: `http://${GATEWAY}:8000/`, key } },
    };
    const dns = { zone: `k.${ZONE}`, rfc2136: { ...bind.access, zone: ZONE } };
    expect(machineChanges(await configure({ ...settings, dns }).up())).toEqual([
      "create LibvirtDomain cluster-workers-2",
    ]);
    expect(await nodes()).toEqual(["k-control-1 Ready", "k-workers-1 Ready", "k-workers-2 Ready"]);
    await eventually(() => kubectl("--tls-server-name", `api.k.${ZONE}`, "version"));
    await configure(settings).up();
  } finally {
    await bind.stop();
  }
  const ssh = await lab.sshTo(stack);
  expect(await ssh("k-workers-2", "apt-mark showhold")).toBe("kubeadm\nkubectl\nkubelet");
  expect(await ssh("k-workers-1", "ls /etc/apt/sources.list.d")).toBe("");
});

test("a pod reaches a pod on another node, under its own address", async () => {
  const [{ status }] = (await get("pods", "--selector", "app=web")).items;
  const spec = { ...pods, nodeName: "k-workers-2", containers: [{ ...web, name: "guest" }] };
  await kubectl("run", "guest", "--image", web.image, "--overrides", JSON.stringify({ spec }));
  await kubectl("wait", "pod/guest", "--for", "condition=Ready", "--timeout", "10m");
  const inPod = (pod, ...command) => kubectl("exec", pod, "--", "busybox", ...command);
  expect(await inPod("guest", "wget", "-qO-", `http://${status.podIP}:8080/`)).toBe("it's k-workers-1");
  expect(await inPod("deployment/web", "netstat", "-tn")).toContain((await get("pod", "guest")).status.podIP);
});

test("a worker that is removed is drained, and leaves before its machine goes", async () => {
  const { changes, output } = await configure({ workers: { nodes: [2] } }).up();
  expect(changes).toContain("delete KubeadmMember kubernetes-workers-1");
  expect(output).toContain("k-workers-1: leaving the cluster\n");
  expect(output).not.toContain("was not drained");
  expect(await nodes()).toEqual(["k-control-1 Ready", "k-workers-2 Ready"]);
  await expectPageFrom("k-workers-2");
});

test("a pod that can't be evicted holds its node up only so long", async () => {
  await kubectl("create", "poddisruptionbudget", "web", "--selector", "app=web", "--min-available", "1");
  const { output } = await configure({
    workers: { nodes: 0 },
    install: { drainSeconds: 45 },
    ingress: undefined,
  }).up();
  expect(output).toMatch(/k-workers-2 was not drained within 45 s[^]*disruption budget/);
  expect(await nodes()).toEqual(["k-control-1 Ready"]);
  await kubectl("delete", "deployment/web", "poddisruptionbudget/web");
});

describe("with three control planes", () => {
  const names = ["k-control-1", "k-control-2", "k-control-3"];
  const three = (nodeGenerations) =>
    configure({ control: { nodes: 3, nodeGenerations }, workers: { nodes: 0 }, ingress: undefined });

  async function expectWhole() {
    const ssh = await lab.sshTo(stack);
    const client = "--cacert ca.crt --cert peer.crt --key peer.key";
    const etcd = async (name, path) =>
      JSON.parse(
        await ssh(name, `cd /etc/kubernetes/pki/etcd; sudo curl -s ${client} https://127.0.0.1:2379/${path}`),
      );
    const { members } = await etcd("k-control-2", "v3/cluster/member/list -d {}");
    expect(members.map(({ name, isLearner }) => (isLearner ? "a learner" : name)).sort()).toEqual(names);
    await eventually(async () => {
      for (const name of names) expect((await etcd(name, "health")).health).toBe("true");
      expect(await nodes()).toEqual(names.map((name) => `${name} Ready`));
    });
  }

  test("two more join, one after the other", async () => {
    const { events } = await three().up();
    const steps = events.flatMap(({ resourcePreEvent, resOutputsEvent }) => {
      const { op, urn } = (resourcePreEvent ?? resOutputsEvent)?.metadata ?? {};
      return op === "create" && urn.includes("KubeadmMember") ? [urn.split("-").at(-1)] : [];
    });
    expect(steps).toEqual(["2", "2", "3", "3"]);
    await expectWhole();
  });

  test("kubectl outlives the first one's machine, and no other may go meanwhile", async () => {
    await lab.virsh("destroy", "k-control-1");
    await eventually(
      () =>
        kubectl("create", "configmap", "outage", "--request-timeout", "30s").catch(() =>
          get("configmap", "outage"),
        ),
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
});
