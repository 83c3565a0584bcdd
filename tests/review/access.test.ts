import { planLibvirt } from "../../components/libvirt/plan/cluster";
import { summarizeLibvirt } from "../../components/libvirt/plan/summary-inputs";
import { settings } from "../../components/settings/settings";
import {
  component,
  create,
  dynamic,
  itemsOf,
  openstack,
  record,
  remove,
  reviewOf,
  same,
  state,
  UNKNOWN,
  update,
} from "../support/digest";

const group = state(openstack("networking", "SecGroup"), "bastion", { name: "prod-bastion" });
const balancer = state(openstack("loadbalancer", "LoadBalancer"), "api", { name: "prod-api" });

function rule(remoteIpPrefix, [portRangeMin, portRangeMax = portRangeMin] = [22], more = {}) {
  const inputs = { direction: "ingress", protocol: "tcp", securityGroupId: group.id, remoteIpPrefix };
  const all = { ...inputs, portRangeMin, portRangeMax, ...more };
  return state(openstack("networking", "SecGroupRule"), JSON.stringify(all), all);
}

const listener = (allowedCidrs, parent) =>
  state(
    openstack("loadbalancer", "Listener"),
    "api-6443",
    { loadbalancerId: balancer.id, protocolPort: 6443, allowedCidrs },
    parent,
  );

function access(...steps) {
  const { text } = reviewOf([same(group), same(balancer), steps]);
  return { opened: itemsOf(text, "Who can newly"), closed: itemsOf(text, "Who no longer"), text };
}

test("a narrower range or port opens nothing, and a wider one closes nothing", () => {
  const [wide, narrow] = [rule("10.0.0.0/8", [1, 1024]), rule("10.1.0.0/16")];
  expect(access(remove(wide), create(narrow))).toMatchObject({
    opened: ["Nobody."],
    closed: [
      "`10.0.0.0/8` can no longer reach `prod-bastion` on TCP 1–21 and TCP 23–1024.",
      "`10.0.0.0/8`, except `10.1.0.0/16`, can no longer reach `prod-bastion` on TCP 22 (SSH).",
    ],
  });
  expect(access(remove(narrow), create(wide))).toMatchObject({
    opened: ["`10.0.0.0/8` can reach `prod-bastion` on TCP 1–1024."],
    closed: [],
  });
});

test("a rule without a range admits everyone, which comes first and is in the headline", () => {
  const { opened, text } = access(
    same(rule("0.0.0.0/0")),
    create(rule("192.0.2.0/24", [80])),
    create(rule(undefined, [22], { ethertype: "IPv6" })),
    create(rule(undefined, [53], { direction: "egress" })),
  );
  expect(opened).toEqual([
    "**Everyone** (`::/0`) can reach `prod-bastion` on TCP 22 (SSH).",
    "`192.0.2.0/24` can reach `prod-bastion` on TCP 80.",
    "The members of `prod-bastion` may connect to `0.0.0.0/0`.",
  ]);
  expect(text).toMatch(/^## 🟢 Safe, and opens ports to everyone/);
});

test("ports with the same sender and target share a line", () => {
  expect(
    access(create(rule("192.0.2.0/24")), create(rule("192.0.2.0/24", [53], { protocol: "udp" }))).opened,
  ).toEqual(["`192.0.2.0/24` can reach `prod-bastion` on TCP 22 (SSH) and UDP 53."]);
});

test("a listener that loses its allow-list admits everyone", () => {
  expect(access(update(listener(["192.0.2.0/24"]), { allowedCidrs: [] })).opened).toEqual([
    "**Everyone** (`0.0.0.0/0`) can reach the balancer `prod-api` on TCP 6443 (Kubernetes API).",
  ]);
});

test.each([UNKNOWN, "[secret]"])("a range that is %s is reported, and closes nothing", (hidden) => {
  const expected = {
    opened: [expect.stringMatching(/^An address that is secret or not known yet can/)],
    closed: [],
  };
  expect(access(update(listener(["192.0.2.0/24"]), { allowedCidrs: hidden }))).toMatchObject(expected);
  expect(access(update(listener(hidden), { allowedCidrs: hidden }))).toMatchObject(expected);
  expect(access(same(listener(hidden)), create(rule("192.0.2.0/24"))).opened).toHaveLength(1);
});

test("on OVN a listener admits whom the members do", () => {
  const api = component("KubeApiLoadBalancer", "api", {
    ports: [{ port: 6443, groups: [], allowedCidrs: ["192.0.2.0/24"] }],
  });
  const ovn = { ...balancer, inputs: { ...balancer.inputs, loadbalancerProvider: "ovn" } };
  expect(access(same(api), same(ovn), create(listener(undefined, api))).opened).toEqual([
    "`192.0.2.0/24` can reach the balancer `prod-api` on TCP 6443 (Kubernetes API).",
  ]);
});

test("joining a security group opens a machine, though no rule changes", () => {
  const port = state(openstack("networking", "Port"), "db-1", {
    name: "prod-db-1",
    securityGroupIds: [group.id],
  });
  expect(access(update(port, { securityGroupIds: [group.id, "4f2a"] })).opened).toEqual([
    "Whoever the security group `4f2a` admits can reach `prod-db-1`.",
  ]);
});

test("a route that loses its allow-list is newly open", () => {
  const routes = (more) => ({
    routes: { "shop.example.org/admin": { group: "workers", port: 80, ...more } },
  });
  const tier = component("HaproxyL7Tier", "ingress", routes({ allowedCidrs: ["192.0.2.0/24"] }));
  const { opened, text } = access(update(tier, routes({})));
  expect(opened).toEqual(["Whoever reaches the ingress can reach the route `shop.example.org/admin`."]);
  expect(itemsOf(text, "Routes")).toEqual([
    "Changed: `shop.example.org/admin`, whose `allowedCidrs` is removed, and was `192.0.2.0/24`.",
  ]);
});

test("a range that is only cut in two changes nothing", () => {
  const halves = ["10.0.0.0/9", "10.128.0.0/9"].map((cidr) => create(rule(cidr)));
  expect(access(remove(rule("10.0.0.0/8")), halves)).toMatchObject({ opened: ["Nobody."], closed: [] });
});

test.each([
  [["0.0.0.0/1", "128.0.0.0/1"], true],
  [["11.0.0.0/8", "12.0.0.0/8"], true],
  [["10.0.0.0/8", "172.16.0.0/12", "11.0.0.0/8"], false],
])("%j add up to everyone, though the first was there: %s", ([first, ...others], isEveryone) => {
  const { text, opened } = access(
    same(rule(first)),
    others.map((cidr) => create(rule(cidr))),
  );
  expect([text.includes("opens ports to everyone"), opened[0].startsWith("**Everyone in**")]).toEqual([
    isEveryone,
    isEveryone,
  ]);
});

test("a range and a rule are given their descriptions, and the pods' range counts as inside", () => {
  const network = {
    podCidr: "10.244.0.0/16",
    rules: [{ ports: 9100, from: "192.0.2.0/24", description: "metrics" }],
  };
  const described = record({
    backend: "openstack",
    clusterName: "prod",
    network,
    rangeDescriptions: { "192.0.2.0/24": "the office" },
  });
  const { opened, text } = access(
    same(described),
    create(rule("192.0.2.0/24", [9100])),
    create(rule("10.244.0.0/16")),
  );
  expect(opened).toEqual(["`192.0.2.0/24` (`the office`) can reach `prod-bastion` on TCP 9100 (`metrics`)."]);
  expect(text).toMatch(/Inside the cluster.*The pods' range `10.244.0.0\/16` can reach/s);
});

test("an address pair is admitted wherever its port's group is", () => {
  const port = state(openstack("networking", "Port"), "db-1", { securityGroupIds: [group.id] });
  const ofMembers = rule(undefined, [10250], { remoteGroupId: group.id });
  expect(
    access(same(ofMembers), update(port, { allowedAddressPairs: [{ ipAddress: "192.0.2.0/24" }] })).opened,
  ).toEqual(["`192.0.2.0/24`, which is an address pair, can reach `prod-bastion` on TCP 10250 (kubelet)."]);
});

test("a listener that is aimed at etcd opens etcd, though its clients stay", () => {
  const ports = (targetPort) => ({
    ports: [{ port: 8443, targetPort, groups: ["control"], allowedCidrs: [] }],
  });
  const api = component("KubeApiLoadBalancer", "api", ports(8443));
  const { inputs, ...rest } = listener(["192.0.2.0/24"], api);
  expect(
    access(update(api, ports(2379)), same({ ...rest, inputs: { ...inputs, protocolPort: 8443 } })).opened,
  ).toEqual([
    "`192.0.2.0/24` can reach the group `control` through port 8443 of the balancer `prod-api` on TCP 2379 (etcd).",
  ]);
});

test("a public address opens what the balancer has admitted all along", () => {
  const link = {
    ...state(openstack("networking", "FloatingIpAssociate"), "api", { portId: "a" }),
    propertyDependencies: { portId: [balancer.urn] },
  };
  expect(access(same(listener([])), create(link)).text).toMatch(/^## 🟢 Safe, and opens ports to everyone/);
});

describe("a route that is removed", () => {
  const ports = [{ port: 80, groups: [], allowedCidrs: ["0.0.0.0/0"] }];
  const [open, admin] = [
    { group: "workers", port: 80 },
    { group: "workers", port: 81, allowedCidrs: ["192.0.2.0/24"] },
  ];
  const removing = (route, routes) =>
    access(
      update(
        component("HaproxyL7Tier", "ingress", { ports, routes: { ...routes, "shop.test/admin": route } }),
        { routes },
      ),
    );

  test.each(["shop.test/", "*.test/", "*/"])("is opened to everyone by %s", (name) => {
    const { opened, closed, text } = removing(admin, { [name]: open });
    expect(opened).toEqual([
      `**Everyone** (\`0.0.0.0/0\`) can reach \`shop.test/admin\` through the route \`${name}\`.`,
    ]);
    expect([closed, text.split(":")[0]]).toEqual([[], "## 🟢 Safe, and opens a route to everyone"]);
  });

  test("also if its allow-list was a secret", () => {
    expect(removing({ ...open, hasUnknownAllowList: true }, { "*/": open }).opened[0]).toContain(
      "**Everyone**",
    );
  });

  test("closes if no other takes its requests", () => {
    expect(removing(admin, { "other.test/": open }).closed).toEqual([
      "`192.0.2.0/24` can no longer reach the route `shop.test/admin`.",
    ]);
  });
});

describe("on libvirt the network filter decides", () => {
  const office = ["192.0.2.0/24"];
  const route = { host: "shop.test", group: "workers", port: 30080 };

  function routed(given = {}) {
    const all = settings.parse({
      ...{ backend: "libvirt", clusterName: "prod", libvirt: { mode: "route" }, ...given },
      network: { cni: "calico-vxlan", ...given.network },
      nodeGroups: { control: { role: "control-plane", nodes: 1 }, workers: { role: "worker", nodes: 1 } },
    });
    const plan = planLibvirt(all);
    return { summary: summarizeLibvirt(all, plan), filter: { plan: plan.network.filter } };
  }

  function change(before, after) {
    const cluster = component("LibvirtCluster", "cluster", before.summary);
    const filter = state(dynamic("LibvirtFilter"), "cluster", before.filter, cluster);
    return access(update(cluster, after.summary), update(filter, { admissions: undefined, ...after.filter }));
  }

  test("allowedCidrs reach SSH and the balancer", () => {
    expect(change(routed(), routed({ allowedCidrs: office }))).toMatchObject({
      opened: [
        "`192.0.2.0/24` can reach the machines of `prod` on TCP 22 (SSH).",
        "`192.0.2.0/24` can reach the balancer `10.20.0.2` on TCP 6443 (Kubernetes API).",
      ],
      closed: [],
    });
  });

  test("a route opens its port to the balancers alone, and its removal closes that", () => {
    const [without, withRoute] = [[], [route]].map((routes) => routed({ ingress: { routes } }));
    const added = change(without, withRoute);
    expect(added.opened[0]).toBe("**Everyone** (`0.0.0.0/0`) can reach the route `shop.test/`.");
    expect(added.text).toContain("The balancers of `prod` can reach the group `workers` on TCP 30080.");
    expect(change(withRoute, without)).toMatchObject({
      opened: ["Nobody."],
      closed: expect.arrayContaining([
        "The balancers of `prod` can no longer reach the group `workers` on TCP 30080.",
      ]),
    });
  });

  test("nodePorts are told, unless a rule admits the same already", () => {
    expect(change(routed(), routed({ network: { nodePorts: office } })).opened).toEqual([
      "`192.0.2.0/24` can reach the nodes of `prod` on TCP 30000–32767 and UDP 30000–32767.",
    ]);
    const rules = [{ protocol: "any", from: office }];
    const both = routed({ network: { rules, nodePorts: office } });
    expect(change(both, routed({ network: { rules } })).closed).toEqual([]);
  });

  test("the filter of 0.1.0 is told to close, and to open nothing", () => {
    const after = routed({ allowedCidrs: office, ingress: {} });
    const ports = [22, 6443].map((port) => ({ port, allowed: office }));
    const before = { ...after, filter: { admissions: { cluster: ["10.20.0.0/16"], ports } } };
    const { opened, closed } = change(before, after);
    expect(opened).toEqual(["Nobody."]);
    expect(closed.slice(0, 2)).toEqual([
      "**Everyone** (`0.0.0.0/0`) can no longer reach the unguarded ports of the machines of `prod`.",
      "`192.0.2.0/24` can no longer reach the nodes of `prod` on TCP 6443 (Kubernetes API).",
    ]);
  });
});
