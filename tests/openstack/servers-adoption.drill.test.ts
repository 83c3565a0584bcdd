// OpenTofu builds a cluster, and the stack takes it over while clients call its API, as docs/moving.md describes.
import { join } from "node:path";
import { parse } from "yaml";
import { withClients } from "../support/clients";
import { changed, losses } from "../support/openstack-changes";
import { baseline } from "../support/opentofu";
import { PacketCluster, packetLab } from "../support/packet-lab";
import { checkout, succeed } from "../support/stack";

const { inLab, labCommand, openstack } = packetLab;

const WITH_VOLUME = `
resource "openstack_blockstorage_volume_v3" "data" {
  name = "baseline-data"
  size = 1
}
resource "openstack_compute_volume_attach_v2" "data" {
  instance_id = openstack_compute_instance_v2.node["workers-1"].id
  volume_id   = openstack_blockstorage_volume_v3.data.id
}`;
const NAMES = ["control-1", "control-2", "control-3", "workers-1"].map((key) => `baseline-${key}`);

let tofu, stackFile, cluster, before;

/** Nova records every action on a server, a restart and a rebuild too. */
async function histories() {
  const listed = await Promise.all(NAMES.map((name) => openstack("server event list", name)));
  return listed.map((events) => events.map((event) => `${event["Server ID"]} ${event.Action}`));
}

async function withoutFailedCall(event) {
  const { failures } = await withClients(
    inLab,
    cluster.settings.api.floatingIp,
    ["fresh=https://api:6443/"],
    event,
  );
  expect(failures).toEqual([]);
}

beforeAll(async () => {
  await packetLab.startOpenStack();
  tofu = await baseline({ within: inLab, more: WITH_VOLUME });
  await tofu.up(1);
  const input = await tofu.run("show", "-json");
  stackFile = await succeed(["node", join(checkout, "dist/cli/main.js"), "adopt", "-"], { input });
  cluster = await PacketCluster.create("heir", parse(stackFile).config);
  for (const name of NAMES.slice(0, 3)) cluster.answer(name, [6443], labCommand("in", name));
  before = await histories();
});
afterAll(() => {
  cluster?.abandon();
  tofu?.remove();
});

test("a server that would be resized is named before anything changes", async () => {
  const refusal = await cluster.stack
    .configure(changed(cluster.settings, { "nodeGroups.workers.flavor": "large" }))
    .refusal();
  expect(refusal).toMatch(/baseline-workers-1 has the flavor \S+, and would be resized/);
});

test("up takes the cluster over, with no server replaced or restarted and no failed call", async () => {
  await withoutFailedCall(async () => {
    const { changes } = await cluster.up();
    expect(
      changes.filter((change) =>
        /^(create|replace|delete) (Instance|Port|Volume|LoadBalancer|Listener|Pool)\w* /.test(change),
      ),
    ).toEqual([]);
  });
  expect(await histories()).toEqual(before);
  expect(cluster.outputs.cluster.nodes.map(({ name }) => name)).toEqual(NAMES);
});

test("the next preview is empty, and OpenTofu forgets what the stack has taken", async () => {
  cluster.settings = changed(cluster.settings, { "api.adopt": undefined });
  expect((await cluster.stack.configure(cluster.settings).preview("--refresh")).changes).toEqual([]);
  const [, addresses] = /tofu state rm (.*)/.exec(stackFile);
  await tofu.run("state", "rm", ...addresses.replaceAll("'", "").split(" "));
  expect(await tofu.run("state", "list")).not.toMatch(/compute_instance|networking_port|_lb_|volume/);
});

test("a node is added, and then the adopted one is removed", async () => {
  await withoutFailedCall(async () => {
    expect(losses((await cluster.up({ "nodeGroups.workers.nodes": 2 })).changes)).toEqual([]);
    const { changes } = await cluster.up({
      "nodeGroups.workers.nodes": [2],
      "nodeGroups.workers.adopt": undefined,
      discardDisks: ["workers-1.data"],
    });
    expect(losses(changes)).toEqual([
      "delete Instance workers-1",
      "delete Port workers-1",
      "delete Volume workers-1.data",
    ]);
  });
  expect((await cluster.members(443)).map(({ name }) => name)).toEqual(["heir-workers-2"]);
});
