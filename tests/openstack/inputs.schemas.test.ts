// The type checker holds the inputs to the installed SDK, 3.15.2. This holds them to the newest.
import { EVERYTHING, mockStack } from "../support/mock-cloud";
import { inputChecker } from "../support/provider-schema";

jest.mock("@pulumi/openstack/package.json", () => ({ version: "5.5.3" }));
const problemsOf = inputChecker("openstack", "5.5.3");

const stacks = {
  everything: EVERYTHING,
  pools: {
    bastion: { flavor: "small" },
    api: { mode: "virtual-ip", flavor: "small" },
    cloudProvider: { roles: ["member"] },
    nodeGroups: {
      control: {
        role: "control-plane",
        nodes: 1,
        flavor: "small",
        floatingIps: true,
        networks: { lan: { portSecurity: false } },
      },
    },
  },
  ovn: { openstack: { loadBalancerProvider: "ovn" } },
  openshift: { distribution: "openshift", api: { flavorId: "big", zone: "az1" } },
  constellation: {
    distribution: "constellation",
    constellation: { username: "nodes", password: "hunter2" },
    api: { mode: "floating-ip", floatingIp: "203.0.113.9" },
  },
};

test.each(Object.entries(stacks))("@pulumi/openstack 5.5.3 takes the inputs of %s", async (_, settings) => {
  const own = (await mockStack(settings)).resources.filter(({ type }) => type.startsWith("openstack:"));
  expect(own.length).toBeGreaterThan(20);
  expect(own.flatMap(problemsOf)).toEqual([]);
});

test("the check finds an input that only the older SDK has, and a wrong item of a list", () => {
  const inputs = { networkId: "id", allocationPoolsCollection: [], allocationPools: [{ start: 1 }] };
  expect(problemsOf({ type: "openstack:networking/subnet:Subnet", name: "s", inputs })).toEqual([
    "s.allocationPoolsCollection is unknown",
    "s.allocationPools[0].end is missing",
    "s.allocationPools[0].start is no string",
  ]);
});
