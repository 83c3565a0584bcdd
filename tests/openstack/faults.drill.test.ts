// One stack is built and destroyed through one fault after another. Each test goes on from the one before.
import { setTimeout as sleep } from "node:timers/promises";
import { INTERRUPTIONS, isAt, recover, runUntil } from "../support/faults";
import { changed } from "../support/openstack-changes";
import { inLab, leftovers, openstack, openstackAsAdmin, stackInLab } from "../support/openstack-lab";
import { succeed } from "../support/stack";

let stack;
let settings = {
  backend: "openstack",
  image: "blank",
  allowedCidrs: ["198.51.100.0/24"],
  nodeGroups: {
    control: { role: "control-plane", nodes: 1, flavor: "small" },
    workers: { role: "worker", nodes: 1, flavor: "small", dataDisks: { data: { sizeGiB: 1 } } },
  },
  dns: { zone: "shaken.test" },
};
const change = (changes) => stack.configure((settings = changed(settings, changes)));

beforeAll(async () => (stack = await stackInLab("shaken", settings, { env: { PULUMI_PARALLEL: "32" } })));
afterAll(() => stack.remove());

/** A second after the engine has begun on such a resource, the cloud has the request and Pulumi no answer. */
const amid = (kind) => async () => isAt(stack, kind)() && sleep(1000, true);

const servers = async () =>
  Object.fromEntries(
    (await openstack("server list --name ^shaken")).map(({ ID, Name, Status }) => [ID, `${Name} ${Status}`]),
  );

/** Finishes the stack. The servers of `kept` must be the same ones, and no server or anything else be doubled. */
async function expectWhole(kept = {}) {
  await stack.up();
  await stack.preview("--expect-no-changes");
  const found = await servers();
  const { nodes } = (await stack.outputs()).cluster;
  expect(Object.values(found).sort()).toEqual(nodes.map(({ name }) => `${name} ACTIVE`).sort());
  expect(found).toMatchObject(kept);
  const state = await stack.state();
  expect((await leftovers("shaken")).filter((row) => !state.includes(row.split(" ")[0]))).toEqual([]);
}

test.each([
  ["kill -9", "Network"],
  ["kill -9", "LoadBalancer"],
  ["Ctrl-C", "Listener"],
  ["kill -9", "Pool"],
])("%s while `up` makes a %s", async (way, kind) => {
  await INTERRUPTIONS[way](stack, ["up"], amid(kind));
  const script = await recover(stack);
  if (kind === "LoadBalancer") expect(script).toContain("openstack loadbalancer delete");
});

test("the next `up` finishes the stack", () => expectWhole());

test("kill -9 while a worker is added", async () => {
  const before = await servers();
  await INTERRUPTIONS["kill -9"](change({ "nodeGroups.workers.nodes": 2 }), ["up"], amid("Instance"));
  expect(await recover(stack)).toMatch(/# The server shaken-workers-2 .* is not in the state/);
  await expectWhole(before);
});

test("the API goes away for 30 s", async () => {
  const before = await servers();
  // Only this run's group is shut out, so that the cloud's services still reach one another.
  const rule = "OUTPUT -p tcp -m multiport --dports 5000,8774,8776,9001,9696,9876 -m owner --gid-owner 4242";
  const firewall = (verb) =>
    succeed([...inLab, "iptables", verb, ...`${rule} -j REJECT --reject-with tcp-reset`.split(" ")]);
  const inGroup = ["setpriv", "--regid=4242", "--clear-groups"];
  const run = await runUntil(change({ "nodeGroups.workers.nodes": 3 }), ["up"], amid("Instance"), inGroup);
  await firewall("--append");
  await sleep(30_000).finally(() => firewall("--delete"));
  expect(await run.ended).not.toBe(0);
  process.stderr.write(await recover(stack));
  await expectWhole(before);
});

test("a quota runs out half way, and of two `up`s at once one is turned away", async () => {
  const before = await servers();
  const used = (await openstack("server list")).length;
  const allow = (instances) => openstackAsAdmin(`quota set --instances ${instances} demo`);
  await allow(used + 1);
  change({ "nodeGroups.more": { role: "worker", nodes: 2, flavor: "small", antiAffinity: "none" } });
  const first = runUntil(stack, ["up"], isAt(stack, "Port"));
  const second = first.then(() => stack.attempt("up"));
  const status = await first.then(({ ended }) => ended).finally(() => allow(200));
  expect((await second).output).toContain("the stack is currently locked");
  expect(status).not.toBe(0);
  // Two servers may both pass Nova's first look at the quota, and one then ends in ERROR.
  await recover(stack);
  await expectWhole(before);
});

test("hard anti-affinity can't be met", async () => {
  const before = await servers();
  const apart = { role: "worker", nodes: 4, flavor: "small", zones: ["az1"], antiAffinity: "hard" };
  const { output } = await change({ "nodeGroups.apart": apart }).attempt("up");
  expect(output).toMatch(/No valid host|ERROR/);
  change({ "nodeGroups.apart.antiAffinity": "soft" });
  expect(await recover(stack)).toMatch(/# The server shaken-apart-4 .* has never run/);
  await expectWhole(before);
});

// Each kind depends on the next, so an interrupted run always leaves one for the following test.
test.each([
  ["Ctrl-C", "Pool"],
  ["kill -9", "LoadBalancer"],
  ["kill -9", "Subnet"],
  ["kill -9", "Network"],
])("%s while `destroy` deletes a %s", async (way, kind) => {
  await INTERRUPTIONS[way](stack, ["destroy"], isAt(stack, kind));
  expect(await recover(stack)).not.toContain("\nopenstack ");
});

test("the next `destroy` leaves nothing", async () => {
  await stack.destroy();
  expect(await leftovers("shaken")).toEqual([]);
});
