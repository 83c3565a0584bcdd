import { generationOf, nextGeneration } from "../../components/model/generations";
import { firstNameOf, planRun } from "../../components/machines/inventory/planned-run";
import { checkSafety, recordOf } from "../../components/machines/inventory/safety";
import { changed } from "../support/openstack-changes";

const CLUSTER = {
  distribution: "kubeadm",
  discardDisks: [],
  groups: {
    control: { role: "control-plane", nodes: [1, 2, 3] },
    workers: { role: "worker", nodes: [1, 2], dataDisks: { data: {} } },
  },
};

function wanted({ groups, protect, installed, ...cluster }) {
  const defaults = { generation: 1, nodeGenerations: {}, dataDisks: {}, protect, installed };
  const named = Object.entries(groups).filter(([, group]) => group);
  return {
    ...cluster,
    groups: named.map(([name, group]) => ({ ...defaults, ...group, name, setting: `nodeGroups.${name}` })),
  };
}

/** Judges `edit` on a cluster that has been built with `first` on top of CLUSTER. */
function judged(first, edit, { off = [], rebuildsAtOnce = true } = {}) {
  const before = changed(CLUSTER, first);
  const built = wanted(before).groups.flatMap((group) =>
    group.nodes.map((number) => ({
      group: firstNameOf(group),
      number,
      isControlPlane: group.role === "control-plane",
      boot: { id: `${group.name}-${number}`, generation: generationOf(group, number) },
      dataDisks: Object.keys(group.dataDisks),
    })),
  );
  const run = planRun(wanted(changed(before, edit)), built, recordOf(planRun(wanted(before), [])));
  return checkSafety(run, { isRunning: async ({ boot }) => !off.includes(boot.id), rebuildsAtOnce });
}

/** `expected` has a part of each refusal. */
async function expectRefusals(_, first, edit, expected, options) {
  const { refusals } = await judged(first, edit, options);
  expect(refusals).toEqual(expected.map((part) => expect.stringContaining(part)));
}
const cases = (rows) => test.each(rows.map((row) => [row[0], row]))("%s", (_, row) => expectRefusals(...row));

const { workers } = CLUSTER.groups;
const renamed = (name, renamedFrom) => ({
  "groups.workers": null,
  [`groups.${name}`]: { ...workers, renamedFrom },
});

describe("data disks", () =>
  cases([
    ["one is dropped", {}, { "groups.workers.dataDisks": {} }, ["`discardDisks: [workers.data]`"]],
    ["one is renamed", {}, { "groups.workers.dataDisks": { db: {} } }, ["workers-1.data, workers-2.data"]],
    ["a node goes", {}, { "groups.workers.nodes": [1] }, ["`discardDisks: [workers-2.data]`"]],
    [
      "many nodes go, and the advice spares the one that stays",
      { "groups.workers.nodes": [1, 2, 3, 4, 5, 6, 7, 8] },
      { "groups.workers.nodes": [1] },
      ["`discardDisks: [workers-2.data, workers-3.data,"],
    ],
    ["a group goes", {}, { "groups.workers": null }, ["`renamedFrom: workers`"]],
    [
      "the entry names another node",
      {},
      { "groups.workers.nodes": [1], discardDisks: ["workers-1.data"] },
      ["[workers-1.data, workers-2.data]"],
    ],
    ["the entry names the node", {}, { "groups.workers.nodes": [1], discardDisks: ["workers-2.data"] }, []],
    ["the entry names the group", {}, { "groups.workers": null, discardDisks: ["workers.data"] }, []],
    [
      "an entry for a node is not taken for a group of that name",
      { "groups.workers-1": workers },
      { "groups.workers-1": null, discardDisks: ["workers-1.data"] },
      ["workers-1-1.data, workers-1-2.data]"],
    ],
  ]));

describe("renamedFrom", () =>
  cases([
    ["keeps all", {}, renamed("apps", "workers"), []],
    ["is misspelt", {}, renamed("apps", "wrokers"), ["those of workers would be deleted"]],
    [
      "is removed",
      renamed("apps", "workers"),
      { "groups.apps.renamedFrom": undefined },
      ["Write `renamedFrom: workers`"],
    ],
    ["is added to a group that exists", {}, { "groups.workers.renamedFrom": "pool" }, ["Remove the setting"]],
    [
      "names the second name",
      renamed("apps", "workers"),
      { "groups.apps": null, "groups.web": { ...workers, renamedFrom: "apps" } },
      ["Write `renamedFrom: workers`"],
    ],
    ["is undone", renamed("apps", "workers"), { "groups.apps": null, "groups.workers": workers }, []],
    [
      "lets an entry use the new name",
      renamed("apps", "workers"),
      { "groups.apps": null, discardDisks: ["apps.data"] },
      [],
    ],
  ]));

const rebuilt = (...numbers) => ({
  "groups.control.nodeGenerations": Object.fromEntries(numbers.map((n) => [n, 2])),
});

describe("control planes", () =>
  cases([
    ["one of three is rebuilt", {}, rebuilt(2), []],
    ["two of three are", {}, rebuilt(1, 2), ["wipe control-1, control-2 together"]],
    [
      "one is, and one is removed",
      {},
      { ...rebuilt(1), "groups.control.nodes": [1, 2] },
      ["control-1, control-3 together"],
    ],
    ["one of two is", { "groups.control.nodes": [1, 2] }, rebuilt(1), ["only with 3 control planes"]],
    [
      "the only one is",
      { "groups.control.nodes": [1] },
      rebuilt(1),
      ["add control-1.boot to `discardDisks`"],
    ],
    [
      "one is while another is off",
      {},
      rebuilt(1),
      ["while control-3 is not running"],
      { off: ["control-3"] },
    ],
    ["the one that is off is", {}, rebuilt(3), [], { off: ["control-3"] }],
    [
      "one is while another is yet to be built",
      {},
      { ...rebuilt(1), "groups.control.nodes": [1, 2, 3, 4] },
      ["control-4 is not"],
    ],
    [
      "one is removed while another is off",
      {},
      { "groups.control.nodes": [1, 2] },
      ["control-1 is not"],
      { off: ["control-1"] },
    ],
    ["all are, with install", { installed: true }, rebuilt(1, 2, 3), []],
    [
      "all are, and their boot disks are named",
      {},
      { ...rebuilt(1, 2, 3), discardDisks: ["control.boot"] },
      [],
    ],
    [
      "two are, and one is named",
      {},
      { ...rebuilt(1, 2), discardDisks: ["control-1.boot"] },
      ["add control-2.boot"],
    ],
    [
      "two of five are removed, with install",
      { installed: true, "groups.control.nodes": [1, 2, 3, 4, 5] },
      { "groups.control.nodes": [1, 3, 5] },
      [],
    ],
    [
      "two of five are removed, without install",
      { "groups.control.nodes": [1, 2, 3, 4, 5] },
      { "groups.control.nodes": [1, 3, 5] },
      ["remove one in each"],
    ],
    [
      "one of two is removed",
      { "groups.control.nodes": [1, 2] },
      { "groups.control.nodes": [1] },
      ["one member of two is no majority"],
    ],
    [
      "one of two is removed, and its boot disk is named",
      { "groups.control.nodes": [1, 2] },
      { "groups.control.nodes": [1], discardDisks: ["control-2.boot"] },
      [],
    ],
    [
      "two of three are removed, with install",
      { installed: true },
      { "groups.control.nodes": [1] },
      ["remove one in each"],
    ],
  ]));

const protect = { protect: true };
const lifted = { "groups.control.unprotectedNodes": [3] };

describe("protect", () =>
  cases([
    ["stops a rebuild", protect, rebuilt(3), ["write `unprotectedNodes: [3]` in nodeGroups.control"]],
    ["is lifted in the run that rebuilds", protect, { ...rebuilt(3), ...lifted }, []],
    [
      "is not on libvirt",
      protect,
      { ...rebuilt(3), ...lifted },
      ["run `pulumi up` first"],
      { rebuildsAtOnce: false },
    ],
    [
      "is lifted too late for a removal",
      protect,
      { "groups.control.nodes": [1, 2], protect: false },
      ["`pulumi up` first"],
    ],
    ["was lifted before a removal", { ...protect, ...lifted }, { "groups.control.nodes": [1, 2] }, []],
    ["lets a worker be rebuilt", protect, { "groups.workers.generation": 2 }, []],
    [
      "covers a disk that is named only now",
      protect,
      { "groups.workers.nodes": [1], discardDisks: ["workers-2.data"] },
      ["`protect` covers"],
    ],
    [
      "does not cover one that was named before",
      { ...protect, discardDisks: ["workers-2.data"] },
      { "groups.workers.nodes": [1] },
      [],
    ],
  ]));

describe("distribution", () =>
  cases([
    ["can't change", {}, { distribution: "talos" }, ["can't change from kubeadm to talos"]],
    ["can while no machine stands", { groups: {} }, { distribution: "talos" }, []],
  ]));

describe("the cloud's project", () =>
  cases([
    ["can't change", { projectId: "a" }, { projectId: "b" }, ["is in the project a, but"]],
    ["may be new to the record", {}, { projectId: "b" }, []],
  ]));

describe("generations", () => {
  test.each([
    ["1.1", undefined, "1.1"],
    ["1.2", "1.1", "1.2"],
    ["1.1", "1.2", "1.2"],
    ["1.1", "2.1", "2.1"],
    ["2.1", "1.3", "2.1"],
    ["1.10", "1.9", "1.10"],
  ])("%s on a machine built at %s gives %s", (wish, built, next) =>
    expect(nextGeneration(wish, built)).toBe(next),
  );

  cases([
    [
      "a higher entry under a lower generation is unclear",
      { "groups.workers.generation": 2 },
      { "groups.workers.generation": 1, "groups.workers.nodeGenerations": { 1: 2 } },
      ["write `generation: 2`"],
    ],
  ]);

  test("a number that is too low is warned of, and one that was removed is not", async () => {
    const after = (entries) =>
      judged({ "groups.workers.nodeGenerations": { 1: 3 } }, { "groups.workers.nodeGenerations": entries });
    expect((await after({ 1: 2 })).warnings).toEqual([expect.stringContaining("the last rebuild was at 3")]);
    expect(await after({})).toEqual({ refusals: [], warnings: [] });
  });
});

test("an entry that this run does not need is warned of", async () => {
  const discardDisks = ["workers-1.data", "workers-2.data", "workers.old", "control.boot"];
  const { warnings } = await judged({}, { discardDisks, "groups.workers.nodes": [1] });
  expect(warnings).toEqual([expect.stringContaining("names workers-1.data, workers.old, control.boot,")]);
});
