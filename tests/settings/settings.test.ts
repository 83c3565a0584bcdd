import { CONTROL, problems, read } from "../support/settings";
import { settingsOf, stackFiles } from "../support/stack";

const workers = (own) => ({
  nodeGroups: { control: CONTROL, workers: { role: "worker", nodes: 2, flavor: "large", ...own } },
});

test("every problem is listed at once, with its path, the value and the fix", () => {
  const given = {
    backend: "openstack",
    allowedCidr: ["198.51.100.0/24"],
    network: { podCidr: "10.20.128.0/17" },
    ...workers({ antiAffinity: "strict", diskGb: 40 }),
  };
  expect(problems(given)).toEqual([
    'nodeGroups.workers.antiAffinity is "strict": write one of soft, hard, none',
    "nodeGroups.workers.diskGb is unknown: did you mean diskGiB?",
    "allowedCidr is unknown: did you mean allowedCidrs?",
    'network.podCidr is "10.20.128.0/17": it overlaps cidr 10.20.0.0/16; choose a range outside it, such as 10.244.0.0/16',
  ]);
});

test.each([
  [{ backend: undefined }, /^backend is missing: write one of openstack, libvirt/],
  [{ image: undefined }, /^image is missing: write a Glance name/],
  [{ clusterName: "my_cluster" }, /^clusterName is "my_cluster": it becomes part of host names/],
  [{ clusterName: "c".repeat(54) }, /^nodeGroups.control is named too long: .* 64 characters, and 63 fit/],
  [{ discardDisks: ["workers"] }, /^discardDisks\[0\] is "workers": write <group>.<disk>/],
  [
    workers({ renamedFrom: "control" }),
    /^nodeGroups.workers.renamedFrom .* the group control have those host names/,
  ],
  [workers({ renamedFrom: "Workers" }), /^nodeGroups.workers.renamedFrom .* the group has this name now/],
  [workers({ unprotectedNodes: 1 }), /^nodeGroups.workers.unprotectedNodes .* name it in discardDisks/],
  [{ nodeGroups: {} }, /^nodeGroups is without a control plane: add a group/],
  [{ allowedCidrs: ["198.51.100.7/24"] }, /whole range 198.51.100.0\/24 or the one address 198.51.100.7\/32/],
  [{ allowedCidrs: ["2001:db8::/32"] }, /^allowedCidrs\[0\] is "2001:db8::\/32": .* IPv4 only/],
  [{ allowedCidrs: ["010.0.0.0/8"] }, /write an IPv4 range/],
  [{ network: { cidr: "10.21.0.0/24" } }, /^network.loadBalancerCidr .* overlaps cidr 10.21.0.0\/24/],
  [
    { network: { cidr: "10.9.0.0/28" }, ...workers({ nodes: 20 }) },
    /has 11 addresses.* need 26; choose a \/26/,
  ],
  [{ network: { podCidr: "0.0.0.0/0" } }, /^network.podCidr .* everyone pass as a node/],
  [{ network: { addressPairs: ["0.0.0.0/0"] } }, /^network.addressPairs\[0\] .* everyone pass as a node/],
  [{ network: { cni: "calico-native" } }, /^network.podCidr is missing: calico-native has no tunnel/],
  [{ network: { rules: [{ ports: 0 }] } }, /Neutron has no port 0/],
  [{ network: { rules: [{ protocol: 112, ports: 1 }] } }, /protocol 112 has no ports/],
  [workers({ nodes: 2001 }), /^nodeGroups.workers.nodes is 2001: write a whole number from 0 to 2000/],
  [workers({ nodes: 1998 }), /^nodeGroups is 2001 nodes: at most 2000 fit/],
  [workers({ nodes: [1, 1] }), /a number is there twice/],
  [workers({ flavor: undefined }), /^nodeGroups.workers.flavor is missing/],
  [workers({ nodeGenerations: { 3: 2 } }), /there is no node 3/],
  [workers({ firstAddress: "10.20.63.255" }), /node 2 would get 10.20.64.0, which DHCP could take first/],
  [workers({ firstAddress: "10.20.0.1" }), /which is the router's/],
  [workers({ tags: ["a/b"] }), /at most 60 characters, without \/ or ,/],
  [workers({ metadata: { "a/b": "c" } }), /Nova allows no \/ in a key/],
  [workers({ userData: "#cloud-config\nruncmd: reboot" }), /write runcmd as a list/],
  [{ api: { ports: [6443] } }, /the balancer serves this port already/],
  [{ api: { ports: [{ port: 80, group: "contrl" }] } }, /no such node group; did you mean control\?/],
  [{ api: { mode: "floating-ip", public: false } }, /^api.public is false: this needs a balancer/],
  [
    { distribution: "openshift", api: { proxyProtocol: true }, openstack: { loadBalancerProvider: "ovn" } },
    /^api.proxyProtocol is true: the ovn provider has no PROXY protocol/,
  ],
  [{ distribution: "constellation" }, /^constellation is missing: write the username and password/],
  [{ dns: { zone: "a.test", domain: "b.test" } }, /write a whole name inside the zone, such as b.a.test/],
])("%j is refused", (given, message) => {
  expect(problems(given)).toEqual([expect.stringMatching(message)]);
});

test("settings as people type them mean the same as clean ones", () => {
  const typed = {
    backend: " OpenStack ",
    clusterName: "Prod",
    distribution: "KubeOne",
    allowedCidrs: "203.0.113.5, 198.51.100.0 / 24,198.51.100.0/24",
    protect: "Yes",
    network: null,
    nodeGroups: { " Control": { role: "Control-Plane", nodes: ["3", 1, " 2"], flavor: "medium\r\n" } },
    dns: { zone: "Example.ORG.", ttl: "60" },
  };
  const clean = {
    distribution: "kubeone",
    allowedCidrs: ["198.51.100.0/24", "203.0.113.5/32"],
    protect: true,
    dns: { zone: "example.org", ttl: 60 },
  };
  expect(read(typed)).toEqual(read(clean));
});

test("2,000 nodes fit the default network", () => {
  expect(read(workers({ nodes: 1997 })).nodeGroups.workers.nodes).toHaveLength(1997);
});

test.each([
  { machines: { password: ["hunter2"] } },
  { machines: { passwrd: "hunter2" } },
  { constellation: { username: "nodes", password: "hunter2" } },
  { distribution: "constellation", constellation: "nodes:hunter2" },
  { sshKeys: ["-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2"] },
  workers({ userData: "#cloud-config\ntoken: [hunter2" }),
])("a refusal repeats no secret (%#)", (given) => {
  expect(problems(given)).not.toEqual([]);
  expect(`${problems(given)}`).not.toContain("hunter2");
});

test.each(stackFiles)("%s is valid, and stays the same when read again", (file) => {
  const given = Object.fromEntries(Object.entries(settingsOf(file)).filter(([key]) => !key.includes(":")));
  if (given.constellation) given.constellation.password = "set as a secret";
  const once = read({ image: undefined, ...given });
  expect(read({ image: undefined, ...once })).toEqual(once);
});
