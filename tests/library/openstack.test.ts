import * as openstack from "@pulumi/openstack";
import * as pulumi from "@pulumi/pulumi";
import { ClusterNetwork, KubeApiLoadBalancer, NodeGroup } from "kube-foundation";
import { EVERYTHING, inMockCloud, mockStack, OFFICE } from "../support/mock-cloud";

const control = { role: "control-plane", nodes: 1, flavor: "medium", image: "debian" };

/** The error with which `build` stops, given a network. */
async function refusal(build) {
  let error;
  await inMockCloud(() => {
    try {
      build(new ClusterNetwork("network", { clusterName: "a" }));
    } catch (thrown) {
      error = thrown;
    }
  });
  expect(pulumi.RunError.isInstance(error)).toBe(true);
  return error.message;
}

test("a component lists every problem of its arguments, as the settings do", async () => {
  const args = { ...control, nodes: -1, flavour: "large" };
  expect((await refusal((network) => new NodeGroup("control", { ...args, network }))).split("\n")).toEqual([
    'NodeGroup "control": 2 problems',
    "  - nodes is -1: write a whole number from 0 to 2000, or a list of node numbers such as [1, 3]",
    "  - flavour is unknown: did you mean flavor?",
  ]);
});

test.each([
  [
    () => new ClusterNetwork("b", { clusterName: "b", podCidr: "10.20.4.0/24" }),
    /overlaps cidr 10.20.0.0\/16/,
  ],
  [(network) => new NodeGroup("x".repeat(60), { ...control, network }), /64 characters, and 63 fit/],
  [(network) => new KubeApiLoadBalancer("api", { network }), /groups is .*: pass a group with control-plane/],
  [
    () => new KubeApiLoadBalancer("api", { members: ["10.0.0.1"] }),
    /network is missing: pass a ClusterNetwork/,
  ],
])("a component refuses what is wrong between its arguments (%#)", async (build, message) => {
  expect(await refusal(build)).toMatch(message);
});

test("a balancer alone serves machines made elsewhere, whose addresses may be Outputs", async () => {
  const stack = await inMockCloud(() => {
    const existing = { subnetId: pulumi.output("their-nodes") };
    const network = new ClusterNetwork("network", { clusterName: "a", existing, allowedCidrs: [OFFICE] });
    new KubeApiLoadBalancer("api", { network, members: pulumi.output(["10.50.0.8", " 10.50.0.7/32"]) });
  });
  expect(stack.one("Members").inputs.members.map(({ address }) => address)).toEqual([
    "10.50.0.7",
    "10.50.0.8",
  ]);
});

test("user data may hold the API's address", async () => {
  const stack = await inMockCloud(() => {
    const network = new ClusterNetwork("network", { clusterName: "a" });
    const api = new KubeApiLoadBalancer("api", {
      network,
      groups: [new NodeGroup("control", { ...control, network })],
    });
    const userData = pulumi.interpolate`#!/bin/sh\njoin ${api.privateAddress}`;
    new NodeGroup("workers", { ...control, role: "worker", network, userData });
  });
  expect(stack.one("Instance", "workers-1").inputs.userData).toContain("join 10.21.0.3");
});

// The providers' SDKs turn a promise there into an Output, which walks the whole program for each resource.
test("no provider's resource has a promise in dependsOn", async () => {
  const own = (await mockStack(EVERYTHING)).resources.filter(({ type }) => type.startsWith("openstack:"));
  expect(own.filter(({ opts }) => pulumi.Output.isInstance(opts.dependsOn)).map(({ name }) => name)).toEqual(
    [],
  );
});

test("the provider given to the components reaches every child", async () => {
  const stack = await inMockCloud(() => {
    const opts = { providers: [new openstack.Provider("other", { cloud: "other" })] };
    const network = new ClusterNetwork("network", { clusterName: "a" }, opts);
    const groups = [new NodeGroup("control", { ...control, network }, opts)];
    new KubeApiLoadBalancer("api", { network, groups }, opts);
  });
  const children = stack.resources.filter(({ type }) => type.startsWith("openstack:"));
  expect([...new Set(children.map(({ provider }) => provider))]).toEqual([
    expect.stringContaining("::other::"),
  ]);
});

// A change here renames resources in users' states: it needs an alias, and a test with the old state.
test("the URNs are as released", async () => {
  const { resources } = await mockStack(EVERYTHING);
  expect(resources.map(({ urn }) => urn.split("::").slice(2).join(" ")).sort()).toMatchSnapshot();
});
