// The tables in tests/reach, by real connections through what the engine has built on libvirt.
// The first machine of each kind is called, and the second calls.
import { X509Certificate } from "node:crypto";
import { join } from "node:path";
import { writeBootSector } from "../support/boot-sector";
import { answerOn, client, ip, routedClient } from "../support/libvirt-clients";
import { eventually } from "../support/eventually";
import { LibvirtLab } from "../support/libvirt-lab";
import { randomRules, RULE_PORTS, tryEdits } from "../support/random-rules";
import { answersTo, measureReach, reachTable } from "../support/reach";
import { succeed } from "../support/stack";
import { haproxyOf, standInGuest, withoutLogins } from "../support/stand-in-guests";

const [GATEWAY, VIRTUAL, POD] = ["10.31.0.1", "10.31.0.10", "10.244.1.5"];
const MACHINES = {
  "lb-1": "10.31.0.11",
  "lb-2": "10.31.0.12",
  "control-1": "10.31.0.20",
  "control-2": "10.31.0.21",
  "workers-1": "10.31.0.30",
  "workers-2": "10.31.0.31",
};
const NODE_PORTS = [22, 2379, 6443, 8132, 9099, 9100, 9101, 9102, 9345, 9443, 10250, 30080, 30081];

const at = (machine: string, port: number) => ({ machine, address: MACHINES[machine], port });
const balanced = (port: number, more = {}) => ({ machine: "lb-1", address: VIRTUAL, port, ...more });

/** Where a row has several, each must answer the same senders. */
const targetsFor = (insidePorts: number[]) => ({
  "The API": [balanced(6443)],
  "The API server on a control plane": [at("control-1", 6443)],
  "k0s's or RKE2's inside ports": insidePorts.flatMap((port) => [balanced(port), at("control-1", port)]),
  "SSH on a control plane": [at("control-1", 22)],
  "SSH on a worker": [at("workers-1", 22)],
  "SSH on a balancer": [at("lb-1", 22)],
  etcd: [at("control-1", 2379)],
  "The kubelet": [at("control-1", 10250), at("workers-1", 10250)],
  "A NodePort": [at("workers-1", 30081), at("control-1", 30080)],
  "A NodePort that a route leads to": [at("workers-1", 30080)],
  "A port that a rule opens to the office": [at("workers-1", 9100), at("lb-1", 9100)],
  "A port that a rule without `from` opens": [at("workers-1", 9101)],
  "A port that a group's rule opens to the control planes": [at("workers-1", 9102)],
  "Any other port of a node": [at("workers-1", 9099), at("control-1", 9099)],
  "Any other port of a balancer": [at("lb-1", 9099), at("lb-1", 30081)],
  "The ingress": [balanced(80, { host: "shop.test" }), balanced(443, { host: "shop.test", tls: true })],
  "The ingress's statistics": [at("lb-1", 8404)],
});

describe.each(["nat", "route", "bridge"])("%s", (mode) => {
  const office = mode === "bridge" ? "10.31.0.50" : "192.0.2.2";
  const [distribution, insidePorts] = mode === "bridge" ? ["rke2", [9345]] : ["k0s", [8132, 9443]];
  const targets = targetsFor(insidePorts);
  const on: Record<string, string[]> = {};
  const servers = [];
  let lab, stack, settings, haproxy;

  async function plugInClients() {
    const neighbour = (link, address) => client(lab, link, `${address}/24`, `link set ${link} master br0`);
    const isBridge = mode === "bridge";
    on.office = await (isBridge ? neighbour("office", office) : routedClient(lab, "office", "192.0.2"));
    on.stranger = await (isBridge
      ? neighbour("other", "10.31.0.51")
      : routedClient(lab, "other", "198.51.100"));
  }

  async function standInForGuests() {
    for (const [key, address] of Object.entries(MACHINES)) {
      on[key] = await standInGuest(lab, `c-${key}`, `${address}/24`, GATEWAY);
      const pods = key === "workers-2" ? `address add ${POD}/32 dev lo` : `route add ${POD} via 10.31.0.31`;
      await ip(on[key].at(-1), pods);
      servers.push(await answerOn(on[key], key.startsWith("lb") ? [22, 9099, 9100, 30081] : NODE_PORTS));
    }
    await ip(on["lb-1"].at(-1), `address add ${VIRTUAL}/32 dev eth0`);
  }

  async function expectTable(table) {
    const calls = Object.keys(table.targets).flatMap((row) =>
      targets[row].map((target) => ({ row, target, name: `${row} (${target.address}:${target.port})` })),
    );
    const targetsOf = (some) => Object.fromEntries(some.map(({ name, target }) => [name, target]));

    await haproxy?.end();
    haproxy = await haproxyOf(stack, "lb-1", on["lb-1"]);
    // A refusal counts only if the target answers on its own machine.
    for (const machine of ["control-1", "workers-1", "lb-1"]) {
      const own = targetsOf(calls.filter(({ target }) => target.machine === machine));
      await eventually(async () => {
        const counts = await answersTo({ within: on[machine] }, own, { calls: 1 });
        expect(Object.keys(own).filter((name) => !counts[name])).toEqual([]);
      });
    }

    const senders = {
      Office: { within: on.office },
      Stranger: { within: on.stranger },
      Host: { within: lab.within },
      Worker: { within: on["workers-2"] },
      "Control plane": { within: on["control-2"] },
      Balancer: { within: on["lb-2"] },
      Pod: { within: on["workers-2"], source: POD },
    };
    const chosen = Object.fromEntries(table.senders.map((name) => [name, senders[name]]));
    const expected = Object.fromEntries(calls.map(({ name, row }) => [name, table.targets[row]]));
    await eventually(
      async () => expect((await measureReach(chosen, targetsOf(calls))).targets).toEqual(expected),
      90,
    );
  }

  beforeAll(async () => {
    lab = await LibvirtLab.start();
    if (mode === "bridge") {
      await ip(lab.namespace, "link add br0 up type bridge");
      await ip(lab.namespace, `address add ${GATEWAY}/24 dev br0`);
    }
    const tiny = { cpus: 1, memoryMiB: 128 };
    const group = (role, firstAddress) => ({ ...tiny, role, nodes: 2, firstAddress });
    settings = {
      backend: "libvirt",
      distribution,
      image: writeBootSector(join(lab.folder, "idle.img"), "idle"),
      allowedCidrs: mode === "nat" ? [] : [office],
      network: { cidr: "10.31.0.0/24", podCidr: "10.244.0.0/16" },
      nodeGroups: { control: group("control-plane", "10.31.0.20"), workers: group("worker", "10.31.0.30") },
      ingress: { routes: [{ host: "shop.test", group: "workers", port: 30080, tls: "generate" }] },
      libvirt: {
        ...{ mode, virtualAddress: VIRTUAL, balancers: 2, balancer: tiny },
        ...(mode === "bridge" && { bridge: "br0" }),
      },
    };
    stack = await lab.stack("c", settings, { env: withoutLogins(lab) });
    await stack.up();
    await plugInClients();
    await standInForGuests();
  });

  afterAll(async () => {
    await Promise.all([...servers, haproxy].map((server) => server?.end()));
    await lab.stop();
  });

  test("who gets an answer", () => expectTable(reachTable("libvirt", mode)));

  if (mode === "nat") {
    test("a generated certificate is issued anew in its last 90 days, and HAProxy's files get it", async () => {
      const hello = ["openssl", "s_client", "-connect", `${VIRTUAL}:443`, "-servername", "shop.test"];
      const served = async () => new X509Certificate(await succeed([...on["lb-1"], ...hello])).serialNumber;
      const before = await served();
      await stack.ageCertificates(80);
      const { changes } = await stack.up();
      expect(changes).toContain("update Push cluster-lb-1-configuration");
      expect(changes.filter((change) => change.includes("Libvirt"))).toEqual([]);

      await haproxy.end();
      haproxy = await haproxyOf(stack, "lb-1", on["lb-1"]);
      expect(await eventually(served)).not.toBe(before);
    });

    test("the office has a way to the host, and settings that promise it more are refused", async () => {
      servers.push(await answerOn(lab.within, [8000]));
      const toHost = await answersTo({ within: on.office }, { host: { address: GATEWAY, port: 8000 } });
      expect(toHost.host).toBeGreaterThan(0);
      stack.configure({ ...settings, allowedCidrs: [office] });
      expect(await stack.refusal()).toMatch(/allowedCidrs is .*only the host reaches the machines/);
    });
  } else {
    test("a preset, rules and nodePorts change that on the running machines", async () => {
      const running = await lab.virsh("list");
      const rules = [{ ports: 9100, from: [office] }, { ports: 9101 }];
      stack.configure({
        ...settings,
        network: { ...settings.network, cni: "calico-vxlan", nodePorts: [office], rules },
        nodeGroups: {
          ...settings.nodeGroups,
          workers: { ...settings.nodeGroups.workers, rules: [{ ports: 9102, from: "control" }] },
        },
        ingress: { ...settings.ingress, allowedCidrs: [office], metricsAllowedCidrs: [office] },
      });
      const { changes } = await stack.up();
      expect(changes.filter((change) => change.includes("Libvirt"))).toEqual([
        "update LibvirtFilter cluster",
      ]);
      expect(await lab.virsh("list")).toBe(running);
      await expectTable(reachTable("libvirt-narrowed", "route and bridge"));
    });
  }

  if (mode === "route") {
    test("the summary's claims about random edits of the rules are true, and no change goes unsaid", async () => {
      const senders = { [office]: on.office, "198.51.100.2": on.stranger };
      const targets = [...[...RULE_PORTS, 30081].map((port) => at("workers-1", port)), at("lb-1", 9100)];
      const named = (source) =>
        targets.map((target) => ({
          ...target,
          source,
          name: `${source} to ${target.machine}:${target.port}`,
        }));
      const probes = Object.keys(senders)
        .flatMap(named)
        .map((probe) => ({ ...probe, isAt: (key) => key.endsWith(`group ${probe.machine.split("-")[0]}`) }));
      const measure = async () => {
        const calls = Object.entries(senders).map(([source, within]) =>
          answersTo({ within }, Object.fromEntries(named(source).map((each) => [each.name, each])), {
            calls: 1,
          }),
        );
        return Object.assign({}, ...(await Promise.all(calls)));
      };
      const edits = randomRules(["192.0.2.0/24", office, "198.51.100.0/24", "192.0.0.0/5"], 5);
      const configure = (edit) => stack.configure({ ...settings, network: { ...settings.network, ...edit } });
      const { untruths, changed } = await tryEdits(edits, { stack, configure, probes, measure });
      expect([untruths, changed > edits.length]).toEqual([[], true]);
    });
  }
});
