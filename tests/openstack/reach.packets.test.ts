// Who reaches what on OpenStack, by real connections.
import { eventually } from "../support/eventually";
import { PacketCluster, office, packetLab, stranger } from "../support/packet-lab";
import { randomRules, RULE_PORTS, tryEdits } from "../support/random-rules";
import { answersTo, reachTable } from "../support/reach";
import { succeed } from "../support/stack";
import {
  expectReach,
  insidePorts,
  insidePortTargets,
  NODE_PORT,
  pick,
  populate,
  wholeStack,
} from "../support/whole-cluster";

const MODES = {
  amphora: {},
  ovn: { "openstack.loadBalancerProvider": "ovn", "openstack.allowUncheckedFloatingIp": true },
  "floating-ip": { "api.mode": "floating-ip", "ingress.loadBalancer": "own" },
};

const clusters = {};

async function bringUpInTurn(stacks) {
  for (const [name, settings] of stacks) {
    clusters[name] = await PacketCluster.create(name, settings);
    await clusters[name].up();
  }
}

// The stack with amphorae mostly waits, so the others go beside it. More at once would make Neutron so slow that
// an amphora could miss the provider's time limit.
beforeAll(async () => {
  await packetLab.startOpenStack();
  const stacks = Object.keys(MODES).map((mode) => [
    mode,
    wholeStack({ "ingress.flavor": "small", ...MODES[mode] }),
  ]);
  const hasAmphorae = ([name]) => name.endsWith("amphora");
  await Promise.all(
    [stacks.filter(hasAmphorae), stacks.filter((each) => !hasAmphorae(each))].map(bringUpInTurn),
  );
});

// Starting the lab anew takes half as long as destroying these stacks.
afterAll(async () => {
  for (const cluster of Object.values(clusters)) cluster.abandon();
  await succeed(packetLab.labCommand("stop"));
});

describe.each(Object.keys(MODES))("with %s", (mode) => {
  const table = reachTable("openstack", mode);
  let cluster, senders, targets;

  beforeAll(async () => {
    cluster = clusters[mode];
    ({ senders, targets } = await populate(cluster));
  });

  test("every target answers the senders of the table, and no others", () =>
    expectReach(table, senders, targets));

  test("k0s's other inside port answers the same senders", () => {
    const own = insidePortTargets(cluster, insidePorts[1]);
    return expectReach({ ...table, targets: pick(table.targets, Object.keys(own)) }, senders, own);
  });

  test("the endpoints that KubeOne and k0s are given answer every node", async () => {
    const { kubeone, k0sctl } = cluster.outputs;
    const [, k0s] = /externalAddress: (\S+)/.exec(k0sctl);
    const given = {
      KubeOne: { address: JSON.parse(kubeone).kubeone_api.value.endpoint, port: 6443, tls: true },
      ...Object.fromEntries(insidePorts.map((port) => [port, { address: k0s, port }])),
    };
    const nodes = ["Worker", "Control plane"];
    await expectReach(
      { senders: nodes, targets: { KubeOne: nodes, 8132: nodes, 9443: nodes } },
      senders,
      given,
    );
  });

  if (mode === "floating-ip") {
    test("the summary's claims about random edits of the rules are true, and no change goes unsaid", async () => {
      cluster.answer("workers-2", RULE_PORTS);
      const address = targets["A NodePort"].addressFor.Office;
      const sources = await Promise.all(
        [office, stranger].map(
          async ({ within }) =>
            /src (\S+)/.exec(await succeed([...within, "ip", "route", "get", address]))[1],
        ),
      );
      const isAt = (key) => key.endsWith("NodeGroup::workers");
      const probesFrom = (source) =>
        [...RULE_PORTS, NODE_PORT].map((port) => ({
          source,
          address,
          port,
          isAt,
          name: `${source} to ${port}`,
        }));
      const call = async () => {
        const calls = [office, stranger].map((sender, i) =>
          answersTo(sender, Object.fromEntries(probesFrom(sources[i]).map((each) => [each.name, each])), {
            calls: 1,
          }),
        );
        return Object.assign({}, ...(await Promise.all(calls)));
      };
      // Rules take a moment to reach the switch.
      const measure = () =>
        eventually(async () => {
          const [first, second] = [await call(), await call()];
          expect(first).toEqual(second);
          return second;
        }, 90);
      const edits = randomRules([...sources.map((source) => `${source}/32`), "192.0.0.0/4"], 3);
      const configure = (edit) =>
        cluster.stack.configure({ ...cluster.settings, network: { ...cluster.settings.network, ...edit } });
      const { untruths, changed } = await tryEdits(edits, {
        stack: cluster.stack,
        configure,
        probes: sources.flatMap(probesFrom),
        measure,
      });
      expect([untruths, changed > 0]).toEqual([[], true]);
    });
  }

  // The balancer has no part in these, so one mode shows them.
  if (mode === "ovn") {
    test.each([
      ["no preset", undefined],
      ["a preset with a tunnel", "cilium"],
    ])("with %s in network.cni, the nodes answer each other as its table says", async (title, cni) => {
      await cluster.up({ "network.cni": cni });
      await expectReach(reachTable("pod-networks", title), senders, targets);
    });
  }
});
