// Takes over a balancer as KubeOne's Terraform module leaves it, the way that docs/moving.md describes.
import { changed } from "../support/openstack-changes";
import { leftovers, openstack, stackInLab, startOpenStack } from "../support/openstack-lab";

const id = async (command, ...args) => (await openstack(command, ...args)).id;
let stack, settings, before;

beforeAll(async () => {
  await startOpenStack();
  await openstack("network create older");
  const subnetId = await id("subnet create older --network older --subnet-range 192.168.1.0/24");
  const routerId = await id("router create older");
  await openstack("router set older --external-gateway public");
  await openstack("router add subnet older older");

  const add = (part, options) => id(`loadbalancer ${part} --wait --name older ${options}`);
  const loadBalancerId = await add("create", "--vip-subnet-id older");
  const poolId = await add("pool create", "--loadbalancer older --protocol TCP --lb-algorithm ROUND_ROBIN");
  const listenerId = await add(
    "listener create",
    `older --protocol TCP --protocol-port 6443 --default-pool ${poolId}`,
  );
  const monitorId = await add(
    "healthmonitor create",
    "older --type TCP --delay 30 --timeout 10 --max-retries 5",
  );
  await add("member create", "older --address 192.168.1.7 --protocol-port 6443 --subnet-id older");
  before = await openstack("loadbalancer show older");
  const floating = await openstack("floating ip create public --port", before.vip_port_id);

  settings = {
    backend: "openstack",
    image: "blank",
    allowedCidrs: ["198.51.100.0/24"],
    network: { existing: { subnetId, routerId } },
    nodeGroups: { control: { role: "control-plane", nodes: 1, flavor: "small" } },
    api: {
      floatingIp: floating.floating_ip_address,
      members: ["192.168.1.7"],
      healthCheck: "tcp",
      adopt: { loadBalancerId, ports: { 6443: { listenerId, poolId, monitorId } } },
    },
  };
  stack = await stackInLab("heir", settings);
});
afterAll(() => stack.remove());

test("a monitor of another type gets a warning in preview", async () => {
  const { output } = await stack.configure(changed(settings, { "api.healthCheck": "readyz" })).preview();
  expect(output).toMatch(/may not be replaced.*\n +type: {TCP} => {HTTPS}/);
});

test("up keeps the balancer, its addresses and its member, and closes its listener", async () => {
  const { changes } = await stack.configure(settings).up();
  const ofBalancer = changes.filter((change) =>
    / (LoadBalancer|Listener|Pool|Monitor|Members) /.test(change),
  );
  expect(ofBalancer.filter((change) => !change.startsWith("update"))).toEqual([]);

  const { vip_address, listeners, pools } = before;
  expect(await openstack("loadbalancer show", before.id)).toMatchObject({ vip_address, listeners, pools });
  expect((await openstack("loadbalancer listener show", listeners)).allowed_cidrs).toMatch("198.51.100.0/24");

  const { cluster } = await stack.outputs();
  expect(cluster.apiEndpoint).toBe(`https://${settings.api.floatingIp}:6443`);
  const members = await openstack("loadbalancer member list", pools);
  expect(members.map(({ address }) => address).sort()).toEqual(
    ["192.168.1.7", cluster.nodes[0].address].sort(),
  );
});

test("afterwards nothing changes, with the setting or without it", async () => {
  await stack.preview("--expect-no-changes");
  await stack.configure(changed(settings, { "api.adopt": undefined })).refresh();
  expect((await stack.preview("--expect-no-changes")).changes).toEqual([]);
});

test("destroy deletes the balancer, and leaves the network and the address", async () => {
  await stack.destroy();
  expect(await leftovers("heir")).toEqual([]);
  expect(await leftovers("older")).toHaveLength(["network", "subnet", "router"].length);
  expect((await openstack("floating ip show", settings.api.floatingIp)).port_id).toBeNull();
});
