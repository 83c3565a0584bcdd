import { changed } from "../support/openstack-changes";
import { mockStack, OFFICE, uuidOf } from "../support/mock-cloud";
import { problems } from "../support/settings";
import { APPUIO } from "../support/stackit-lab";
import { problemsOf, TYPES } from "../support/stand-in-stackit/types";

const { "stackit:enableBetaResources": _, ...appuio } = APPUIO;
const small = {
  backend: "stackit",
  stackit: appuio.stackit,
  image: appuio.image,
  allowedCidrs: [OFFICE],
  nodeGroups: {
    control: { role: "control-plane", nodes: 1, flavor: "g2i.4" },
    pool_a: {
      role: "worker",
      nodes: 1,
      flavor: "g2i.4",
      zones: ["eu01-1"],
      dataDisks: { data: { sizeGiB: 5 } },
    },
  },
};
const tier = {
  bastion: { flavor: "g2i.4" },
  ingress: { flavor: "g2i.4", routes: [{ addresses: ["192.0.2.7"], port: 80 }] },
};

const stacks = {
  appuio,
  "kubeadm and an ingress tier": {
    ...small,
    ...tier,
    install: { version: "1.34.3" },
    network: { podCidr: "10.244.0.0/16", icmp: [OFFICE], nodePorts: [OFFICE], addressPairs: ["10.20.0.9"] },
    dns: { zone: "k.test" },
  },
  calico: {
    ...small,
    network: { cni: "calico", podCidr: "10.244.0.0/16" },
    api: { ports: [{ port: 8443, allowedCidrs: [] }] },
  },
  talos: { ...small, distribution: "talos", network: { existing: { networkId: uuidOf("theirs") } } },
  "a tier alone": { ...small, ...tier, nodeGroups: {} },
};

test.each(Object.entries(stacks))("the plugin and the API take the inputs of %s", async (_, settings) => {
  const own = (await mockStack(settings)).resources.filter(({ type }) => type.startsWith("stackit:"));
  expect(own.length).toBeGreaterThan(12);
  expect(
    own.flatMap(({ kind, name, inputs }) =>
      problemsOf(TYPES[kind].inputs, inputs).map((each) => `${kind} ${name} ${each}`),
    ),
  ).toEqual([]);
  expect(new Set(own.map(({ opts }) => opts.version))).toEqual(new Set(["0.0.7"]));
});

test("the check finds a misspelt input, and a value beyond the API's limits", () => {
  const found = problemsOf(TYPES.Loadbalancer.inputs, {
    options: { acl: [] },
    listeners: [{ tcp: { idleTimeout: "7200s" } }],
  });
  expect(found.join()).toMatch(/options: Unrecognized key: "acl".*listeners.0.tcp.idleTimeout/);
});

test("an ingress tier has its own balancer, and only that balancer may name a client's address", async () => {
  const stack = await mockStack({ ...small, ...tier });
  const { inputs, outputs } = stack.one("Loadbalancer", "cluster-ingress");
  expect(inputs.listeners.map(({ port, protocol }) => `${port} ${protocol}`)).toEqual([
    "80 PROTOCOL_TCP_PROXY",
    "443 PROTOCOL_TCP_PROXY",
  ]);
  const { securityGroupId } = stack.one("SecurityGroup", "cluster-ingress").outputs;
  const toWeb = stack
    .all("SecurityGroupRule")
    .filter(
      ({ inputs }) =>
        inputs.securityGroupId === securityGroupId &&
        inputs.portRange.min <= 443 &&
        inputs.portRange.max >= 80,
    );
  expect(toWeb.map(({ inputs }) => inputs.remoteSecurityGroupId)).toEqual(
    Array(2).fill(outputs.loadBalancerSecurityGroupId),
  );
});

test("kubeadm starts once the API's balancer may reach the control plane, and the hand-offs are there", async () => {
  const stack = await mockStack(stacks["kubeadm and an ingress tier"]);
  expect(stack.awaitedBy(stack.one("KubeadmInit"))).toEqual(
    expect.arrayContaining([
      "Loadbalancer cluster-api",
      "SecurityGroupRule cluster-control:tcp-6443-from-api-balancer",
    ]),
  );
  expect(Object.keys(await stack.result())).toEqual(
    expect.arrayContaining(["kubeconfig", "kubeone", "kubespray", "k0sctl", "bastionAddress"]),
  );
});

test.each([
  ["stackit", undefined, "stackit.projectId is missing"],
  ["image", "debian-12", "takes any one of several images"],
  ["distribution", "constellation", "need OpenStack's own API"],
  ["network.mtu", 1400, "has no MTU"],
  ["network.nameservers", ["1.1.1.1", "9.9.9.9", "8.8.8.8", "8.8.4.4"], "at most 3"],
  ["api.public", false, "may change at any time"],
  ["api.healthCheck", "readyz", "no check but tcp"],
  ["api.balancingMethod", "least-connections", "balancers lack it"],
  ["api.ports", [{ port: 8443, allowedCidrs: [OFFICE] }], "one allow-list"],
  ["api.ports", Array.from({ length: 20 }, (_, i) => 8000 + i), "at most 20"],
  ["dns", { zone: "k.test", ttl: 30 }, "no less than 60"],
  ["nodeGroups.pool_a.zones", [], "must name its zone"],
  ["nodeGroups.control.tags", ["blue"], "labels and no tags"],
  ["nodeGroups.control.metadata", { a: "b c" }, "this is a label"],
  ["nodeGroups.control.securityGroups", ["default"], "only by its id"],
])("%s: %j is refused by name", (path, value, words) => {
  expect(problems(small)).toEqual([]);
  expect(problems(changed(small, { [path]: value })).join("\n")).toContain(words);
});

test("a range has to hold the balancers' addresses too", () => {
  const crowded = changed(small, { "network.cidr": "10.20.0.0/28", "nodeGroups.pool_a.nodes": 10 });
  expect(problems(crowded).join()).toContain("the machines and the balancers need");
});

test("no group's name gives two resources one name", async () => {
  const { control, pool_a } = small.nodeGroups;
  const nodeGroups = { "control-plane": control, "ingress-rollout": pool_a };
  const { resources } = await mockStack({ ...small, ...tier, nodeGroups });
  const names = resources.map(({ kind, name }) => `${kind} ${name}`);
  expect(names).toEqual([...new Set(names)]);
});

test("a server waits for a guard that has measured its user data with the script for its mounts", async () => {
  const withData = (length) =>
    changed(small, {
      "nodeGroups.pool_a.dataDisks.data.mount": "/data",
      "nodeGroups.pool_a.userData": `#!/bin/sh\n# ${"x".repeat(length)}\n`,
    });
  const longest = Array.from({ length: 100 }, (_, i) => 49_000 - 200 * i).find(
    (length) => problems(withData(length)).length === 0,
  );
  const stack = await mockStack(withData(longest));
  const guard = stack.one("Guard", "cluster-pool-a-user-data");
  expect(guard.inputs.builds.obstacles).toEqual([expect.stringContaining("nodeGroups.pool-a is too large")]);
  expect(stack.awaitedBy(stack.one("Server", "cluster-pool-a-1"))).toContain(`Guard ${guard.name}`);
});

test("a pool gets its public addresses, its rules and its mount, and SSH its own list", async () => {
  const pool = {
    floatingIps: true,
    rules: [{ ports: 5432, from: "control" }],
    dataDisks: { data: { sizeGiB: 5, mount: "/data" } },
  };
  const nodeGroups = { ...small.nodeGroups, pool_a: { ...small.nodeGroups.pool_a, ...pool } };
  const stack = await mockStack({
    ...small,
    bastion: tier.bastion,
    sshAllowedCidrs: ["192.0.2.0/28"],
    nodeGroups,
  });
  const { cluster, volumeIds } = await stack.result();
  const rulesOn = (port) =>
    stack
      .all("SecurityGroupRule")
      .map(({ inputs }) => inputs)
      .filter(({ portRange }) => portRange?.min === port);
  const idOf = (group) => stack.one("SecurityGroup", `cluster-${group}`).outputs.securityGroupId;

  expect(rulesOn(5432)).toMatchObject([
    { securityGroupId: idOf("pool-a"), remoteSecurityGroupId: idOf("control") },
  ]);
  expect(rulesOn(22).flatMap(({ ipRange }) => ipRange ?? [])).toEqual(["192.0.2.0/28"]);
  const { name, publicAddress } = cluster.nodes.at(-1);
  expect(JSON.stringify(stack.one("Loadbalancer").inputs)).toContain(`${publicAddress}/32`);
  expect(stack.one("Devices").inputs.devices.mounts).toMatchObject([
    { serial: volumeIds[name].data, path: "/data" },
  ]);
});
