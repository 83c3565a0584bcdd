import * as pulumi from "@pulumi/pulumi";
import { ClusterNetwork, HaproxyL7Tier } from "kube-foundation";
import { inMockCloud, mockStack, OFFICE } from "../support/mock-cloud";
import { keyPair } from "../support/key-pair";

const [NODES, BALANCERS] = ["10.20.0.0/16", "10.21.0.0/26"];
const routes = [
  { host: "shop.test", group: "workers", port: 30080 },
  { host: "shop.test", path: "/api", group: "workers", port: 30081 },
];
const shop = keyPair(["shop.test"]);
const tier = (ingress = {}, settings = {}, options = {}) =>
  mockStack(
    { bastion: { flavor: "small" }, ingress: { flavor: "small", routes, ...ingress }, ...settings },
    options,
  );
const urnsOf = ({ resources }) =>
  resources
    .map(({ urn }) => urn.split("::").slice(2).join(" "))
    .filter((urn) => /HaproxyL7Tier|ingress/.test(urn))
    .sort();
const haproxyCfg = (push) => push.inputs.files["haproxy/haproxy.cfg"];

describe("on OpenStack", () => {
  let stack;
  beforeAll(async () => {
    const placed = { firstAddress: "10.20.1.1", zones: ["az1", "az2"], keepBootVolume: true };
    stack = await tier({ ...placed, certificates: { shop } });
  });

  test("the names and types of its resources are public, and all in a first preview", async () => {
    const [ingress, settings] = [{ loadBalancer: "own", routes: [{ ...routes[0], tls: "generate" }] }, {}];
    const previewed = urnsOf(await tier(ingress, settings, { preview: true }));
    expect(previewed).toMatchSnapshot();
    expect(urnsOf(await tier({}, {}, { preview: true }))).toEqual(urnsOf(stack));
  });

  test("the machines stand apart, at their addresses, on volumes that stay", () => {
    expect(stack.one("ServerGroup", "ingress-hard").inputs.policies).toEqual(["anti-affinity"]);
    expect(stack.one("Port", "ingress-2").inputs.fixedIps[0].ipAddress).toBe("10.20.1.2");
    expect(stack.one("Instance", "ingress-2").inputs).toMatchObject({
      availabilityZone: "az2",
      schedulerHints: [{ group: "ingress-hard-id" }],
      blockDevices: [{ volumeSize: 10, deleteOnTermination: false }],
    });
  });

  test("they admit the balancer's subnet and one another, and the nodes admit them", () => {
    expect(stack.one("SecGroup", "ingress").inputs.deleteDefaultRules).toBe(true);
    expect(stack.admitted("ingress")).toEqual([
      "tcp 10000 from ingress",
      "tcp 22 from bastion",
      `tcp 443 from ${BALANCERS}`,
      `tcp 80 from ${BALANCERS}`,
      `tcp 8080 from ${BALANCERS}`,
      `tcp 8404 from ${NODES}`,
    ]);
    expect(stack.admitted("workers")).toEqual(
      expect.arrayContaining(["tcp 30080 from ingress", "tcp 30081 from ingress"]),
    );
    expect(stack.admitted("control").join()).not.toContain("ingress");
  });

  test.each([80, 443])("the cluster's balancer sends PROXY to port %i, and asks the health page", (port) => {
    expect(stack.one("Pool", `api-${port}`).inputs.protocol).toBe("PROXY");
    expect(stack.one("Monitor", `api-${port}`).inputs).toMatchObject({ type: "HTTP", urlPath: "/healthz" });
    expect(stack.one("Members", `api-${port}`).inputs.members).toEqual(
      [1, 2].map((n) => ({
        name: `test-ingress-${n}`,
        address: `10.20.1.${n}`,
        protocolPort: port,
        monitorPort: 8080,
      })),
    );
    expect(haproxyCfg(stack.one("Push", "ingress-1-configuration"))).toContain(`bind :${port} accept-proxy`);
  });

  test("certificates go as secrets through the bastion, and not into user data", () => {
    const { inputs, secrets } = stack.one("Push", "ingress-1-configuration");
    expect(inputs.files["haproxy/kube-foundation/certificates/shop.pem"]).toContain(shop.key);
    expect(secrets).toEqual(expect.arrayContaining(["files", "privateKey"]));
    expect(inputs.host.via).toMatchObject({
      name: "test-bastion",
      hostKey: expect.stringMatching(/^ssh-ed25519 /),
    });
    expect(stack.one("Instance", "ingress-1").inputs.userData).not.toContain(shop.key.split("\n")[1]);
  });

  test("the second machine is rebuilt or reloaded only after the first serves", async () => {
    const { resource: first } = stack.one("Push", "ingress-1-configuration");
    for (const second of [stack.one("Instance", "ingress-2"), stack.one("Push", "ingress-2-configuration")]) {
      expect((await pulumi.output(second.opts.dependsOn).promise()).includes(first)).toBe(true);
    }
  });

  test("a machine is shut down before it is deleted, so that it can leave the balancer", () => {
    expect(stack.one("Instance", "ingress-1").inputs.stopBeforeDestroy).toBe(true);
    expect(stack.one("Instance", "workers-1").inputs.stopBeforeDestroy).toBe(false);
  });

  test("on OVN the allow-list is on the machines, and there is no PROXY protocol", async () => {
    const ovn = await tier({ allowedCidrs: [OFFICE] }, { openstack: { loadBalancerProvider: "ovn" } });
    expect(ovn.admitted("ingress")).toEqual(
      expect.arrayContaining([`tcp 80 from ${OFFICE}`, `tcp 443 from ${OFFICE}`]),
    );
    expect(ovn.admitted("ingress").join()).not.toMatch(/0\.0\.0\.0|8080/);
    expect(ovn.one("Pool", "api-443").inputs.protocol).toBe("TCP");
    expect(haproxyCfg(ovn.one("Push", "ingress-1-configuration"))).not.toContain("accept-proxy");
  });

  test("it stands alone before any servers, with their addresses as an Output", async () => {
    const alone = await inMockCloud(() => {
      const network = new ClusterNetwork("network", { clusterName: "web" });
      const own = { network, image: "debian", flavor: "small", loadBalancer: "own", updates: "replace" };
      return new HaproxyL7Tier("tier", {
        ...own,
        routes: [{ addresses: pulumi.output(["192.0.2.7"]), port: 81 }],
      }).address;
    });
    expect(await alone.result()).toBe(`203.0.113.${"tier".length}`);
    expect(alone.all("Push")).toEqual([]);
    expect(alone.one("Instance", "tier-2").inputs.userData).toContain("192.0.2.7:81");
  });
});

describe("on libvirt", () => {
  const nodeGroups = {
    control: { role: "control-plane", nodes: 1 },
    workers: { role: "worker", nodes: 1, firstAddress: "10.20.2.1" },
  };
  const build = (libvirt, ingress = {}) =>
    mockStack({
      backend: "libvirt",
      image: "/image.qcow2",
      nodeGroups,
      libvirt,
      ingress: { routes, ...ingress },
    });

  test("both balancers serve the API and the routes, one after the other, at one address", async () => {
    const stack = await build({ balancers: 2 });
    const [first, second] = [1, 2].map((number) => stack.one("Push", `cluster-lb-${number}-configuration`));
    for (const push of [first, second]) {
      expect(haproxyCfg(push)).toMatch(/bind :6443.*server test-workers-1 10.20.2.1:30080/s);
      expect(push.inputs.files["keepalived/keepalived.conf"]).toContain("10.20.0.2/32");
    }
    expect(second.opts.dependsOn.includes(first.resource)).toBe(true);
    expect(urnsOf(stack)).toMatchSnapshot();
  });
});
