// What a run makes of the state that the one before has left. Refusals are in tests/machines/safety.test.ts.
import { Bastion, ClusterLogin, ClusterNetwork, NodeGroup } from "kube-foundation";
import { inMockCloud, mockStack } from "../support/mock-cloud";

const control = { role: "control-plane", nodes: 1, flavor: "small" };
const workers = { role: "worker", nodes: 2, flavor: "small", dataDisks: { data: { sizeGiB: 1 } } };
const libvirt = { backend: "libvirt", image: "https://images.test/debian.qcow2" };

describe.each([
  ["OpenStack", {}, "Instance", (n) => `workers-${n}`],
  ["libvirt", libvirt, "LibvirtDisk", (n) => `cluster-workers-${n}-boot`],
  [
    "the provider driver",
    { ...libvirt, libvirt: { driver: "provider" } },
    "Volume",
    (n) => `cluster-workers-${n}-boot`,
  ],
])("on %s", (_, backend, kind, nameOf) => {
  const run = (groups, after, more) =>
    mockStack({ ...backend, ...more, nodeGroups: { control, ...groups } }, { after });
  const generations = (stack) =>
    [1, 2]
      .map((n) => stack.one(kind, nameOf(n)))
      .map(({ inputs, opts }) => inputs.generation ?? opts.replacementTrigger);
  let first;
  beforeAll(async () => (first = await run({ workers: { ...workers, nodeGenerations: { 2: 3 } } })));

  test("a generation never goes down", async () => {
    const next = await run({ workers: { ...workers, nodeGenerations: { 1: 2 } } }, first);
    expect(generations(next)).toEqual(["1.2", "1.3"]);
  });

  test("a renamed group has the same resources, names and addresses", async () => {
    const next = await run({ apps: { ...workers, renamedFrom: " Workers" } }, first, {
      discardDisks: "apps-1.data",
    });
    const identities = ({ resources }) =>
      resources.map(({ urn, inputs }) => `${urn} ${inputs.name} ${inputs.interfaces?.[0].mac}`).sort();
    expect(identities(next)).toEqual(identities(first));
    expect(generations(next)).toEqual(["1.1", "1.3"]);
    expect((await next.result()).cluster.nodes).toContainEqual(
      expect.objectContaining({ name: "test-workers-1", group: "apps" }),
    );
    // An entry is warned of only if machines were found in the state.
    expect(next.warnings.join()).toContain("discardDisks names apps-1.data");
  });
});

const nodes = (network, name, opts) =>
  new NodeGroup(name, { ...workers, image: "debian", network, groupName: "workers" }, opts);
const ifNew = (stack, name) => stack.one("Guard", name).inputs.ifNew;

test("two clusters of one program do not count each other's machines", async () => {
  const program = () =>
    ["prod", "prod-eu"].forEach((name) =>
      nodes(new ClusterNetwork(name, { clusterName: name }), `${name}-nodes`),
    );
  const next = await inMockCloud(program, { after: await inMockCloud(program) });
  expect(next.all("Volume")).toHaveLength(4);
});

test("a component with a new name has to be an alias of the old one", async () => {
  const program = (name) => () => nodes(new ClusterNetwork("network", { clusterName: "c" }), name);
  const first = await inMockCloud(program("old"));
  expect(ifNew(first, "old-guard")).toEqual([]);
  expect(ifNew(await inMockCloud(program("new"), { after: first }), "new-guard")).toEqual([
    expect.stringContaining("aliases"),
  ]);
});

test("only a new stack asks whether its names are taken", async () => {
  const program = () => new ClusterNetwork("network", { clusterName: "c" });
  const calls = { "openstack:networking/getSecGroup:getSecGroup": () => ({ id: "theirs" }) };
  const first = await inMockCloud(program, { calls });
  expect(ifNew(first, "network-guard")).toEqual([expect.stringContaining('clusterName "c" is taken')]);
  expect(ifNew(await inMockCloud(program, { calls, after: first }), "network-guard")).toEqual([]);
});

test("a component's own option protect is not overridden on its servers, disks and addresses", async () => {
  const { resources } = await inMockCloud(() => {
    const network = new ClusterNetwork("network", { clusterName: "c", allowedCidrs: ["192.0.2.0/24"] });
    nodes(network, "workers", { protect: true });
    const login = new ClusterLogin("login", {});
    new Bastion("bastion", { network, login, image: "debian", flavor: "small" }, { protect: true });
  });
  const lasting = resources.filter(({ kind }) => ["Instance", "Volume", "FloatingIp"].includes(kind));
  expect(lasting.map(({ isProtected }) => isProtected)).toEqual(Array(6).fill(true));
});
