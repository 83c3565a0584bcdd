// The README's stack, with Kubernetes and an ingress tier, on the fewest real guests: a bastion, a control plane, a
// worker and two ingress machines. Each test carries on from the one before.
import { parseAllDocuments, stringify } from "yaml";
import { merge } from "../../components/model/merge";
import { figure, secondsOf } from "../support/figures";
import { SHOP_ROUTE, testIngressChanges } from "../support/ingress-changes";
import { kubectlFor, LAB_INSTALL, nodeStates, WEB_MANIFESTS } from "../support/kubernetes";
import { labImage } from "../support/libvirt-lab";
import { PacketCluster, packetLab, productionStack } from "../support/packet-lab";
import { sshTo } from "../support/ssh";
import { succeed } from "../support/stack";

jest.setTimeout(90 * 60_000);

/** An emulated control plane has to share two cores with a whole cloud, so it is spared what the drill does not use. */
function lightened(kubeadm) {
  const extraEnvs = [{ name: "GOGC", value: "400" }];
  const controllers = "*,bootstrapsigner,-garbagecollector,-resourcequota,-horizontalpodautoscaling";
  const lighter = {
    apiServer: { extraEnvs, extraArgs: [{ name: "enable-priority-and-fairness", value: "false" }] },
    controllerManager: { extraEnvs, extraArgs: [{ name: "controllers", value: controllers }] },
    scheduler: { extraEnvs },
  };
  return parseAllDocuments(kubeadm)
    .map((document) => document.toJS())
    .map((each) =>
      stringify(each.kind === "ClusterConfiguration" ? merge(each, lighter) : each, {
        aliasDuplicateObjects: false,
      }),
    )
    .join("---\n");
}

const patient = { readyTimeoutSeconds: 1800 };
const node = { nodes: 1, flavor: "tiny-node", ...patient };
const settings = productionStack({
  image: "debian",
  "network.podCidr": "10.244.0.0/16",
  nodeGroups: {
    control: { role: "control-plane", image: "kubernetes", ...node },
    workers: { role: "worker", image: "kubernetes", ...node },
  },
  // An emulated API server can take longer over /readyz than an amphora waits.
  "api.healthCheck": "tcp",
  bastion: { flavor: "tiny" },
  // The lab has one host for guests.
  ingress: { flavor: "tiny", antiAffinity: "soft", routes: [SHOP_ROUTE], ...patient },
  install: { ...LAB_INSTALL, kubeadm: lightened(LAB_INSTALL.kubeadm), manifests: WEB_MANIFESTS },
});

let cluster, kubectl;

beforeAll(async () => {
  cluster = await PacketCluster.create("guests", settings);
  kubectl = kubectlFor(cluster.stack);
  await succeed(packetLab.labCommand("qemu"));
  for (const name of ["debian", "kubernetes"])
    await succeed(packetLab.labCommand("image", name, await labImage(name)));
});

test("one up ends in a kubeconfig for the public address, and Ready nodes", async () => {
  figure("cluster-openstack: the first up", `${Math.round(await secondsOf(() => cluster.up()))} s`);
  expect(cluster.outputs.kubeconfig).toContain(`server: https://${cluster.api.public}:6443`);
  expect(await nodeStates(kubectl)).toEqual(["guests-control-1 Ready", "guests-workers-1 Ready"]);
});

test("a pod reads no user data, from the metadata service or from the config drive", async () => {
  await cluster.answerAsMetadataService();
  const ssh = await sshTo(cluster.stack);
  const ask = "curl --silent --max-time 20 http://169.254.169.254/ || echo no answer";
  expect(await ssh("guests-bastion", ask)).toBe("169.254.169.254");
  // As a pod on the host's network would ask.
  expect(await ssh("guests-workers-1", ask)).toBe("no answer");
  expect(await ssh("guests-workers-1", "sudo blkid --label config-2")).toBe("/dev/sr0");

  await kubectl("rollout", "status", "deployment/web", "--timeout=15m");
  const inPod = (script) =>
    kubectl("exec", "deployment/web", "--", "busybox", "sh", "-c", `(${script}) 2>&1; true`);
  expect(
    await inPod("busybox timeout 20 busybox wget -qO- http://169.254.169.254/ || echo no answer"),
  ).toMatch(/no answer$/);
  expect(await inPod("busybox mknod /sr0 b 11 0 && busybox head -c 1 /sr0")).toContain(
    "Operation not permitted",
  );
});

testIngressChanges(
  () => cluster,
  () => "it's guests-workers-1",
  { intervalMs: 1000 },
);
