import { Cloud } from "../../components/openstack/cloud/cloud";
import { inMockCloud, mockStack, OFFICE } from "../support/mock-cloud";

const PODS = "10.244.0.0/16";
const names = (stack, kind) => stack.all(kind).map(({ name }) => name);
const nodePorts = (stack) => stack.all("Port").filter(({ name }) => /^(control|workers)-/.test(name));

describe("the default network", () => {
  let stack;
  beforeAll(async () => (stack = await mockStack({ bastion: { flavor: "small" } })));

  test("has a subnet for the nodes, whose lowest quarter DHCP leaves alone, and one for the balancers", () => {
    expect(stack.one("Subnet", "network-nodes").inputs).toMatchObject({
      cidr: "10.20.0.0/16",
      allocationPools: [{ start: "10.20.64.0", end: "10.20.255.254" }],
      dnsNameservers: ["1.1.1.1", "9.9.9.9"],
    });
    expect(stack.one("Subnet", "network-balancers").inputs.cidr).toBe("10.21.0.0/26");
  });

  test("makes one subnet after the other, as OVN can lose one of two that come at once", () => {
    expect(stack.awaitedBy(stack.one("Subnet", "network-nodes"))).toContain("Subnet network-balancers");
  });

  test("deletes every group's default rules, and lets each port out by exactly one group", () => {
    expect(new Set(stack.all("SecGroup").map(({ inputs }) => inputs.deleteDefaultRules))).toEqual(
      new Set([true]),
    );
    const egress = stack.all("SecGroupRule").filter(({ inputs }) => inputs.direction === "egress");
    for (const { inputs } of stack.all("Port")) {
      const own = egress.filter((rule) => inputs.securityGroupIds.includes(rule.inputs.securityGroupId));
      expect(new Set(own.map((rule) => rule.inputs.securityGroupId)).size).toBe(1);
      expect(new Set(own.map((rule) => rule.inputs.ethertype))).toEqual(new Set(["IPv4", "IPv6"]));
    }
  });

  test("says once how to get the provider that is tested, as the lock file holds an older one", () => {
    const advice = stack.warnings.filter((text) =>
      text.includes("npm install --save-dev @pulumi/openstack@5.4"),
    );
    expect(advice).toHaveLength(1);
  });

  test("admits nobody from outside but the allow-list, to the bastion's SSH", () => {
    expect(Object.fromEntries(names(stack, "SecGroup").map((name) => [name, stack.admitted(name)]))).toEqual({
      "network.nodes": ["any from network.nodes"],
      "network.control-plane": [],
      bastion: [`tcp 22 from ${OFFICE}`],
      control: ["tcp 22 from bastion", "tcp 6443 from 10.21.0.0/26"],
      workers: ["tcp 22 from bastion"],
    });
  });

  test("has every server, listener and floating IP's association wait for the router", () => {
    const needRouter = ["Instance", "Listener", "FloatingIpAssociate"].flatMap(stack.all);
    expect(needRouter).toHaveLength(9);
    for (const resource of needRouter) {
      expect(stack.awaitedBy(resource)).toContain("RouterInterface network-nodes");
    }
    const association = stack.one("FloatingIpAssociate", "api");
    expect(stack.awaitedBy(association)).toContain("RouterInterface network-balancers");
    expect(stack.awaitedBy(stack.one("LoadBalancer"))).not.toContain("Router network");
  });

  test("changes a balancer one step at a time, and without waiting for servers", () => {
    const members = stack.awaitedBy(stack.one("Members"));
    expect(members).toEqual(
      expect.arrayContaining(["Monitor api-6443", "Pool api-6443", "Listener api-6443"]),
    );
    expect(members.filter((each) => each.startsWith("Instance"))).toEqual([]);
  });

  test("leaves address pairs to whoever adds them", () => {
    for (const { opts } of nodePorts(stack)) expect(opts.ignoreChanges).toEqual(["allowedAddressPairs"]);
  });
});

test("declared address pairs are kept on every node, and never on the bastion", async () => {
  const network = { podCidr: PODS, addressPairs: ["10.20.1.0/28"] };
  const stack = await mockStack({ network, bastion: { flavor: "small" } });
  for (const { inputs, opts } of nodePorts(stack)) {
    expect(inputs.allowedAddressPairs).toEqual([{ ipAddress: PODS }, { ipAddress: "10.20.1.0/28" }]);
    expect(opts.ignoreChanges).toEqual([]);
  }
  expect(stack.one("Port", "bastion").inputs.allowedAddressPairs).toBeUndefined();
});

test.each([
  ["calico-ipip", 1430, ["4", "tcp 179"]],
  ["calico-vxlan", 1400, ["udp 4789"]],
  ["cilium", 1400, ["udp 8472", "tcp 4240", "icmp"]],
  ["flannel", 1400, ["udp 8472"]],
  ["flannel-host-gw", 1450, []],
])("the %s preset leaves pods %d of 1450 bytes, and admits %j", async (cni, podMtu, traffic) => {
  const stack = await mockStack({ network: { cni, podCidr: PODS } });
  const betweenNodes = [...traffic, "tcp 10250"].map((each) => `${each} from network.nodes`);
  expect(stack.admitted("network.nodes")).toEqual(expect.arrayContaining(betweenNodes));
  expect(stack.admitted("network.nodes")).not.toContain("any from network.nodes");
  expect((await stack.result()).cluster).toMatchObject({ networkMtu: 1450, podMtu });
});

describe("the pods' range", () => {
  const everyRule = (stack) => names(stack, "SecGroup").flatMap((name) => stack.admitted(name));
  const ofEtcd = (stack) => everyRule(stack).filter((rule) => rule.startsWith("tcp 2379"));

  test("is neither admitted nor paired under a tunnel, and an earlier pair is removed", async () => {
    const stack = await mockStack({
      network: { cni: "cilium", podCidr: PODS },
      bastion: { flavor: "small" },
      ingress: { flavor: "small" },
    });
    expect(stack.one("Listener", "api-6443").inputs.allowedCidrs).not.toContain(PODS);
    expect(everyRule(stack).join()).not.toContain(PODS);
    expect(ofEtcd(stack)).toEqual(["tcp 2379-2380 from network.control-plane"]);
    for (const { inputs, opts } of nodePorts(stack)) {
      expect([inputs.allowedAddressPairs, opts.ignoreChanges]).toEqual([[], []]);
    }
  });

  test.each([
    { cni: "cilium-native", podCidr: PODS },
    { cni: "cilium", addressPairs: ["10.20.1.0/28"] },
  ])(
    "or any other pair makes etcd admit each control plane by its address, before its server is made: %j",
    async (network) => {
      const stack = await mockStack({ network });
      const controlPlanes = (await stack.result()).cluster.nodes.filter(({ group }) => group === "control");
      expect(ofEtcd(stack)).toEqual(
        controlPlanes.map(({ address }) => `tcp 2379-2380 from ${address}/32`).sort(),
      );
      expect(stack.awaitedBy(stack.one("Instance", "control-1"))).toContain(
        "SecGroupRule network.control-plane:tcp-2379-2380-from-control-1",
      );
    },
  );
});

test.each([
  [
    "a region",
    "Error creating OpenStack networking client: No suitable endpoint could be found in the service catalog.",
  ],
  ["an auth URL", "Resource not found: [POST https://cloud.test/wrong/v3/auth/tokens], error message: 404"],
])("a look-up that fails on %s does not pass for a missing flavor", async (_, details) => {
  const calls = {
    "openstack:compute/getFlavor:getFlavor": () => {
      throw Object.assign(new Error(), { details });
    },
  };
  let failure;
  await inMockCloud(async () => (failure = await new Cloud(undefined).flavor("small").catch(String)), {
    calls,
  });
  expect(failure).toContain(`${details}\nCheck the auth URL and the region`);
});

test("NodePorts, ping and the user's own rules are open to the ranges chosen", async () => {
  const rules = [{ ports: "9100-9101", from: "192.0.2.9" }, { protocol: "vrrp" }];
  const stack = await mockStack({ network: { nodePorts: [OFFICE], icmp: ["192.0.2.0/24"], rules } });
  expect(stack.admitted("network.nodes")).toEqual([
    "112 from network.nodes",
    "any from network.nodes",
    "icmp from 192.0.2.0/24",
    `tcp 30000-32767 from ${OFFICE}`,
    "tcp 9100-9101 from 192.0.2.9/32",
    `udp 30000-32767 from ${OFFICE}`,
  ]);
});

test("rules that Neutron takes for the same are made once", async () => {
  const rules = [
    { protocol: "TCP", from: [OFFICE, OFFICE] },
    { protocol: 6, ports: "1-65535", from: OFFICE },
    { protocol: "all" },
  ];
  const stack = await mockStack({ network: { rules } });
  expect(stack.admitted("network.nodes")).toEqual(["any from network.nodes", `tcp from ${OFFICE}`]);
  for (const { opts } of stack.all("SecGroupRule")) expect(opts.deleteBeforeReplace).toBe(true);
});

describe("what exists already", () => {
  const groundwork = (stack) =>
    ["Network", "Subnet", "Router", "RouterInterface"].map((kind) => stack.all(kind).length);

  test("a subnet is used as it is, and admitted as the balancer's", async () => {
    const stack = await mockStack({ network: { existing: { subnetId: "their-nodes" } } });
    expect(groundwork(stack)).toEqual([0, 0, 0, 0]);
    expect(stack.one("LoadBalancer").inputs.vipSubnetId).toBe("their-nodes");
    expect(stack.admitted("control")).toEqual(["tcp 6443 from 10.50.0.0/24"]);
  });

  test("a balancers' subnet narrows that, and the router's address joins the allow-list", async () => {
    const existing = { subnetId: "their-nodes", loadBalancerSubnetId: "theirs", routerId: "their-router" };
    const stack = await mockStack({ network: { existing } });
    expect(stack.admitted("control")).toEqual(["tcp 6443 from 10.51.0.0/27"]);
    expect(stack.one("Listener").inputs.allowedCidrs).toEqual(["10.50.0.0/24", OFFICE, "203.0.113.77/32"]);
  });

  test("a network and a router get new subnets, and the router's routes are never cleared", async () => {
    const stack = await mockStack({
      network: { existing: { networkId: "theirs", routerId: "their-router" } },
    });
    expect(groundwork(stack)).toEqual([0, 2, 0, 2]);
    expect(stack.all("RouterInterface").map(({ inputs }) => inputs.forceDestroy)).toEqual([false, false]);
  });
});

test("Designate gets the API's two names, the ingress, its wildcard and the nodes", async () => {
  const nodeGroups = { control: { role: "control-plane", nodes: 1, flavor: "a", firstAddress: "10.20.0.5" } };
  const dns = { zone: "Example.ORG.", domain: "k.example.org", nameServers: ["ns.test"] };
  const stack = await mockStack({ distribution: "openshift", nodeGroups, dns });
  expect(stack.one("Zone").inputs.name).toBe("example.org.");
  expect(
    stack
      .all("RecordSet")
      .map(({ inputs }) => `${inputs.name} ${inputs.type} ${inputs.records}`)
      .sort(),
  ).toEqual([
    "*.apps.k.example.org. CNAME ingress.k.example.org.",
    "api-int.k.example.org. A 10.21.0.3",
    "api.k.example.org. A 203.0.113.3",
    "ingress.k.example.org. A 203.0.113.3",
    "test-control-1.k.example.org. A 10.20.0.5",
  ]);
});
