// Changes to a running cluster, as the engine's steps. Each test carries on from the one before.
import {
  changed,
  FIRST_DAY,
  FOR_LATER_NODES,
  IN_PLACE,
  losses,
  valuesOf,
} from "../support/openstack-changes";
import { leftovers, openstack, stackInLab, uploadImage } from "../support/openstack-lab";

let settings = { ...FIRST_DAY, dns: { zone: "day2.test" } };
let stack;
const apply = async (changes) =>
  (await stack.configure((settings = changed(settings, changes))).up()).changes;
const refusalOf = (changes) => stack.configure(changed(settings, changes)).refusal();
const server = (node) => openstack("server show", `day2-${node}`);

beforeAll(async () => {
  stack = await stackInLab("day2", settings);
  await Promise.all([stack.up(), uploadImage("newer"), openstack("security group create extra")]);
});
afterAll(async () => {
  stack.remove();
  await openstack("security group delete extra");
});

test("reordering lists and maps changes nothing", async () => {
  const { control, workers } = settings.nodeGroups;
  const nodeGroups = {
    workers: { ...workers, zones: ["az2", "az1"] },
    control: { ...control, nodes: [3, 1, 2] },
  };
  stack.configure({ ...settings, nodeGroups, allowedCidrs: settings.allowedCidrs.toReversed() });
  expect((await stack.preview("--expect-no-changes")).changes).toEqual([]);
});

test("a new worker brings only its own resources, and joins its pool", async () => {
  expect(await apply({ "nodeGroups.workers.nodes": 3 })).toEqual([
    "create Instance workers-3",
    "create Port workers-3",
    "create PrivateKey workers-3-host-key",
    "create RecordSet dns-workers-3",
    "create Volume workers-3.data",
    "create VolumeAttach workers-3.data",
    "update Members api-443",
  ]);
});

test("nodes: [1, 3] deletes control plane 2 alone", async () => {
  expect(await apply({ "nodeGroups.control.nodes": [1, 3] })).toEqual([
    "delete Instance control-2",
    "delete Port control-2",
    "delete PrivateKey control-2-host-key",
    "delete RecordSet dns-control-2",
    "update Members api-6443",
  ]);
});

test("a disk that could not grow may go back to its size, and no further", async () => {
  const size = "nodeGroups.workers.dataDisks.data.sizeGiB";
  expect((await stack.configure(changed(settings, { [size]: 65_000 })).attempt("up")).output).toMatch(
    /quota/i,
  );
  await stack.refresh();
  expect(await apply({})).toEqual([]);
  expect(await refusalOf({ [size]: 1 })).toMatch(/sizeGiB can't shrink from 2 to 1 GiB/);
});

test("first-boot settings leave servers alone, and the others change in place", async () => {
  expect((await apply(FOR_LATER_NODES)).filter((change) => / (Instance|Volume)/.test(change))).toEqual([]);
  const changes = await apply(valuesOf(IN_PLACE));
  expect(changes).toEqual(expect.arrayContaining(Object.values(IN_PLACE).map(([, step]) => step)));
  expect(losses(changes)).toEqual([]);
  expect(await openstack("volume show day2-workers-1-data")).toMatchObject({ size: 3, status: "in-use" });
});

test("a node's generation replaces it alone, with the new inputs, its address and its disk", async () => {
  const before = await server("workers-2");
  expect(await apply({ "nodeGroups.workers.nodeGenerations": { 2: 2 } })).toEqual([
    "replace Instance workers-2",
    "replace VolumeAttach workers-2.data",
  ]);
  const after = await server("workers-2");
  expect(after.id).not.toBe(before.id);
  expect(after.addresses).toEqual({ day2: ["10.20.0.21"] });
  expect([before.image, after.image]).toEqual([expect.stringMatching(/^blank/), "N/A (booted from volume)"]);
  expect(after.volumes_attached).toContainEqual(before.volumes_attached[0]);
});

test("a server deleted behind Pulumi's back returns", async () => {
  await openstack("server delete --wait day2-workers-1");
  await stack.refresh();
  expect(losses((await stack.up()).changes)).toEqual([]);
  expect(await server("workers-1")).toMatchObject({ status: "ACTIVE", addresses: { day2: ["10.20.0.20"] } });
  expect((await openstack("volume show day2-workers-1-data")).status).toBe("in-use");
});

test("a retired image harms no node, and none is deleted for want of it", async () => {
  await apply({
    discardDisks: ["control-1.boot"],
    "nodeGroups.control.nodeGenerations": { 1: 2 },
    "nodeGroups.control.zones": [],
  });
  const { id, image } = await server("control-1");
  expect(image).toMatch(/^newer/);
  await openstack("image delete newer");
  await stack.refresh();
  expect(losses(await apply({ protect: true }))).toEqual([]);

  stack.configure(changed(settings, { protect: false, "nodeGroups.control.nodeGenerations": { 1: 3 } }));
  expect((await stack.attempt("up")).output).toMatch(
    /can't set up control-1: image "newer" is not in Glance/,
  );
  expect((await server("control-1")).id).toBe(id);
});

test("protect stops destroy before anything goes, and without it nothing is left", async () => {
  const before = await stack.state();
  const { ok, output } = await stack.configure(settings).pulumi("destroy", "--yes");
  expect([ok, await stack.state()]).toEqual([false, before]);
  expect(output).toMatch(/Instance::control-3" cannot be deleted\s+because it is protected/);
  await apply({ protect: false });
  await stack.destroy();
  expect(await leftovers("day2")).toEqual([]);
});
