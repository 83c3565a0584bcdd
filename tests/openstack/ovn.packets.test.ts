// A balancer of Zed's OVN provider, whose faults the stack has to go round. Each test carries on from the one before.
import { eventually } from "../support/eventually";
import { changed } from "../support/openstack-changes";
import { PacketCluster, packetLab, productionStack, stranger } from "../support/packet-lab";
import { answersTo } from "../support/reach";
import { statusOf } from "../support/review";
import { succeed } from "../support/stack";

const settings = productionStack({
  "openstack.loadBalancerProvider": "ovn",
  "nodeGroups.control.nodes": 2,
  "nodeGroups.workers.nodes": 0,
  bastion: undefined,
});
const NAME = "checked";
const CALLS = 20;

let cluster;
beforeAll(async () => (cluster = await PacketCluster.create(NAME, settings)));

/** The first control plane calls, so that OVN hands some calls back to it. */
function expectAllAnswered(...ports) {
  const targets = ports.map((port) => [port, { address: cluster.api.private, port, tls: port === 6443 }]);
  return eventually(async () => {
    const counts = await answersTo(cluster.machine("control-1"), Object.fromEntries(targets), {
      calls: CALLS,
    });
    expect(counts).toEqual(Object.fromEntries(ports.map((port) => [port, CALLS])));
  }, 90);
}

/** Octavia hears of OVN's checks some time after OVN has acted on them. */
const awaitStatuses = (port, statuses) =>
  eventually(async () =>
    expect((await cluster.members(port)).map(({ operating_status }) => operating_status).sort()).toEqual(
      statuses,
    ),
  );

test("a public address for two servers is refused before anything is built, as Zed would not check it", async () => {
  const { ok, output } = await cluster.stack.attempt("up");
  expect(output).toMatch(
    /can't set up port 6443 at the public address: this cloud's Octavia is older than OpenStack 2023.2/,
  );
  expect(ok).toBe(false);
  expect((await packetLab.leftovers(NAME)).join()).not.toMatch(/-(api|control-1) /);
});

test("a public address for one server is not refused", async () => {
  const { changes } = await cluster.stack
    .configure(changed(settings, { "nodeGroups.control.nodes": 1 }))
    .preview();
  expect(changes).toContain("create FloatingIp api");
});

test("a control plane reaches the API every time, also when it is the chosen member", async () => {
  await cluster.up({ "api.public": false });
  for (const key of ["control-1", "control-2"]) cluster.answer(key, [6443, 8001, 8002]);
  await expectAllAnswered(6443);
});

test("ports can be added to a balancer that has a monitor", async () => {
  await cluster.up({ "api.ports": [8001, 8002] });
  await expectAllAnswered(6443, 8001, 8002);
});

test("after a port is removed, a dead member still goes out of the others", async () => {
  await cluster.up({ "api.ports": [8002] });
  await cluster.setLink("control-2", "down");
  await expectAllAnswered(6443, 8002);
  expect((await cluster.stack.preview("--refresh", "--expect-no-changes")).changes).toEqual([]);
});

test("status names that member", async () => {
  await awaitStatuses(6443, ["ERROR", "ONLINE"]);
  await awaitStatuses(8002, ["ERROR", "ONLINE"]);
  const { exit, summaries, problems } = await statusOf(cluster.stack);
  expect([exit, summaries["Load balancers"]]).toEqual([3, "2 of 4 members online"]);
  expect(problems["Load balancers"].toSorted()).toEqual(
    [6443, 8002].map((port) => `${NAME}-control-2 behind ${NAME}-api-${port}: ERROR`),
  );
});

test("a monitor that is not in the state stops a new port before it locks the balancer, and the advice works", async () => {
  const { stack } = cluster;
  const { resources } = JSON.parse(await stack.state()).deployment;
  const { urn, id } = resources.find(({ urn }) => urn.endsWith(":Monitor::api-8002"));
  await succeed(...stack.command(["state", "delete", "--yes", urn]));

  const advice = `loadbalancer healthmonitor delete --wait ${id}`;
  await expect(cluster.up({ "api.ports": [8001, 8002] })).rejects.toThrow(`openstack ${advice}`);
  await packetLab.openstack(advice);
  await stack.up("--refresh");
  await expectAllAnswered(6443, 8001, 8002);
});

test("public sites can be added beside the private API, and without SSH a machine that does not serve fails the up", async () => {
  const routes = [{ host: "shop.test", group: "control", port: 8002 }];
  const ingress = { flavor: "small", updates: "replace", public: true, routes };
  await cluster.up({ ingress, "openstack.allowUncheckedFloatingIp": true });
  const { ingressAddress: address } = cluster.outputs.cluster;
  const targets = { shop: { address, port: 80, host: "shop.test" }, api: { address, port: 6443, tls: true } };
  await eventually(
    async () => expect(await answersTo(stranger, targets, { calls: CALLS })).toEqual({ shop: CALLS, api: 0 }),
    90,
  );
  expect(cluster.api.public).toBe(cluster.api.private);

  const broken = { ...ingress, raw: { global: "no-such-keyword" }, readyTimeoutSeconds: 45 };
  await expect(cluster.up({ ingress: broken })).rejects.toThrow(
    /Not every ingress machine serves.* DEGRADED/,
  );
});

test("destroy leaves nothing", async () => {
  await cluster.destroy();
  expect(await packetLab.leftovers(NAME)).toEqual([]);
});
