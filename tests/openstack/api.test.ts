import { once } from "node:events";
import { createServer } from "node:http";
import { mockStack, OFFICE, SMALL_STACK } from "../support/mock-cloud";

const { control, workers } = SMALL_STACK.nodeGroups;
const [NODES, BALANCERS, ROUTER] = ["10.20.0.0/16", "10.21.0.0/26", "203.0.113.2/32"];
const ports = (stack) => stack.all("Listener").map(({ inputs }) => inputs.protocolPort);
const members = (stack, port) => stack.one("Members", `api-${port}`).inputs.members.map(({ name }) => name);
const clients = (stack, port) => stack.one("Listener", `api-${port}`).inputs.allowedCidrs;

describe("the API's balancer", () => {
  let stack;
  beforeAll(async () => (stack = await mockStack()));

  test("keeps an idle stream for an hour or more", () => {
    const { timeoutClientData, timeoutMemberData } = stack.one("Listener").inputs;
    expect(Math.min(timeoutClientData, timeoutMemberData)).toBeGreaterThanOrEqual(3_600_000);
  });

  test("asks /readyz, and drops a dead server within 24 s", () => {
    const { delay, timeout, maxRetriesDown, ...monitor } = stack.one("Monitor").inputs;
    expect(monitor).toMatchObject({ type: "HTTPS", urlPath: "/readyz", expectedCodes: "200" });
    expect(maxRetriesDown * (delay + timeout)).toBeLessThanOrEqual(24);
    expect(stack.one("Listener").inputs.timeoutMemberConnect).toBeLessThanOrEqual(timeout * 1000);
  });

  test("admits the allow-list, the nodes and their router on the listener, not by a security group", () => {
    expect(clients(stack, 6443)).toEqual([NODES, OFFICE, ROUTER]);
    expect(stack.one("LoadBalancer").inputs.securityGroupIds).toBeUndefined();
  });

  test("reaches its members from its own subnet, which they admit as a whole", () => {
    expect(stack.admitted("control")).toEqual([`tcp 6443 from ${BALANCERS}`]);
    expect(stack.admitted("workers")).toEqual([]);
    expect(stack.one("Members").inputs.members.map(({ subnetId }) => subnetId)).toEqual(
      Array(3).fill(undefined),
    );
  });

  test("gives the nodes the private address, and the certificate every way in once", async () => {
    const { cluster } = await (
      await mockStack({ dns: { zone: "k.test", nameServers: ["ns.test"] } })
    ).result();
    expect(cluster.certSans).toEqual(["api.k.test", "api-int.k.test", "203.0.113.3", "10.21.0.3"]);
    expect((await stack.result()).cluster).toMatchObject({
      apiEndpoint: "https://203.0.113.3:6443",
      internalApiEndpoint: "https://10.21.0.3:6443",
    });
  });

  test("an empty allow-list admits the cluster alone", async () => {
    expect(clients(await mockStack({ allowedCidrs: [] }), 6443)).toEqual([NODES, ROUTER]);
  });

  test("can be private, with a flavor and a zone", async () => {
    const own = await mockStack({ api: { public: false, flavorId: "big", zone: "az2" } });
    expect(own.all("FloatingIp")).toEqual([]);
    expect(own.one("LoadBalancer").inputs).toMatchObject({ flavorId: "big", availabilityZone: "az2" });
    expect((await own.result()).cluster.apiEndpoint).toBe("https://10.21.0.3:6443");
  });

  test("aims extra ports at any group, each with its own audience", async () => {
    const extra = { port: 5432, targetPort: 30432, group: "workers", allowedCidrs: ["192.0.2.7"] };
    const own = await mockStack({ api: { ports: [extra, 9345] } });
    expect(members(own, 5432)).toEqual(["test-workers-1", "test-workers-2"]);
    expect(clients(own, 5432)).toEqual([NODES, "192.0.2.7/32", ROUTER]);
    expect(own.admitted("workers")).toEqual([`tcp 30432 from ${BALANCERS}`]);
    expect(members(own, 9345)).toEqual(members(own, 6443));
  });

  test("on OVN, moves the allow-list to the members and asks for nothing that OVN lacks", async () => {
    const ovn = await mockStack({ openstack: { loadBalancerProvider: "ovn" } });
    expect(ovn.one("Listener").inputs).not.toHaveProperty("allowedCidrs");
    expect(ovn.one("Pool").inputs.lbMethod).toBe("SOURCE_IP_PORT");
    expect(ovn.one("Monitor").inputs.type).toBe("TCP");
    expect(ovn.one("Members").inputs.members[0].subnetId).toBe("network-nodes-id");
    const ownAddresses = ["10.21.0.3/32", "203.0.113.3/32"];
    expect(ovn.admitted("control")).toEqual(
      [NODES, OFFICE, ROUTER, ...ownAddresses].map((from) => `tcp 6443 from ${from}`).sort(),
    );
  });
});

describe("a public address on OVN", () => {
  const ovn = { openstack: { loadBalancerProvider: "ovn" } };

  /** What the guard is told on a cloud whose Octavia answers so. */
  async function obstaclesWith(status, body) {
    const octavia = createServer(({ url }, response) =>
      response.writeHead(url === "/lb/" ? status : 404).end(body),
    );
    await once(octavia.listen(0, "127.0.0.1"), "listening");
    const endpoints = [{ interface: "public", url: `http://127.0.0.1:${octavia.address().port}/lb/v2.0` }];
    const scope = () => ({ serviceCatalogs: [{ type: "load-balancer", endpoints }] });
    const calls = { "openstack:identity/getAuthScope:getAuthScope": scope };
    const stack = await mockStack(ovn, { calls }).finally(() => octavia.close());
    return stack.one("Guard", "api-6443-public-guard").inputs.builds.obstacles;
  }
  const versions = (...ids) => JSON.stringify({ versions: ids.map((id) => ({ id })) });

  test("is allowed from OpenStack 2023.2 on", async () => {
    expect(await obstaclesWith(200, versions("v2.0", "v2.27", "v2.9"))).toEqual([]);
  });

  test.each([
    [200, versions("v2.26", "v2.9"), /older than OpenStack 2023.2.*allowUncheckedFloatingIp/],
    [503, "", /did not tell its version \(http.* answers 503\).*allowUncheckedFloatingIp/],
  ])("is refused if Octavia answers %d %s", async (status, body, message) => {
    expect(await obstaclesWith(status, body)).toEqual([expect.stringMatching(message)]);
  });
});

test("on OVN, a pool that a deleted monitor has left pending is released", async () => {
  const requests = [];
  const octavia = createServer(({ method, url, headers }, response) => {
    const provisioning_status = requests.length > 0 ? "ACTIVE" : "PENDING_UPDATE";
    if (method === "PUT") requests.push(`${url} ${headers["x-auth-token"]}`);
    response.end(JSON.stringify({ pool: { provisioning_status } }));
  });
  await once(octavia.listen(0, "127.0.0.1"), "listening");
  const endpoints = [{ interface: "public", url: `http://127.0.0.1:${octavia.address().port}/lb` }];
  const calls = {
    "openstack:identity/getAuthScope:getAuthScope": () => ({
      tokenId: "token",
      serviceCatalogs: [{ type: "load-balancer", endpoints }],
    }),
    "openstack:loadbalancer/getLoadbalancerV2:getLoadbalancerV2": () => ({
      listeners: [],
      pools: [{ id: "ACTIVE" }, { id: "PENDING_UPDATE" }],
    }),
    "openstack:loadbalancer/getPoolV2:getPoolV2": ({ poolId }) => ({ provisioningStatus: poolId }),
  };
  const settings = { openstack: { loadBalancerProvider: "ovn" }, api: { public: false } };
  await mockStack(settings, { calls }).finally(() => octavia.close());
  expect(requests).toEqual(["/lb/v2.0/lbaas/pools/PENDING_UPDATE token"]);
});

const constellation = { username: "nodes", password: "hunter2" };

test.each([
  ["kubeadm", [6443], [], "HTTPS"],
  ["kubeone", [6443], [], "HTTPS"],
  ["kubespray", [6443], [], "HTTPS"],
  ["k0s", [6443], [8132, 9443], "TCP"],
  ["k3s", [6443], [], "TCP"],
  ["rke2", [6443], [9345], "TCP"],
  ["talos", [6443, 50000], [], "TCP"],
  ["openshift", [80, 443, 6443], [22623], "HTTPS"],
  ["constellation", [6443, 9000, 9999, 30081, 30090], [], "TCP"],
])("%s serves %j outside and %j inside, checked by %s", async (distribution, outside, inside, check) => {
  const stack = await mockStack({ distribution, ...(distribution === "constellation" && { constellation }) });
  const isInside = (port) => `${clients(stack, port)}` === NODES;
  expect(ports(stack).filter((port) => !isInside(port))).toEqual(outside);
  expect(ports(stack).filter(isInside)).toEqual(inside);
  expect(stack.one("Monitor", "api-6443").inputs.type).toBe(check);
});

describe("OpenShift's ingress ports", () => {
  const infra = { role: "infra", nodes: 1, flavor: "large" };

  test.each([
    [{ control, workers, infra }, "infra"],
    [{ control, workers, infra: { ...infra, nodes: 0 } }, "workers"],
    [{ control }, "control"],
  ])("go to the nodes that run the router (%#)", async (nodeGroups, group) => {
    const stack = await mockStack({ distribution: "openshift", nodeGroups });
    expect(new Set(members(stack, 443).map((name) => name.split("-")[1]))).toEqual(new Set([group]));
    expect(clients(stack, 80)).toEqual(["0.0.0.0/0"]);
  });

  test("can be narrowed, and alone speak PROXY", async () => {
    const api = { ingressAllowedCidrs: ["192.0.2.0/24"], proxyProtocol: true };
    const stack = await mockStack({ distribution: "openshift", api });
    expect(clients(stack, 443)).toEqual([NODES, "192.0.2.0/24", ROUTER]);
    expect(stack.all("Pool").map(({ inputs }) => inputs.protocol)).toEqual(["PROXY", "PROXY", "TCP", "TCP"]);
  });
});

test("a port whose group is empty has no pool", async () => {
  const nodeGroups = { control, workers: { ...workers, nodes: 0 } };
  const stack = await mockStack({ nodeGroups, api: { ports: [{ port: 80, group: "workers" }] } });
  expect(stack.all("Pool").map(({ name }) => name)).toEqual(["api-6443"]);
});

test("Constellation's debug port is there only on request", async () => {
  const settings = { distribution: "constellation", constellation: { ...constellation, debug: true } };
  expect(ports(await mockStack(settings))).toContain(4000);
});
