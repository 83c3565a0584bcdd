// What each finding in the cloud leads to. tests/openstack/drift.drill.test.ts makes them happen in the lab.
import * as pulumi from "@pulumi/pulumi";
import { setImmediate } from "node:timers/promises";
import { refuse } from "../../components/runtime/arguments";
import { storedResources } from "../../components/runtime/stack-state";
import { healthyVip } from "../../components/openstack/octavia/balancer-health";
import { withoutDrift } from "../../components/openstack/machines/fleet-drift";
import { requireHealthy } from "../../components/openstack/machines/server-health";

jest.mock("../../components/runtime/stack-state");
jest.mock("../../components/runtime/arguments", () => ({
  ...jest.requireActual("../../components/runtime/arguments"),
  refuse: jest.fn(),
}));

async function refusalsOf(program) {
  refuse.mockClear();
  await program()?.promise();
  await setImmediate();
  return refuse.mock.calls.flat();
}

function drift({
  flavor = "new",
  generation = "1.1",
  server = { flavorName: "old" },
  volume = { id: "v", size: 1 },
}) {
  storedResources.mockResolvedValue([
    { kind: "Instance", outputs: { name: "k-w-1", flavorId: "old-id" } },
    { kind: "Volume", outputs: { name: "k-w-1-data", id: "v" } },
  ]);
  const cloud = {
    flavor: async (name) => (name === "new" ? { id: "new-id" } : undefined),
    server: async () => server,
    volume: async () => volume,
  };
  return refusalsOf(() =>
    withoutDrift({
      cloud,
      setting: "nodeGroups.w",
      group: { flavor, nodeFlavors: {}, dataDisks: { data: { sizeGiB: 1 } } },
      machines: [{ number: 1, name: "k-w-1", generation }],
      built: new Map([[1, { boot: { id: "s", generation: "1.1" } }]]),
    }),
  );
}

const retired = { flavorName: "", flavorId: "old-id" };

test.each([
  ["a resize", {}, undefined],
  ["a resize from a retired flavor", { server: retired }, /would rebuild .* server resize --flavor new-id/],
  ["a retired flavor that stays", { server: retired, flavor: "old" }, undefined],
  ["a rebuild from a retired flavor", { server: retired, generation: "2.1" }, undefined],
  ["a server that is gone", { server: null }, undefined],
  ["a disk that was grown by hand", { volume: { id: "v", size: 2 } }, /data.sizeGiB can't shrink .* write 2/],
  ["someone else's larger disk of that name", { volume: { id: "theirs", size: 2 } }, undefined],
])("%s", async (_, found, refusal) => {
  expect(await drift(found)).toEqual(refusal ? [expect.stringMatching(refusal)] : []);
});

test.each([
  ["ACTIVE", "10.21.0.3", 0],
  ["ERROR", "10.21.0.3", 1],
  ["ERROR", null, 1],
])(
  "a balancer that is %s, at %s in the state, gets %i refusals",
  async (provisioningStatus, vipAddress, count) => {
    const cloud = { balancer: async () => ({ provisioningStatus }) };
    const said = await refusalsOf(() =>
      healthyVip(cloud, { id: "b", name: "k-api", vipAddress, vipPortId: "p" }),
    );
    expect(said).toEqual(
      Array(count).fill(expect.stringMatching(/^The balancer k-api is in ERROR.* recover /)),
    );
  },
);

test.each([
  ["active", "p", []],
  ["error", "p", [expect.stringContaining("k-w-1 is in ERROR")]],
  ["active", "", [expect.stringContaining("k-w-1 has lost its port")]],
])("a server that is %s with the port %j", async (state, port, expected) => {
  const server = { powerState: pulumi.output(state), networks: [{ port }] };
  expect(await refusalsOf(() => requireHealthy({ name: "k-w-1", port: { id: "p" } }, server))).toEqual(
    expected,
  );
});

test("a server that is gone is not taken for one whose flavor is gone", async () => {
  expect(await drift({ server: { flavorName: "", flavorId: "" } })).toEqual([]);
});
