// Which upgrades are refused, and what kubeadm is told. rollout.live.test.ts has their order.
import { parse } from "yaml";
import { renderUpgrade } from "../../components/kubeadm/scripts/configuration";
import { concernsOf } from "../../components/kubeadm/upgrade/progress";
import { LAB_INSTALL } from "../support/kubernetes";
import { upgradeKubelet, upgradeWithKubeadm } from "../../components/kubeadm/upgrade/scripts";

function concerns(from, version, { kubelet = from, kubeadm, ...facts } = {}) {
  const node = { host: { name: "c1" }, status: { version: `v${kubelet}`, isControlPlane: true }, facts };
  return concernsOf({ from, version, kubeadm }, { nodes: [node] });
}

test.each([
  ["1.33.4", "1.35.0", {}, /can't skip a minor version. Upgrade to a 1.34 first/],
  ["1.34.10", "1.34.9", {}, /no way back. Write 1.34.10/],
  ["1.33.4", "1.33.5", { kubelet: "1.34.3" }, /from 1.34.3 to 1.33.5: Kubernetes has no way back/],
  ["1.33.4", "1.33.5", { upgradedTo: "1.34.3" }, /no way back/],
  ["1.33.4", "1.35.0", { upgradedTo: "1.34.3" }, /from 1.33.4 to 1.35.0: an upgrade can't skip/],
  ["1.33.0", "1.34.3", { etcd: "3.5.19" }, /etcd is at 3.5.19.* needs 3.5.20 or later/],
  ["1.36.1", "1.37.0", { etcd: "3.6.5" }, /needs 3.6.11/],
])("%s to %s is refused with %j", (from, version, facts, message) => {
  expect(concerns(from, version, facts).refusals).toEqual([expect.stringMatching(message)]);
});

test.each([
  ["1.34.9", "1.34.10", { etcd: "3.5.19" }],
  ["1.33.4", "1.34.3", { etcd: "3.5.36" }],
  ["1.33.4", "1.34.3", { etcd: "3.6.5", kubelet: "1.34.3" }],
  ["1.33.4", "1.34.3", { etcd: "3.4.16", kubeadm: LAB_INSTALL.kubeadm }],
  ["1.32.3", "1.34.3", { kubelet: "1.33.4" }],
])("%s to %s goes ahead with %j", (from, version, facts) => {
  expect(concerns(from, version, facts)).toEqual({ refusals: [], warnings: [] });
});

test("an etcd that is older than its makers advise gets a warning", () => {
  expect(concerns("1.33.4", "1.34.3", { etcd: "3.5.21" })).toEqual({
    refusals: [],
    warnings: [expect.stringContaining("3.5.32")],
  });
});

test("an upgrade repeats the patches, skips the checks of a CoreDNS that is not there, and takes the user's own settings", () => {
  const kubeadm = `${LAB_INSTALL.kubeadm}---\nkind: UpgradeConfiguration\napply: { ignorePreflightErrors: [CreateJob] }`;
  const repeated = { patches: { directory: "/etc/kubernetes/patches" }, imagePullPolicy: "Never" };
  expect(parse(renderUpgrade({ version: "1.35.0", kubeadm }))).toMatchObject({
    apply: {
      ...repeated,
      kubernetesVersion: "v1.35.0",
      ignorePreflightErrors: [
        "NumCPU",
        "CoreDNSUnsupportedPlugins",
        "CoreDNSMigration",
        "ControlPlaneNodesReady",
        "CreateJob",
      ],
    },
    node: repeated,
  });
});

const plan = { version: "1.34.3", repository: { url: "https://apt.test/", key: "key" } };
const handOver = { address: "10.0.0.1", nodes: ["10.0.0.1", "10.0.0.2"] };

test.each([
  ["peers and a balancer", { ...handOver, hasBalancer: true }, "stop, REDIRECT, pkill, restart, readyz"],
  ["peers, whose clients could not go there", handOver, "stop, pkill, restart, readyz"],
  ["no peer", undefined, "restart"],
])("the steps of a new kubelet on a control plane with %s", (_, handOver, steps) => {
  const found = upgradeKubelet(plan, handOver).match(/(stop|restart)(?= kubelet)|REDIRECT|pkill|readyz/g);
  expect(found.join(", ")).toBe(steps);
});

test.each(["apply", "node"])(
  "`kubeadm upgrade %s` runs out of the pool, and with its API server back",
  (verb) => {
    const script = upgradeWithKubeadm(plan, verb, { ...handOver, hasBalancer: true });
    const found = script.match(/REDIRECT|pkill|readyz|kubeadm upgrade|^rejoin_pool$/gm);
    expect(found.join(", ")).toBe("REDIRECT, pkill, readyz, kubeadm upgrade, readyz, rejoin_pool");
  },
);
