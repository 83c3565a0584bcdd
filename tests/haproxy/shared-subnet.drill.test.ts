// D4Science's example behind a balancer that somebody else owns, in a subnet that it shares with other machines.
import { eventually } from "../support/eventually";
import { changed } from "../support/openstack-changes";
import { labSettings } from "../support/openstack-lab";
import { office, PacketCluster, packetLab } from "../support/packet-lab";
import { answersTo } from "../support/reach";
import { execute } from "../support/stack";

const { labCommand, openstack, openstackAsAdmin } = packetLab;
const [NEIGHBOUR, MACHINE] = ["10.1.41.5", "10.1.40.11"];
let cluster, balancer, address;

beforeAll(async () => {
  await packetLab.startOpenStack();
  for (const command of [
    "network create main-network",
    "subnet create main-subnet --network main-network --subnet-range 10.1.32.0/20 --allocation-pool start=10.1.33.2,end=10.1.33.200",
    "router create main --external-gateway public",
    "router add subnet main main-subnet",
    "security group create monitoring",
    "security group create neighbours",
    "security group rule create neighbours --protocol tcp",
    `port create neighbour --network main-network --security-group neighbours --fixed-ip subnet=main-subnet,ip-address=${NEIGHBOUR}`,
    "server create neighbour --flavor small --image blank --port neighbour --wait",
  ]) {
    await openstack(command);
  }
  balancer = await openstack("loadbalancer create --name main --vip-subnet-id main-subnet --wait");
  address = (await openstack("floating ip create public --port", balancer.vip_port_id)).floating_ip_address;
  const amphorae = await openstackAsAdmin("loadbalancer amphora list --loadbalancer main");
  const shown = await Promise.all(
    amphorae.map(({ id }) => openstackAsAdmin("loadbalancer amphora show", id)),
  );
  const settings = changed(labSettings("examples/Pulumi.d4science.yaml"), {
    allowedCidrs: ["198.51.100.0/24"],
    "network.directSsh": undefined,
    bastion: { flavor: "small" },
    "ingress.loadBalancerId": balancer.id,
    "ingress.balancerAddresses": shown.map(({ vrrp_ip }) => vrrp_ip),
    "ingress.keyPair": undefined,
    "ingress.routes.0.addresses": [NEIGHBOUR],
  });
  cluster = await PacketCluster.create("tier", settings);
  cluster.answer("neighbour", [8080], labCommand("in", "neighbour"));
  await cluster.up();
});

const expectServed = () =>
  eventually(async () => {
    const portal = { address, port: 80, host: "portal.example.org" };
    expect(await answersTo(office, { portal }, { calls: 8 })).toEqual({ portal: 8 });
  }, 120);

test("the tier serves at the address of the balancer that exists", async () => {
  expect(cluster.outputs.ingressAddress).toBe(address);
  await expectServed();
});

test("a neighbour can't claim a client's address, which it could if the tier admitted it", async () => {
  const curl = [
    "curl",
    "-sf",
    "-m",
    "5",
    "--noproxy",
    "*",
    "--haproxy-protocol",
    "-H",
    "Host: portal.example.org",
    `http://${MACHINE}/`,
  ];
  const forges = async () => (await execute([...labCommand("in", "neighbour"), ...curl])).ok;
  expect(await forges()).toBe(false);
  await cluster.up({
    "ingress.balancerAddresses": [...cluster.settings.ingress.balancerAddresses, NEIGHBOUR],
  });
  await eventually(async () => expect(await forges()).toBe(true), 60);
});

test("destroy takes its listeners away, and leaves the balancer", async () => {
  await cluster.destroy();
  expect(await openstack("loadbalancer show main")).toMatchObject({
    id: balancer.id,
    listeners: "",
    provisioning_status: "ACTIVE",
  });
});
