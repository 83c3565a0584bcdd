// How long each provider goes on sending calls to an API server that has fallen silent.
import { eventually } from "../support/eventually";
import { atMost, figure, secondsOf } from "../support/figures";
import { PacketCluster, productionStack } from "../support/packet-lab";
import { answersTo } from "../support/reach";

test.each(["amphora", "ovn"])("with %s", async (provider) => {
  const settings = productionStack({
    "openstack.loadBalancerProvider": provider,
    "api.public": false,
    "nodeGroups.control.nodes": 2,
    "nodeGroups.workers.nodes": 1,
    bastion: undefined,
  });
  const cluster = await PacketCluster.create(`silent-${provider}`, settings);
  await cluster.up();
  for (const key of ["control-1", "control-2"]) cluster.answer(key, [6443]);

  const api = { address: cluster.api.private, port: 6443, tls: true };
  const allAnswered = async () =>
    (await answersTo(cluster.machine("workers-1"), { api }, { calls: 12, seconds: 0.5 })).api === 12;
  const isOnline = ({ operating_status }) => operating_status === "ONLINE";

  const times = [];
  for (let round = 0; round < 3; round++) {
    await eventually(async () => {
      expect((await cluster.members(6443)).filter(isOnline)).toHaveLength(2);
      expect(await allAnswered()).toBe(true);
    });
    await cluster.setLink("control-2", "down");
    const seconds = await secondsOf(async () => {
      expect(await allAnswered()).toBe(false);
      await eventually(async () => expect(await allAnswered()).toBe(true));
    });
    times.push(Math.round(seconds));
    await eventually(async () => expect((await cluster.members(6443)).filter(isOnline)).toHaveLength(1));
    await cluster.setLink("control-2", "up");
  }
  figure(
    `dead-member: until a silent member is out, with ${provider}`,
    `${times.join(", ")} s`,
    atMost(24, Math.max(...times), " s"),
  );
  await cluster.destroy();
});
