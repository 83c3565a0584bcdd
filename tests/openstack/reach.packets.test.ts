// Who reaches what on OpenStack, by real connections. Each first machine of a group sends, and each second listens.
import { distributions } from "../../components/model/distributions";
import { eventually } from "../support/eventually";
import { PacketCluster, office, packetLab, productionStack, stranger } from "../support/packet-lab";
import { randomRules, RULE_PORTS, tryEdits } from "../support/random-rules";
import { answersTo, measureReach, reachTable } from "../support/reach";
import { succeed } from "../support/stack";

const MODES = {
  amphora: {},
  ovn: { "openstack.loadBalancerProvider": "ovn", "openstack.allowUncheckedFloatingIp": true },
  "floating-ip": { "api.mode": "floating-ip" },
};
const [POD, ETCD, KUBELET, NODE_PORT, ROUTED_PORT] = ["10.244.1.5", 2379, 10250, 30999, 30080];

/** Every kind of machine, with k0s for its two inside ports. */
function wholeStack(mode) {
  return productionStack({
    ...MODES[mode],
    distribution: "k0s",
    "network.cni": "calico-native",
    "network.podCidr": "10.244.0.0/16",
    "nodeGroups.control.nodes": 2,
    "nodeGroups.workers.nodes": 2,
    ingress: {
      flavor: "small",
      loadBalancer: mode === "floating-ip" ? "own" : "cluster",
      routes: [{ host: "shop.test", group: "workers", port: ROUTED_PORT }],
    },
  });
}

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
  const stacks = Object.keys(MODES).map((mode) => [mode, wholeStack(mode)]);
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

const pick = (all, names) => Object.fromEntries(names.map((name) => [name, all[name]]));

/** Rules take a moment to reach the switch, and a balancer to trust its members. */
function expectReach(table, senders, targets) {
  const chosen = [pick(senders, table.senders), pick(targets, Object.keys(table.targets))];
  return eventually(async () => expect(await measureReach(...chosen)).toEqual(table), 90);
}

function insidePortTargets({ api }, port) {
  return {
    "An inside port at the public address": { address: api.public, port },
    "An inside port at the private address": { address: api.private, port },
  };
}

/** Gives the first worker a pod's address, with the routes that a pod network without a tunnel would make. */
async function addPod(cluster) {
  const worker = cluster.machine("workers-1");
  await succeed([...worker.within, "ip", "address", "add", POD, "dev", "lo"]);
  for (const key of ["control-1", "control-2", "workers-2", "ingress-1", "ingress-2", "bastion"]) {
    await succeed([...cluster.machine(key).within, "ip", "route", "add", POD, "via", worker.address]);
  }
  await packetLab.openstack(
    "router add route",
    cluster.name,
    "--route",
    `destination=${POD}/32,gateway=${worker.address}`,
  );
  return { within: worker.within, source: POD };
}

describe.each(Object.keys(MODES))("with %s", (mode) => {
  const table = reachTable("openstack", mode);
  const { insidePorts } = distributions.k0s;
  let cluster, senders, targets;

  beforeAll(async () => {
    cluster = clusters[mode];
    for (const number of [1, 2]) {
      cluster.answer(`control-${number}`, [6443, ETCD, ...insidePorts]);
      cluster.answer(`workers-${number}`, [KUBELET, NODE_PORT, ROUTED_PORT]);
    }
    await cluster.answerAsMetadataService();

    const machines = {
      Bastion: "bastion",
      Worker: "workers-1",
      "Control plane": "control-1",
      Ingress: "ingress-1",
    };
    senders = { Office: office, Stranger: stranger, Pod: await addPod(cluster) };
    for (const [sender, key] of Object.entries(machines)) senders[sender] = cluster.machine(key);

    const [control, worker, ingress] = await Promise.all(
      ["control-2", "workers-2", "ingress-2"].map(async (key) => {
        const exposed = await cluster.expose(key);
        return { address: cluster.machine(key).address, addressFor: { Office: exposed, Stranger: exposed } };
      }),
    );
    const { api, outputs } = cluster;
    targets = {
      "The API at its public address": { address: api.public, port: 6443, tls: true },
      "The API at its private address": { address: api.private, port: 6443, tls: true },
      "The API on a control plane": { ...control, port: 6443, tls: true },
      ...insidePortTargets(cluster, insidePorts[0]),
      "SSH at the bastion's public address": { address: outputs.bastionAddress, port: 22 },
      "SSH on a control plane": { ...control, port: 22 },
      "SSH on a worker": { ...worker, port: 22 },
      "SSH on an ingress machine": { ...ingress, port: 22 },
      etcd: { ...control, port: ETCD },
      "The kubelet": { ...worker, port: KUBELET },
      "A NodePort": { ...worker, port: NODE_PORT },
      "A NodePort that a route names": { ...worker, port: ROUTED_PORT },
      "The ingress at its public address": {
        address: outputs.cluster.ingressAddress,
        port: 80,
        host: "shop.test",
      },
      "Port 80 on an ingress machine": { ...ingress, port: 80, host: "shop.test" },
      "The ingress's statistics": { ...ingress, port: 8404 },
      "The metadata service": { address: "169.254.169.254", port: 80 },
    };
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
