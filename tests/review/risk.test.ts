import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  component,
  create,
  dynamic,
  itemsOf,
  nodeGroup,
  openstack,
  remove,
  replace,
  reviewOf,
  same,
  state,
  update,
} from "../support/digest";

const served = (port) => ({ port, groups: [], allowedCidrs: [] });
const NOTHING_LOST = "No machine is replaced or deleted, and no disk is lost.";
const [workerGroup, [worker]] = nodeGroup("workers", "worker", 1);

function verdict(...steps) {
  const { level, text } = reviewOf(steps);
  return [level, ...itemsOf(text)];
}

describe("a server", () => {
  test.each([
    ["new tags", { tags: ["a"] }, "safe"],
    ["another flavor", { flavorId: "2" }, "disruptive"],
    ["an input that nobody has heard of", { novelty: 1 }, "disruptive"],
    ["another image, for which Nova wipes it", { imageId: "2" }, "destructive"],
  ])("updated with %s", (_, inputs, level) => {
    expect(verdict(workerGroup, update(worker, inputs))[0]).toBe(level);
  });

  test("that is replaced counts once", () => {
    expect(verdict(workerGroup, replace(worker))).toEqual([
      "destructive",
      "**1 machine is replaced:** `prod-workers-1`.",
      "1 boot disk is lost, and no data disk.",
    ]);
  });

  test("that an interrupted run has left to delete counts, though its successor stays", () => {
    const leftOver = { ...remove({ ...worker, id: "old", delete: true }), op: "delete-replaced" };
    expect(verdict(workerGroup, leftOver, same(worker))).toContain(
      "**1 machine is deleted:** `prod-workers-1`.",
    );
  });

  test("that a refresh found gone is built anew, and not deleted", () => {
    expect(verdict(workerGroup, remove(worker), create(worker))).toEqual([
      "disruptive",
      NOTHING_LOST,
      expect.stringContaining("**1 machine is missing, and is built anew:** `prod-workers-1`."),
    ]);
  });

  test("that is retained is not called deleted", () => {
    expect(verdict(workerGroup, remove({ ...worker, retainOnDelete: true }))).toEqual([
      "safe",
      NOTHING_LOST,
      "Left in place, but no longer managed: `prod-workers-1`.",
    ]);
  });

  test("in a step that a later Pulumi adds is taken for lost", () => {
    expect(verdict(workerGroup, { ...same(worker), op: "transmute" })[0]).toBe("destructive");
  });
});

describe("with libvirt's provider driver", () => {
  const cluster = component("LibvirtCluster", "cluster", { groups: { db: "worker", lb: "balancer" } });
  const volume = (name, inputs) => state("libvirt:index/volume:Volume", name, inputs, cluster);
  const domain = state("libvirt:index/domain:Domain", "cluster-db-1", { name: "prod-db-1" }, cluster);
  const boot = volume("cluster-db-1-boot");

  test("a domain that is replaced on the same boot disk only restarts", () => {
    expect(verdict(same(cluster), same(boot), replace(domain, { memory: 1 }))).toEqual([
      "disruptive",
      NOTHING_LOST,
      "**1 machine restarts:** `prod-db-1`.",
    ]);
  });

  test("with a new boot disk it is replaced", () => {
    expect(verdict(same(cluster), replace(boot), replace(domain))[1]).toContain("1 machine is replaced");
  });

  test("a data disk is a loss, and an image is none", () => {
    const data = volume("cluster-db-1-data-etcd", { name: "prod-db-1-0a1b2c3d-data-etcd.qcow2" });
    expect(verdict(same(cluster), remove(data), remove(volume("image", { source: "debian.qcow2" })))).toEqual(
      ["destructive", "**1 disk is lost:** `prod-db-1-data-etcd`."],
    );
  });
});

describe("the quorum", () => {
  const ACTS = { k: same, d: remove, r: replace, a: create, s: (old) => update(old, { flavorId: "2" }) };

  /** A letter for each control plane: kept, deleted, replaced, added or restarted. */
  function steps(fates, { awaited = true, cluster = "prod" } = {}) {
    const [kept, servers, group] = nodeGroup("control", "control-plane", fates.length, cluster);
    const waits = servers.map(({ inputs }) => same(state(dynamic("Readiness"), inputs.name, {}, group)));
    return [kept, servers.map((server, i) => ACTS[fates[i]](server)), awaited ? waits : []];
  }
  const quorums = (...all) => verdict(all).filter((line) => line.includes("quorum"));

  test.each([
    ["kkka", "keeps its quorum: none of it goes down"],
    ["kkd", "keeps its quorum: 2 of 3 up at worst, 2 needed"],
    ["krk", "keeps its quorum: 2 of 3"],
    ["sss", "keeps its quorum: 2 of 3"],
    ["rrkkk", "keeps its quorum: 3 of 5"],
    ["s", "**loses its quorum** until the restart is over: 0 of 1"],
    ["rsk", "**loses its quorum** until the restart is over: 1 of 3"],
    [
      "kda",
      "**loses its quorum**: 1 of 2 up at worst, 2 needed. Take the machines that go out of etcd first",
    ],
    ["rrr", "**loses its quorum**: 0 of 3 up at worst, 2 needed. A rebuilt machine comes back empty"],
  ])("of %s: %s", (fates, expected) => {
    expect(quorums(steps(fates))).toEqual([expect.stringContaining(expected)]);
  });

  test("is lost by restarts that nothing waits for", () => {
    expect(quorums(steps("ssk", { awaited: false }))[0]).toContain("loses its quorum");
  });

  test("is each cluster's own", () => {
    expect(quorums(steps("r", { cluster: "a" }), steps("kkkkk", { cluster: "b" }))).toEqual([
      expect.stringMatching(/`a` \*\*loses/),
      expect.stringMatching(/`b` keeps/),
    ]);
  });
});

describe("other resources", () => {
  const address = {
    ...state(openstack("networking", "FloatingIp"), "api"),
    outputs: { address: "203.0.113.5" },
  };
  const key = state("tls:index/privateKey:PrivateKey", "login");

  test.each([
    ["destructive", "**Deleted:** the public address `203.0.113.5`.", remove(address)],
    ["destructive", "**Replaced:** the key or random value `login`.", replace(key)],
    [
      "disruptive",
      "**Replaced:** the balanced port `api-80`.",
      replace(state(openstack("loadbalancer", "Pool"), "api-80")),
    ],
    ...["LibvirtCluster", "StackitCluster", "KubeApiLoadBalancer"].map((kind) => [
      "disruptive",
      "**Deleted:** the balanced port `lab-8443`.",
      update(component(kind, "lab", { ports: [served(6443), served(8443)] }), { ports: [served(6443)] }),
    ]),
  ])("%s: %s", (level, line, steps) => {
    expect(verdict(steps)).toEqual([level, NOTHING_LOST, line]);
  });

  test("a key that goes, a guard and a rule cost nothing", () => {
    const rule = state(openstack("networking", "SecGroupRule"), "rule");
    expect(verdict(remove(key), remove(state(dynamic("Guard"), "guard")), remove(rule))).toEqual([
      "safe",
      NOTHING_LOST,
    ]);
  });

  describe.each([dynamic("Novelty"), "aws:s3/bucket:Bucket", openstack("objectstorage", "Container")])(
    "%s",
    (type) => {
      test.each([
        ["create", "disruptive", create],
        ["update", "disruptive", (old) => update(old, { a: 1 })],
        ["replace", "destructive", replace],
        ["delete", "destructive", remove],
      ])("is unknown, so to %s it is %s, and said", (_, level, act) => {
        expect(verdict(act(state(type, "thing")))).toEqual([
          level,
          NOTHING_LOST,
          expect.stringMatching(/can't judge.*`thing`/),
        ]);
      });
    },
  );
});

test("a wait for the nodes that no change explains is said", () => {
  const ready = state(dynamic("KubeadmReady"), "kubernetes", { incarnations: { "workers-1": "1" } });
  expect(verdict(update(ready, {}))).toContainEqual(expect.stringContaining("A node is not Ready"));
  expect(verdict(update(ready, { incarnations: {} }))).toEqual(["safe", NOTHING_LOST]);
});

test("what a drain may lose is said when it changes", () => {
  const roster = (inputs) => state(dynamic("KubeadmRoster"), "kubernetes", inputs);
  const consents = { discardEmptyDirs: true, discardUnmanagedPods: true, forceLeave: ["prod-workers-2"] };
  expect(verdict(update(roster({}), consents))).toEqual([
    "disruptive",
    NOTHING_LOST,
    expect.stringMatching(/emptyDir data.* `install.discardEmptyDirs` is set/),
    expect.stringMatching(/nothing starts again.* `install.discardUnmanagedPods` is set/),
    expect.stringMatching(/without a full drain.* now has `prod-workers-2`/),
  ]);
  expect(verdict(update(roster(consents), { drainSeconds: 5 }))).toEqual(["safe", NOTHING_LOST]);
});

test("allowing an unchecked floating IP is not safe, and is said only when it changes", () => {
  const api = component("KubeApiLoadBalancer", "api", {});
  const allowing = component("KubeApiLoadBalancer", "api", { allowUncheckedFloatingIp: true });
  expect(verdict(update(api, allowing.inputs))).toEqual([
    "disruptive",
    NOTHING_LOST,
    "**A public address may send calls to dead servers:** `openstack.allowUncheckedFloatingIp` is set.",
  ]);
  expect(verdict(same(allowing), update(worker, { tags: ["a"] }))).toEqual(["safe", NOTHING_LOST]);
});

test("nodes of install join, leave and restart, in those words", () => {
  const member = (number) =>
    state(dynamic("KubeadmMember"), `kubernetes-workers-${number}`, {
      host: { name: `prod-workers-${number}` },
    });
  expect(
    verdict(
      workerGroup,
      update(worker, { flavorId: "2" }),
      same(member(1)),
      remove(member(2)),
      create(member(3)),
      replace(member(4)),
    ),
  ).toEqual([
    "disruptive",
    NOTHING_LOST,
    "**1 machine restarts:** `prod-workers-1`. No drain comes before the restart of `prod-workers-1`.",
    "`prod-workers-3` joins the cluster.",
    "`prod-workers-2` is drained and leaves the cluster.",
    "`prod-workers-4` is drained, leaves the cluster and joins again.",
  ]);
});

test("every kind of the package's own resources is known to the summary", () => {
  const source = readFileSync(join(__dirname, "../../components/providers.ts"), "utf8");
  const kinds = [...source.matchAll(/^ {2}([A-Z]\w+):/gm)].map(([, kind]) => kind);
  expect(kinds.length).toBeGreaterThan(20);
  const unjudged = kinds.filter((kind) =>
    verdict(create(state(dynamic(kind), "it")))
      .join()
      .includes("can't judge"),
  );
  expect(unjudged).toEqual(["KubeadmManifests"]);
});

describe("a route whose servers all go down at once is named", () => {
  const tier = same(
    component("HaproxyL7Tier", "ingress", { routes: { "shop.test/": { group: "apps", port: 80 } } }),
  );
  const [apps, [first, second, third]] = nodeGroup("apps", "worker", 3);

  test.each([
    ["all are replaced", [replace(first), replace(second)], true],
    ["one is replaced and the other deleted", [replace(first), remove(second)], true],
    ["one stays", [replace(first), same(second)], false],
    ["a new one comes before the others go", [remove(first), remove(second), create(third)], false],
  ])("%s", (_, steps, isNamed) => {
    expect(
      verdict(tier, apps, steps).includes(
        "**All of `apps` is down at once,** so nothing serves `shop.test/`.",
      ),
    ).toBe(isNamed);
  });
});
