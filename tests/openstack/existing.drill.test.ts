// A stack among things that it did not make. Each test carries on from the one before.
import { changed } from "../support/openstack-changes";
import {
  dig,
  leftovers,
  openstack,
  openstackAsAdmin,
  stackInLab,
  startOpenStack,
} from "../support/openstack-lab";

const id = async (answer) => (await answer).id;
let stack, settings, floatingIp;

beforeAll(async () => {
  await startOpenStack();
  const networkId = await id(openstack("network create theirs"));
  const subnetId = await id(openstack("subnet create theirs --network theirs --subnet-range 10.50.0.0/24"));
  const routerId = await id(openstack("router create theirs"));
  await openstack("router set theirs --external-gateway public");
  await openstack("router add subnet theirs theirs");
  await openstack("zone create theirs.test. --email them@theirs.test");
  floatingIp = (await openstack("floating ip create public")).floating_ip_address;

  const single = '--provider amphora --flavor-data {"loadbalancer_topology":"SINGLE"}';
  await openstackAsAdmin(`loadbalancer flavorprofile create --name single ${single}`);
  const flavorId = await id(
    openstackAsAdmin("loadbalancer flavor create --name single --flavorprofile single"),
  );
  const inAz2 = '--provider amphora --availability-zone-data {"compute_zone":"az2"}';
  await openstackAsAdmin(`loadbalancer availabilityzoneprofile create --name az2 ${inAz2}`);
  await openstackAsAdmin("loadbalancer availabilityzone create --name az2 --availabilityzoneprofile az2");

  settings = {
    backend: "openstack",
    image: await id(openstack("image show blank")),
    network: { existing: { networkId, subnetId, routerId } },
    nodeGroups: { workers: { role: "worker", nodes: 1, flavor: await id(openstack("flavor show small")) } },
    api: { members: ["10.50.0.7", "10.50.0.8"], floatingIp, flavorId, zone: "az2" },
    dns: { zone: "theirs.test", existing: true, domain: "guest.theirs.test" },
  };
  stack = await stackInLab("guest", settings);
});
afterAll(() => stack.remove());

test("a zone that Octavia turns down can be corrected", async () => {
  expect((await stack.configure(changed(settings, { "api.zone": "az9" })).attempt("up")).output).toMatch(
    /Invalid availability zone/,
  );
  expect((await stack.configure(settings).preview()).changes).toContain("create LoadBalancer api");
});

test("it builds on their subnet, address and zone, from ids, for machines made elsewhere", async () => {
  const { changes, output } = await stack.up();
  expect(changes.filter((change) => / (Network|Subnet|Router\w*|FloatingIp|Zone) /.test(change))).toEqual([]);
  expect(output).toMatch(/Nobody outside the cluster can reach the API or SSH. To open it/);
  expect(await dig("api.guest.theirs.test")).toEqual([floatingIp]);

  const { flavorId, members } = settings.api;
  const balancer = await openstack("loadbalancer show guest-api");
  expect(balancer).toMatchObject({ flavor_id: flavorId, availability_zone: "az2" });
  expect((await openstack("floating ip show", floatingIp)).port_id).toBe(balancer.vip_port_id);
  expect(
    (await openstack("loadbalancer member list guest-api-6443")).map(({ address }) => address).sort(),
  ).toEqual(members);
  expect((await openstack("loadbalancer listener show guest-api-6443")).allowed_cidrs).toMatch(
    /^10\.50\.0\.0\/24\n203\.0\.113\.\d+\/32$/,
  );
});

test("an address pair that a controller added outlives a refresh and an update of the port", async () => {
  await openstack("port set guest-workers-1 --allowed-address ip-address=10.50.0.250");
  await stack.refresh();
  const { changes } = await stack.configure(changed(settings, { "nodeGroups.workers.tags": ["new"] })).up();
  expect(changes).toEqual(["update Instance workers-1", "update Port workers-1", "update SecGroup workers"]);
  expect((await openstack("port show guest-workers-1")).allowed_address_pairs).toMatchObject([
    { ip_address: "10.50.0.250" },
  ]);
});

test("a floating IP that is in use is not taken away", async () => {
  const output = await stack.configure({ ...settings, bastion: { flavor: "small", floatingIp } }).refusal();
  expect(output).toMatch(`can't set up bastion.floatingIp ${floatingIp}: port `);
});

test("destroy leaves what was there before, and nothing else", async () => {
  await stack.destroy();
  expect(await leftovers("guest")).toEqual([]);
  expect(await leftovers("theirs")).toHaveLength(["network", "subnet", "router", "zone"].length);
  expect((await openstack("floating ip show", floatingIp)).port_id).toBeNull();
});
