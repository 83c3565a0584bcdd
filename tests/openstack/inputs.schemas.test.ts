// The type checker holds the inputs to the installed SDK, 3.15.2. This holds them to the newest.
import { EVERYTHING, mockStack } from "../support/mock-cloud";
import { inputChecker } from "../support/provider-schema";

jest.mock("@pulumi/openstack/package.json", () => ({ version: "5.5.1" }));
const problemsOf = inputChecker("openstack-5.5.1.json");

const stacks = {
  everything: EVERYTHING,
  ovn: { openstack: { loadBalancerProvider: "ovn" } },
  openshift: { distribution: "openshift", api: { flavorId: "big", zone: "az1" } },
  constellation: {
    distribution: "constellation",
    constellation: { username: "nodes", password: "hunter2" },
    api: { mode: "floating-ip", floatingIp: "203.0.113.9" },
  },
};

test.each(Object.entries(stacks))("@pulumi/openstack 5.5.1 takes the inputs of %s", async (_, settings) => {
  const own = (await mockStack(settings)).resources.filter(({ type }) => type.startsWith("openstack:"));
  expect(own.length).toBeGreaterThan(20);
  expect(own.flatMap(problemsOf)).toEqual([]);
});
