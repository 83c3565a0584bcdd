// An ingress tier behind real amphorae, on servers that are network namespaces. openstack/cluster-openstack.drill.test.ts has guests.
import { SHOP_ROUTE, testIngressChanges } from "../support/ingress-changes";
import { PacketCluster, productionStack } from "../support/packet-lab";

let cluster;

beforeAll(async () => {
  const settings = productionStack({
    "nodeGroups.control.nodes": 1,
    "nodeGroups.workers.nodes": 1,
    ingress: { flavor: "small", routes: [SHOP_ROUTE] },
  });
  cluster = await PacketCluster.create("shop", settings);
  await cluster.up();
  cluster.answer("workers-1", [SHOP_ROUTE.port]);
});

testIngressChanges(
  () => cluster,
  () => cluster.machine("workers-1").address,
  { intervalMs: 200 },
);
