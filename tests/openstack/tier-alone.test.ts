// An ingress tier without a cluster. tests/haproxy/shared-subnet.drill.test.ts sends packets to one.
import { mockStack } from "../support/mock-cloud";
import { changed } from "../support/openstack-changes";
import { problems } from "../support/settings";
import { settingsOf } from "../support/stack";

const example = { ...settingsOf("examples/Pulumi.d4science.yaml"), nodeGroups: undefined };
const settings = changed(example, {
  "network.existing": { subnetId: "their-balancers" },
  "ingress.addresses": ["10.51.0.11", "10.51.0.15"],
});

test("only the tier is built, with its key pair, its addresses and the site's security group", async () => {
  const stack = await mockStack({ ...settings, nodeGroups: {} });
  expect(stack.all("SecGroup").map(({ name }) => name)).toEqual(["ingress"]);
  expect(stack.all("Instance").map(({ inputs }) => inputs.keyPair)).toEqual(["operations", "operations"]);
  expect(
    stack.all("Port").map(({ inputs }) => [inputs.fixedIps[0].ipAddress, inputs.securityGroupIds.toSorted()]),
  ).toEqual(settings.ingress.addresses.map((address) => [address, ["ingress-id", "monitoring-id"]]));
  expect(stack.one("LoadBalancer").opts.id).toBe(settings.ingress.loadBalancerId);
  expect(stack.all("Listener").map(({ inputs }) => inputs.protocolPort)).toEqual([80, 443]);
  expect(stack.admitted("ingress").filter((rule) => /^tcp (80|443) /.test(rule))).toEqual(
    [443, 80].flatMap((port) => ["10", "11"].map((host) => `tcp ${port} from 10.1.33.${host}/32`)),
  );
  expect(await stack.result()).toMatchObject({
    ingressAddress: expect.any(String),
    sshConfig: expect.stringContaining("test-ingress-2"),
  });
});

test("nothing is made before the cluster's name is known to be free", async () => {
  const stack = await mockStack({ ...settings, nodeGroups: {} });
  for (const each of [...stack.all("SecGroup"), ...stack.all("Listener")])
    expect(stack.awaitedBy(each)).toContain("Guard network-guard");
});

test("the subnet is found by its name", async () => {
  const stack = await mockStack(
    changed({ ...settings, nodeGroups: {} }, { "network.existing.subnetId": "named" }),
  );
  expect(stack.all("Port").map(({ inputs }) => inputs.fixedIps[0].subnetId)).toEqual(
    Array(2).fill("their-balancers"),
  );
});

test.each([
  [{ "ingress.balancerAddresses": undefined }, /could pose as the balancer/],
  [{ "ingress.floatingIp": "203.0.113.9" }, /has its own addresses/],
  [{ "ingress.addresses": ["10.51.0.11"] }, /ingress.addresses.*write 2 addresses/],
  [
    { "ingress.proxyProtocol": false, "ingress.routes.0.rateLimit": { requests: 5 } },
    /does not know a client's address/,
  ],
  [{ "network.existing": undefined }, /has to stand in that balancer's network/],
  [{ install: { version: "1.34.3" } }, /install.*builds only the ingress tier/],
])("%j is refused", (changes, message) => {
  expect(problems({ ...settings, nodeGroups: undefined })).toEqual([]);
  expect(problems({ ...changed(settings, changes), nodeGroups: undefined }).join("\n")).toMatch(message);
});
