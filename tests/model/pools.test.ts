// The settings that make a node group a pool, as people write them and as they are refused.
import { kubeletMaySet } from "../../components/model/node-labels";
import { settingsWarnings } from "../../components/stack/warnings";
import { CONTROL, problems, read } from "../support/settings";

const WITH_SSH = { allowedCidrs: "198.51.100.0/24", bastion: { flavor: "small" } };
const ON_LIBVIRT = { backend: "libvirt", image: undefined };

const withPool = (own, others = {}) => ({
  ...others,
  nodeGroups: { control: CONTROL, db: { role: "worker", nodes: 2, flavor: "large", ...own } },
});
const mounted = (...paths) => ({
  dataDisks: Object.fromEntries(paths.map((mount, i) => [`disk${i}`, { sizeGiB: 5, mount }])),
});

test.each([
  ["labels", { tier: " db ", replicas: 3, ssd: true }, { tier: "db", replicas: "3", ssd: "true" }],
  ["labels", { "node-role.kubernetes.io/db": null }, { "node-role.kubernetes.io/db": "" }],
  ["taints", "dedicated = db : noschedule", ["dedicated=db:NoSchedule"]],
  [
    "taints",
    [{ key: "a", value: 1, effect: "NoExecute" }, "b=:NoSchedule"],
    ["a=1:NoExecute", "b:NoSchedule"],
  ],
  ["networks", "storage", { storage: { rules: [], portSecurity: true } }],
  ["floatingIps", "True", true],
  [
    "rules",
    [{ ports: "5432", from: "Control, 192.0.2.7" }],
    [{ protocol: "tcp", ports: "5432", from: ["192.0.2.7/32", "control"] }],
  ],
  ["dataDisks", mounted(" /var//lib/data/ ").dataDisks, mounted("/var/lib/data").dataDisks],
])("%s: %j is read as %j", (key, given, clean) => {
  expect(read(withPool({ [key]: given })).nodeGroups.db[key]).toEqual(clean);
});

test.each([
  [{ labels: { "a b": "c" } }, "at most 63 letters and digits"],
  [{ labels: { a: "b; reboot" } }, "at most 63 letters and digits"],
  [{ labels: { "kube-foundation/group": "a" } }, "the stack writes this key itself"],
  [{ labels: { "kubernetes.io/hostname": "a" } }, "the kubelet writes this key itself"],
  [{ taints: ["dedicated=db"] }, "write key=value:effect"],
  [{ taints: ["a=1:NoSchedule", "a=2:NoSchedule"] }, "the same key and effect"],
  [{ taints: ["node.kubernetes.io/not-ready:NoExecute"] }, "Kubernetes sets and removes this taint"],
  [mounted("data"), "write a full path"],
  [mounted("/data/../etc"), "write a full path"],
  [mounted("/my data"), "write a full path"],
  ...["/", "/var", "/etc/kubernetes", "/var/lib/cloud"].map((path) => [
    mounted(path),
    "would hide the machine's own",
  ]),
  [mounted("/data", "/data/"), "the disk disk0 is mounted there too"],
  [{ rules: [{ ports: 1, from: "contorl" }] }, "there is no such node group; did you mean control?"],
  [{ rules: [{ ports: 1, from: "10.0.0.300" }] }, "rules[0].from"],
  [{ networks: { lan: { portSecurity: false, rules: [{ ports: 1 }] } } }, "nothing filters this interface"],
  [{ nodes: 101, antiAffinity: "none", floatingIps: true }, "at most 100 nodes of a group"],
])("%j is refused", (own, why) => {
  expect(problems(withPool(own))).toEqual([expect.stringContaining(why)]);
});

test.each([
  [{ networks: ["lan"] }, ON_LIBVIRT, "a machine on libvirt has one interface"],
  [{ floatingIps: true }, ON_LIBVIRT, "libvirt has no floating IPs"],
  [{ rules: [{ ports: 1, from: "192.0.2.0/24" }] }, ON_LIBVIRT, "nodeGroups.db.rules[0].from"],
  [{}, { ...ON_LIBVIRT, sshAllowedCidrs: "192.0.2.0/24" }, "sshAllowedCidrs"],
  [{}, { ...ON_LIBVIRT, cloudProvider: true }, "only OpenStack's cloud controller"],
  [mounted("/data"), { distribution: "talos" }, "neither cloud-init nor SSH"],
  [
    mounted("/data"),
    { ...WITH_SSH, sshAllowedCidrs: [] },
    "a disk's mount needs SSH, and the bastion admits nobody",
  ],
])("%j is refused by name beside %j", (own, others, why) => {
  expect(problems(withPool(own, others))).toEqual([expect.stringContaining(why)]);
});

test.each([
  ["example.org/tier", true],
  ["node.kubernetes.io/pool", true],
  ["topology.kubernetes.io/zone", true],
  ["notkubernetes.io/a", true],
  ["node-role.kubernetes.io/db", false],
  ["node-restriction.kubernetes.io/db", false],
  ["k8s.io/a", false],
])("a kubelet may give itself %s: %s", (key, may) => expect(kubeletMaySet(key)).toBe(may));

test.each([
  ["k3s", "node-role.kubernetes.io/db"],
  ["kubeone", "a:NoSchedule"],
])("what %s's hand-off has no place for earns a warning", (distribution, lost) => {
  const own = { labels: { "node-role.kubernetes.io/db": "", tier: "db" }, taints: ["a:NoSchedule"] };
  expect([...settingsWarnings(read(withPool(own, { distribution })))]).toEqual([
    expect.stringContaining(`nodeGroups.db has ${lost}, which no hand-off can give to ${distribution}`),
  ]);
});
