import { runtime } from "@pulumi/pulumi";
import { parseAllDocuments } from "yaml";
import { immutableChanges } from "../../components/kubeadm/immutable-settings";
import { reasonToStay } from "../../components/kubeadm/leaving/quorum";
import { certificatePolicy, renewalTimes } from "../../components/kubeadm/certificates/scripts";
import { planInstall } from "../../components/kubeadm/plan";
import { initProvider } from "../../components/kubeadm/steps/init-provider";
import { memberProvider } from "../../components/kubeadm/steps/member-provider";
import { renderInit, renderJoin } from "../../components/kubeadm/scripts/configuration";
import { keyPair } from "../support/key-pair";
import { CONTROL, problems, read } from "../support/settings";

const UNKNOWN = runtime.unknownValue;
const LIBVIRT = { backend: "libvirt", image: "/images/debian.qcow2" };
const withInstall = (own = {}, others = {}) => ({
  allowedCidrs: others.backend ? [] : ["198.51.100.0/24"],
  bastion: { flavor: "small" },
  network: { podCidr: "10.244.0.0/16" },
  install: { version: "1.34.3", ...own },
  ...others,
});

test.each([
  [{ version: undefined }, {}, /^install.version is missing: write a version/],
  [{ version: 1.34 }, {}, /with all three numbers/],
  [{ version: "1.30.9" }, {}, /write 1.31.0 or later/],
  [{ upgradedTo: "1.35.0" }, {}, /^install.upgradedTo .* write this value as version/],
  [{ serviceCidr: "10.16.0.0/12" }, { ...LIBVIRT }, /overlaps network.cidr 10.20.0.0\/16/],
  [{ serviceCidr: "10.244.8.0/24" }, {}, /overlaps the pods' range/],
  [{ imageRegistry: "https://mirror.test" }, {}, /without https:/],
  [{ repository: { url: "http://mirror.test/" } }, {}, /^install.repository.key is missing: .* plain HTTP/],
  [{ manifests: ["calico.yaml"] }, {}, /^install.manifests\[0\] is a secret: write a URL/],
  [{ podNetwork: "manifests" }, {}, /^install.manifests is an empty list: .* the CNI is among them/],
  [{ kubeadm: "a: [" }, {}, /not valid YAML; see line 1/],
  [{ kubeadm: "kind: Pod" }, {}, /give each document a kind/],
  [
    { kubeadm: "kind: InitConfiguration\napiVersion: kubeadm.k8s.io/v1beta3" },
    {},
    /for apiVersion .*v1beta4/,
  ],
  [{ kubeadm: "kind: ClusterConfiguration\nnetworking: {podSubnet: x}" }, {}, /it is network.podCidr/],
  [{}, { distribution: "k3s" }, /^distribution is "k3s": install uses kubeadm/],
  [{}, { bastion: undefined }, /^bastion is missing: install logs in/],
  [{}, { network: {} }, /^network.podCidr is missing: the bridge has no tunnel/],
  [
    {},
    { network: { cni: "cilium", podCidr: "10.244.0.0/16" } },
    /^install.podNetwork .* network.cni is cilium/,
  ],
  [{}, { network: { podCidr: "10.244.0.0/23" } }, /there are 3; write a \/22 or larger/],
  [{}, { ...LIBVIRT, network: { cidr: "10.244.0.0/20" } }, /its default, 10.244.0.0\/16, overlaps/],
  [{}, { nodeGroups: { control: CONTROL, b: { ...CONTROL, role: "bootstrap" } } }, /needs no such node/],
])("install %j with %j is refused", (own, others, message) => {
  expect(problems(withInstall(own, others))).toEqual([expect.stringMatching(message)]);
});

test("a repository's login is refused, and not shown", () => {
  const [problem] = problems(withInstall({ repository: { url: "https://me:hunter2@mirror.test/" } }));
  expect(problem).toMatch(/^install.repository.url .* without spaces or a login/);
  expect(problem).not.toContain("hunter2");
});

const planOf = (own, site = {}) =>
  planInstall(read(withInstall(own)).install, {
    clusterName: "no",
    api: { privateAddress: "10.21.0.5", publicAddress: "203.0.113.9", publicName: "api.k.test" },
    hasWorkers: true,
    ...site,
  });

test.each([
  [undefined, "https://pkgs.k8s.io/core:/stable:/v1.35/deb/"],
  [{ url: "https://mirror.test/k8s/v1.34/deb/" }, "https://mirror.test/k8s/v1.35/deb/"],
  [{ url: "https://mirror.test/v1.3-all/" }, "https://mirror.test/v1.3-all/"],
])("the repository %j follows the version", (repository, url) => {
  expect(planOf({ version: " V1.35.1", repository })).toMatchObject({
    version: "1.35.1",
    repository: { url },
  });
});

test("the user's kubeadm file is merged with the stack's", () => {
  const kubeadm = [
    "kind: ClusterConfiguration\r\napiServer: { certSANs: [own.test] }\r\n",
    "kind: KubeletConfiguration\r\nmaxPods: 50\r\n",
    "kind: JoinConfiguration\r\n",
  ].join("---\r\n");
  const node = { name: "no-control-1", address: "10.20.0.11", isControlPlane: true };
  const text = renderInit(planOf({ kubeadm }, { hasWorkers: false }), node);
  expect(parseAllDocuments(text, { version: "1.1" }).map((document) => document.toJS())).toMatchObject([
    { kind: "InitConfiguration", nodeRegistration: { taints: [] } },
    {
      clusterName: "no",
      controlPlaneEndpoint: "10.21.0.5:6443",
      apiServer: { certSANs: ["api.k.test", "203.0.113.9", "10.21.0.5", "own.test"] },
    },
    { apiVersion: "kubelet.config.k8s.io/v1beta1", maxPods: 50 },
  ]);
});

describe("a cluster that runs", () => {
  const before = {
    serviceCidr: "10.96.0.0/12",
    podCidr: "10.244.0.0/16",
    endpoint: "10.21.0.5:6443",
    bridge: true,
    authorities: { "the CA": "1" },
    generations: { "control-1": "1.1" },
  };
  const refusals = async (olds, change) =>
    (await initProvider.check(olds, { commitments: { ...before, ...change } })).failures;

  test.each([
    [{ serviceCidr: "10.112.0.0/12" }, /^install.serviceCidr can't change from 10.96.0.0\/12/],
    [{ podCidr: "10.245.0.0/16" }, /^network.podCidr can't change/],
    [{ endpoint: "10.21.0.6:6443" }, /^the API's private address can't change/],
    [{ bridge: false }, /from bridge to a CNI/],
    [{ authorities: { "the CA": UNKNOWN } }, /^the CA can't be replaced/],
    [{ generations: { "control-1": "1.2", "control-2": "1.1" } }, /^control-1 is the only control plane/],
  ])("refuses %j, which a cluster that has not started takes", async (change, message) => {
    expect(await refusals({ commitments: before }, change)).toMatchObject([
      { reason: expect.stringMatching(message) },
    ]);
    expect(await refusals({}, change)).toEqual([]);
  });

  test("takes what a preview does not know yet", async () => {
    expect(await refusals({ commitments: before }, { podCidr: UNKNOWN, endpoint: UNKNOWN })).toEqual([]);
  });

  test("lets two control planes be rebuilt, as they take turns", () => {
    const at = (generation) => ({ ...before, generations: { a: generation, b: generation } });
    expect(immutableChanges(at("1.1"), at("2.1"))).toEqual([]);
  });
});

test.each([
  ["up", "up", true, undefined],
  ["up", "up up", true, undefined],
  ["down", "up up", true, undefined],
  ["up", "up down", false, /no quorum. Mend or replace down first/],
  ["down", "up up down down", false, /no quorum/],
  ["up", "up up up down", true, /can spare no healthy member .* Mend or replace down first/],
  ["up", "up up down", false, /can spare no healthy member/],
  ["down", "up up up down", true, /takes in no member .* remove every control plane that is down/],
  ["down", "up up up down", false, undefined],
  ["up", "", false, /only control plane/],
])("a voter that is %s, beside %j, which returns: %s", (own, others, returns, reason) => {
  const voters = [
    { name: "it", healthy: own === "up" },
    ...(others.match(/\w+/g) ?? []).map((name) => ({ name, healthy: name === "up" })),
  ];
  expect(reasonToStay("it", voters, returns)).toEqual(reason && expect.stringMatching(reason));
});

test("a drain loses nothing by default, and consents are read as people type them", () => {
  expect(read(withInstall()).install).toMatchObject({
    discardEmptyDirs: false,
    discardUnmanagedPods: false,
    forceLeave: [],
  });
  expect(read(withInstall({ discardEmptyDirs: "Yes", forceLeave: " K-Workers-2" })).install).toMatchObject({
    discardEmptyDirs: true,
    forceLeave: ["k-workers-2"],
  });
});

describe("a member", () => {
  const host = { name: "k-control-1" };
  const released = { clusterId: "a", host, isControlPlane: true, machineId: "1" };
  const member = { ...released, deletedWithCluster: true };

  test.each([
    [{ machineId: UNKNOWN }, { changes: true, replaces: ["machineId"], deleteBeforeReplace: true }],
    [{ host: UNKNOWN }, { changes: true, replaces: [] }],
    [{}, { changes: false }],
  ])("with %j has the diff %j", async (change, diff) => {
    expect(await memberProvider.diff("id", member, { ...released, ...change })).toMatchObject(diff);
  });

  test("of 0.1.0 can be destroyed, and is brought up to date by an update", async () => {
    await expect(memberProvider.delete("id", released)).resolves.toBeUndefined();
    expect(await memberProvider.diff("id", released, released)).toMatchObject({
      changes: true,
      replaces: [],
    });
    expect(await memberProvider.update("id", released, released)).toEqual({ outs: member });
  });

  test("stays in a run that lacks the roster", async () => {
    await expect(memberProvider.delete("id", member)).rejects.toThrow(/its machine stays.*KubeadmRoster/);
  });
});

test.each([
  [undefined, [90, 60, 7]],
  ["87600h", [90, 60, 7]],
  ["875h60m", [9, 6, 0.7]],
])("certificates that last %s are renewed with %j days left", (validity, days) => {
  const kubeadm = validity && `kind: ClusterConfiguration\ncertificateValidityPeriod: ${validity}`;
  const times = Object.values(renewalTimes(certificatePolicy(kubeadm)));
  expect(times.map((seconds) => seconds / 86_400)).toEqual(days.map((count) => expect.closeTo(count)));
});

test.each([
  ["[{ key: own, effect: NoExecute }]", true, ["node-role.kubernetes.io/control-plane", "own"]],
  ["[{ key: own, effect: NoExecute }]", false, ["own"]],
  ["[]", true, []],
])("the taints %s, on a control plane: %s, give %j", (taints, isControlPlane, keys) => {
  const kubeadm = `kind: JoinConfiguration\nnodeRegistration: { taints: ${taints}, kubeletExtraArgs: { v: 2 } }`;
  const site = { clusterName: "k", api: { privateAddress: "192.0.2.2" }, hasWorkers: true };
  const plan = planInstall(read(withInstall({ kubeadm })).install, site);
  const node = { name: "k-1", address: "192.0.2.11", isControlPlane };
  const [document] = parseAllDocuments(renderJoin(plan, node, keyPair(["ca"]).certificate, "token"));
  expect(document.toJS().nodeRegistration).toMatchObject({
    taints: keys.map((key) => ({ key })),
    kubeletExtraArgs: [
      { name: "node-ip", value: "192.0.2.11" },
      { name: "v", value: "2" },
    ],
  });
});
