// The inside ports of further distributions, by real connections. reach.packets.test.ts has those of k0s.
import { distributions } from "../../components/model/distributions";
import { office, PacketCluster, productionStack, stranger } from "../support/packet-lab";
import { reachTable } from "../support/reach";
import { expectReach, insidePortTargets } from "../support/whole-cluster";

const OVN = { "openstack.loadBalancerProvider": "ovn", "openstack.allowUncheckedFloatingIp": true };
const TWO_NODES = { "nodeGroups.control.nodes": 1, "nodeGroups.workers.nodes": 1, bastion: undefined };

let cluster;
afterEach(() => cluster.destroy());

test.each([
  ["rke2", "ovn", OVN],
  ["openshift", "amphora", {}],
])("the inside port of %s answers the senders of the table with %s", async (distribution, mode, ofMode) => {
  cluster = await PacketCluster.create(
    distribution,
    productionStack({ ...ofMode, ...TWO_NODES, distribution }),
  );
  await cluster.up();
  const [port] = distributions[distribution].insidePorts;
  cluster.answer("control-1", [port]);
  const senders = {
    Office: office,
    Stranger: stranger,
    Worker: cluster.machine("workers-1"),
    "Control plane": cluster.machine("control-1"),
  };
  const targets = insidePortTargets(cluster, port);
  const rows = Object.keys(targets).map((name) => [
    name,
    reachTable("openstack", mode).targets[name].filter((sender) => sender in senders),
  ]);
  const table = { senders: Object.keys(senders), targets: Object.fromEntries(rows) };
  await expectReach(table, senders, targets);
});
