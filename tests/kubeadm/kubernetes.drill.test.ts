// The life of a cluster that the stack installs. Each test carries on from the one before.
import { join } from "node:path";
import { makeAptRepository } from "../support/apt-repository";
import { startBind, ZONE } from "../support/bind";
import {
  LAB_INSTALL,
  makeKubernetesPackages,
  WEB_MANIFESTS as manifests,
  WEB_POD,
  WITHOUT_PROGRAMS,
} from "../support/kubernetes";
import { LabCluster } from "../support/lab-cluster";
import { eventually } from "../support/eventually";

jest.setTimeout(90 * 60_000);

const GATEWAY = "10.20.0.1";

let lab, stack, cluster;

const configure = ({ install, ...others } = {}) =>
  cluster.configure({
    ingress: { routes: [{ host: "web.test", group: "workers", port: 30080 }] },
    install: { manifests, ...install },
    ...others,
  });

const kubectl = (...args) => cluster.kubectl(...args);
const get = (...args) => cluster.get(...args);
const nodes = () => cluster.nodes();
const machineChanges = ({ changes }) => changes.filter((change) => change.includes("LibvirtDomain"));
const urnOf = async (ending) =>
  JSON.parse(await stack.state()).deployment.resources.find(({ urn }) => urn.endsWith(ending)).urn;

async function expectPageFrom(node) {
  const { ingressAddress } = (await stack.outputs()).cluster;
  const page = () => lab.run("curl", "-fsS", "-m", "20", "-H", "Host: web.test", `http://${ingressAddress}/`);
  await eventually(async () => expect(await page()).toBe(`it's ${node}`), 600);
}

beforeAll(async () => {
  cluster = await LabCluster.start();
  ({ lab, stack } = cluster);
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
  expect(outputs.kubeconfig).toContain(`server: https://${outputs.cluster.ingressAddress}:6443`);
  expect(await nodes()).toEqual(["k-control-1 Ready", "k-workers-1 Ready"]);
});

test("a pod on the worker answers through the ingress", () => expectPageFrom("k-workers-1"));

test("nothing is left to do, no token is left, and the state shows no key", async () => {
  expect((await stack.preview("--refresh")).changes).toEqual([]);
  expect((await get("secrets", "--namespace", "kube-system")).items).toEqual([]);
  expect(await stack.state()).not.toMatch(/PRIVATE KEY|client-key-data|index\.html/);
});

test("a preview refuses a skipped version, a rebuild of the only control plane, and a new CA", async () => {
  expect(await configure({ install: { version: "1.36.0" } }).refusal()).toContain(
    "can't skip a minor version",
  );
  expect(await configure({ control: { generation: 2 } }).refusal()).toContain(
    "control-1 is the only control plane",
  );
  const { output } = await configure().attempt(
    "preview",
    "--replace",
    await urnOf("PrivateKey::kubernetes-ca"),
  );
  expect(output).toContain("the cluster's certificate authority can't be replaced");
});

test("without a preview the only control plane stays too", async () => {
  const rebuild = await configure({ control: { generation: 2 } }).attempt("up");
  expect(rebuild.output).toContain("k-control-1 is the only control plane");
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
  const [web] = WEB_POD.containers;
  const spec = { ...WEB_POD, nodeName: "k-workers-2", containers: [{ ...web, name: "guest" }] };
  await kubectl("run", "guest", "--image", web.image, "--overrides", JSON.stringify({ spec }));
  await kubectl("wait", "pod/guest", "--for", "condition=Ready", "--timeout", "10m");
  const inPod = (pod, ...command) => kubectl("exec", pod, "--", "busybox", ...command);
  expect(await inPod("guest", "wget", "-qO-", `http://${status.podIP}:8080/`)).toBe("it's k-workers-1");
  expect(await inPod("deployment/web", "netstat", "-tn")).toContain((await get("pod", "guest")).status.podIP);
});

test("a Node that was deleted comes back, and its pods get addresses from its new range", async () => {
  await kubectl("delete", "pod", "guest");
  await kubectl("delete", "node", "k-workers-2");
  const { output } = await configure({ workers: { nodes: 2 } }).up();
  expect(output).toContain("k-workers-2: Kubernetes does not know it, so it registers again");
  expect(await nodes()).toEqual(["k-control-1 Ready", "k-workers-1 Ready", "k-workers-2 Ready"]);
});

test("a worker that is removed is drained, and leaves before its machine goes", async () => {
  const { changes, output } = await configure({ workers: { nodes: [2] } }).up();
  expect(changes).toContain("delete KubeadmMember kubernetes-workers-1");
  expect(output).toContain("k-workers-1: leaving the cluster\n");
  expect(await nodes()).toEqual(["k-control-1 Ready", "k-workers-2 Ready"]);
  await expectPageFrom("k-workers-2");
});

test("a pod that can't be evicted keeps its node, until the settings name that", async () => {
  await kubectl("create", "poddisruptionbudget", "web", "--selector", "app=web", "--min-available", "1");
  const without = (install) =>
    configure({ workers: { nodes: 0 }, install: { drainSeconds: 45, ...install }, ingress: undefined });
  const { output } = await without().attempt("up");
  expect(output).toMatch(/k-workers-2 can't leave.* not drained within 45 s[^]*disruption budget/);
  expect(await lab.virsh("domstate", "k-workers-2")).toBe("running");

  await without({ forceLeave: ["k-workers-2"] }).up();
  expect(await nodes()).toEqual(["k-control-1 Ready"]);
  await kubectl("delete", "deployment/web", "poddisruptionbudget/web");
});

test("destroy leaves nothing", async () => {
  await stack.destroy();
  expect(await lab.inventory()).toEqual([]);
});
