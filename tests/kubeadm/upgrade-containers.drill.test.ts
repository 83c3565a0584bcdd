// An upgrade of three control planes at the host's speed, with the defaults of kubeadm and of the API's balancer.
// Three emulated guests are too slow for this: on two cores, their etcd fails reads even while nothing changes.
import { withClients } from "../support/clients";
import { API_ADDRESS, BALANCER, ContainerNodes } from "../support/container-nodes";
import { eventually } from "../support/eventually";
import {
  expectUpgraded,
  makeUpgradeRepository,
  NEW,
  OLD,
  REMOVE_PROGRAMS,
  upgradeKilledOnce,
} from "../support/upgrade";

jest.setTimeout(60 * 60_000);

/** A container can't show its kernel's modules. The image has no CoreDNS, and its pause image can't run CreateJob. */
const registration =
  "nodeRegistration: { imagePullPolicy: Never, ignorePreflightErrors: [SystemVerification] }";
const kubeadm = `kind: InitConfiguration
${registration}
skipPhases: [addon]
---
kind: JoinConfiguration
${registration}
---
kind: UpgradeConfiguration
apply: { ignorePreflightErrors: [CreateJob] }
`;

/** The API server has to ask etcd for this. */
const URL = "https://api:6443/api/v1/namespaces/kube-public/configmaps/cluster-info";

let nodes, stack, repository;

const configure = (version) =>
  stack.configure({
    nodes: { "control-1": "1", "control-2": "1", "control-3": "1" },
    install: { version, imageRegistry: "lab.invalid", kubeadm, repository },
  });

beforeAll(async () => {
  nodes = await ContainerNodes.start();
  for (const number of [1, 2, 3]) {
    await nodes.addControlPlane(number, "upgrade");
    await nodes.on(`k-control-${number}`, REMOVE_PROGRAMS);
  }
  nodes.startBalancer();
  const { key, server } = await makeUpgradeRepository(nodes.folder);
  nodes.lan.start([...nodes.balancer, ...server]);
  repository = { url: `http://${BALANCER}:8000/`, key };
  stack = await nodes.stack();
  await configure(OLD).up();
});
afterAll(async () => {
  stack?.remove();
  await nodes?.stop();
});

const kubectl = (...args) =>
  nodes.on("k-control-1", `kubectl --kubeconfig /etc/kubernetes/admin.conf ${args.join(" ")}`);

/** An API server would close an anonymous client's HTTP/2 connection after each request. */
async function withLogin() {
  await kubectl("create serviceaccount client");
  await kubectl("create clusterrolebinding client --clusterrole view --serviceaccount default:client");
  return [...nodes.within, "env", `LOAD_TOKEN=${await kubectl("create token client --duration 2h")}`];
}

/** HTTP/1.1 has no way to announce that an idle connection closes, so a request can cross the close on the wire. */
const hasCrossedClose = (failure) => / kept=.*: (socket hang up|read ECONNRESET)$/.test(failure);

test("an upgrade that is killed after the first control plane and resumed", async () => {
  const isMidway = () => nodes.on("k-control-1", "cat /var/lib/kube-foundation/upgraded-to");
  const clients = ["fresh", "kept", "h2"].map((way) => `${way}=${URL}`);
  const { failures } = await withClients(await withLogin(), API_ADDRESS, clients, () =>
    upgradeKilledOnce(configure(NEW), isMidway),
  );
  await eventually(() => expectUpgraded(stack, kubectl));
  expect(failures.filter((failure) => !hasCrossedClose(failure))).toEqual([]);
  // Each control plane's API server ends twice.
  expect(failures.length).toBeLessThanOrEqual(6);
});
