import {
  component,
  create,
  dynamic,
  itemsOf,
  nodeGroup,
  reviewOf,
  same,
  state,
  update,
} from "../support/digest";

const [kept, servers, group] = nodeGroup("workers", "worker", 3);
const ALL = "`prod-workers-1` to `prod-workers-3`";

function resized(turn) {
  const inputs = { isDue: true, atOnce: 1, ports: [], pauseSeconds: 120, ...turn };
  const steps = servers.map((server) => [
    update(server, { flavorId: "2" }),
    create(state(dynamic("RolloutLeave"), server.inputs.name, inputs, group)),
  ]);
  return itemsOf(reviewOf([kept, steps]).text).at(-1);
}

test.each([
  [
    {},
    "go one at a time. The stack has no SSH to tell when one is back, so the next goes 120 s after the cloud reports it running.",
  ],
  [
    { connection: {}, atOnce: 2 },
    "go 2 at a time. The next goes once the one before has booted and answers on SSH.",
  ],
  [{ connection: {}, atOnce: 3 }, "go together."],
  [
    { connection: {}, clusterId: "1", ports: [30080] },
    "go one at a time, and each is first taken out of the load balancers' pools and drained. The next goes once the one before is Ready, and serves its balanced ports again.",
  ],
])("a rollout with %j is told with its sign", (turn, words) => {
  expect(resized(turn)).toBe(`${ALL} ${words}`);
});

test("a restart outside a rollout is told as undrained", () => {
  const member = same(state(dynamic("KubeadmMember"), "kubernetes-workers-1"));
  expect(reviewOf([kept, member, update(servers[0], { flavorId: "2" })]).text).toContain(
    "No drain comes before the restart of `prod-workers-1`.",
  );
});

test("an upgrade is told in its order", () => {
  const nodes = [{ isControlPlane: true }, { group: "workers", maxUnavailable: 2 }];
  const step = state(dynamic("KubeadmUpgrade"), "kubernetes", { from: "1.33.4", version: "1.33.4", nodes });
  const { level, text } = reviewOf([update(step, { version: "1.34.3" })]);
  expect(level).toBe("disruptive");
  expect(text).toMatch(
    /from `1.33.4` to `1.34.3`.*snapshot.*API is away for a moment.*control planes one at a time, followed by `workers` \(2 at a time\)/,
  );
});

test("an upgrade calls a renamed group by its new name", () => {
  const renamed = component("NodeGroup", "workers", {
    cluster: "prod",
    groups: { web: "worker" },
    renamedFrom: { web: "workers" },
  });
  const nodes = [{ isControlPlane: true }, { group: "workers" }];
  const step = state(dynamic("KubeadmUpgrade"), "kubernetes", { from: "1.33.4", version: "1.33.4", nodes });
  expect(reviewOf([same(renamed), update(step, { version: "1.34.3" })]).text).toContain("followed by `web`");
});
