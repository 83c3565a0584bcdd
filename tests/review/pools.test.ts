import {
  changeOfSettings,
  create,
  dynamic,
  openstack,
  remove,
  reviewOf,
  same,
  state,
  update,
} from "../support/digest";

const withGroup = (own) => ({
  backend: "openstack",
  clusterName: "prod",
  nodeGroups: { db: { role: "worker", nodes: 1, ...own } },
});
const joined = same(state(dynamic("KubeadmJoin"), "kubernetes-db-1"));
const credential = state(openstack("identity", "ApplicationCredential"), "prod-cloud-provider-1");
const cloudConfig = state(dynamic("KubeadmCloudConfig"), "kubernetes");
const devices = (path) => ({ mounts: [{ disk: "data", path }] });
const mounted = state(dynamic("Devices"), "db-1", {
  host: { name: "prod-db-1" },
  isReachable: true,
  devices: devices("/data"),
});
const tainted = (taint) => changeOfSettings(withGroup({}), withGroup({ taints: [taint] }));

test.each([
  [
    "a taint that evicts",
    [joined, tainted("a:NoExecute")],
    "disruptive",
    "**Pods are evicted from `db`** at once",
  ],
  ["a taint that does not", [joined, tainted("a:NoSchedule")], "safe", "`a:NoSchedule`"],
  [
    "a taint without install",
    tainted("a:NoExecute"),
    "safe",
    "change in the hand-offs, and not on running nodes",
  ],
  [
    "a mount that moves",
    [update(mounted, { devices: devices("/srv") })],
    "disruptive",
    "**A data disk is unmounted** on `prod-db-1`",
  ],
  ["a new credential", [create(credential)], "safe", "Whoever reads the cluster's Secrets can use it"],
  ["a credential that ends", [remove(credential)], "disruptive", "credential stops working"],
  ["a new cloud.conf", [update(cloudConfig, { cloud: {} })], "disruptive", "the pods that use it restart"],
  [
    "cloudProvider on a running cluster",
    [same(state(dynamic("KubeadmInit"), "kubernetes")), create(cloudConfig)],
    "disruptive",
    "Every kubelet restarts, and its pods run on.",
  ],
])("the summary tells of %s", (_, steps, level, words) => {
  expect(reviewOf(steps)).toMatchObject({ level, text: expect.stringContaining(words) });
});

test("the summary tells of an interface that nothing filters", () => {
  const port = state(openstack("networking", "Port"), "db-1.lan", {
    name: "prod-db-1-lan",
    portSecurityEnabled: false,
  });
  expect(reviewOf([create(port)]).text).toContain("Nothing filters `prod-db-1-lan`");
});
