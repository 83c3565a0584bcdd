// The example's ingress tier, on servers that are network namespaces. Each test goes on from the one before.
import { eventually } from "../support/eventually";
import { labSettings } from "../support/openstack-lab";
import { packetLab } from "../support/packet-lab";

const { leftovers, openstack, stackInLab } = packetLab;

const settings = labSettings("examples/Pulumi.ingress.yaml");
settings.nodeGroups.workers.nodes = 1;
const newRoute = { host: "new.example.org", group: "workers", port: 30080 };

let stack;
const configure = (changes) => stack.configure({ ...settings, ingress: { ...settings.ingress, ...changes } });
const ofServers = ({ changes }) => changes.filter((change) => / (Instance|Port) /.test(change));

beforeAll(async () => {
  stack = await stackInLab("tier", settings);
  await stack.up();
});
afterAll(async () => {
  await stack.destroy();
  stack.remove();
  expect(await leftovers("tier-")).toEqual([]);
});

test("the example comes up on two hosts, behind the cluster's balancer", async () => {
  const show = (number) => openstack("server show", `tier-ingress-${number}`);
  const [first, second, pool] = await Promise.all([
    show(1),
    show(2),
    openstack("loadbalancer pool show", "tier-api-443"),
  ]);
  expect(first.hostId).not.toBe(second.hostId);
  expect(await openstack("volume show", first.volumes_attached[0].id)).toMatchObject({
    size: 10,
    bootable: "true",
  });
  expect(pool.protocol).toBe("PROXY");
  expect(pool.members.split("\n")).toHaveLength(2);
});

test("a certificate that is yet to be made does not make the preview rebuild a machine", async () => {
  const preview = await configure({ routes: [{ ...newRoute, tls: "generate" }] }).preview();
  expect(preview.changes).toContain("update Push ingress-2-configuration");
  expect(ofServers(preview)).toEqual([]);
});

test("a new route is a push to each machine, and the second waits for the first", async () => {
  configure({ routes: [...settings.ingress.routes, newRoute], readyTimeoutSeconds: 1 });
  expect((await stack.preview()).changes).toEqual([
    "update BootRecord ingress-1-boot",
    "update BootRecord ingress-2-boot",
    "update Push ingress-1-configuration",
    "update Push ingress-2-configuration",
  ]);
  await openstack("server stop tier-bastion");
  await eventually(async () => expect((await openstack("server show tier-bastion")).status).toBe("SHUTOFF"));
  const { output, changes } = await stack.attempt("up");
  expect(output).toContain("tier-ingress-1 can't be given its configuration after 1 s: SSH does not answer");
  expect(changes).not.toContain("update Push ingress-2-configuration");
});

test("with `updates: replace`, each run rebuilds one machine, until both are up to date", async () => {
  configure({ updates: "replace", routes: [{ ...newRoute, tls: "generate" }] });
  const switched = await stack.up();
  expect(ofServers(switched)).toEqual([]);
  expect(switched.output).toContain("tier-ingress-1 keeps its old configuration");

  expect(ofServers(await stack.preview())).toEqual(["replace Instance ingress-1"]);
  const first = await stack.up();
  expect(ofServers(first)).toEqual(["replace Instance ingress-1"]);
  expect(first.output).toContain("tier-ingress-2 keeps its old configuration");

  const second = await stack.up();
  expect(ofServers(second)).toEqual(["replace Instance ingress-2"]);
  expect(second.output).not.toContain("keeps its old configuration");
  expect((await stack.preview("--expect-no-changes")).changes).toEqual([]);
});

test("without pushes, a new generation for both at once is refused", async () => {
  configure({ updates: "replace", routes: [newRoute], generation: 2 });
  expect(await stack.refusal()).toContain(
    "would take down the ingress machines ingress-1, ingress-2 in one run",
  );
});
