// Random sequences of edits, failed runs and retries, and what must hold after each run.
//
// A `world` is a cluster, real or modelled. Its `up(settings, failure)` gives `{ ok, output }`. Its `disks()` gives
// what tells each disk from any other, by names such as `workers-1.data` and `control-2.boot`. Its `stop(node)`
// switches a machine off, and its `stopped()` lists those that are off.
import fc from "fast-check";

const DISKS = ["data", "logs"];
const number = fc.integer({ min: 1, max: 4 });
const pick = fc.nat(5);

const entry = ({ nodeGroups }, index) => Object.entries(nodeGroups)[index % Object.keys(nodeGroups).length];
const nodeOf = ({ nodes }, index) => nodes[index % nodes.length];

function toggleNode(group, node) {
  const others = group.nodes.filter((each) => each !== node);
  group.nodes = others.length < group.nodes.length ? others : [...others, node].sort();
  group.nodeGenerations = Object.fromEntries(
    Object.entries(group.nodeGenerations).filter(([key]) => +key !== node),
  );
}

function rename(settings, index, saysSo) {
  const [name, group] = entry(settings, index);
  const { [name]: _, ...others } = settings.nodeGroups;
  const renamedFrom = saysSo ? (group.renamedFrom ?? name) : undefined;
  settings.nodeGroups = { ...others, [`${name}x`]: { ...group, renamedFrom } };
}

/** Each changes the settings in place. `a` picks a group, and `b` is a number from 1 to 4. */
const EDITS = {
  toggleNode: (settings, a, b) => toggleNode(entry(settings, a)[1], b),
  toggleDisk(settings, a, b) {
    const [, group] = entry(settings, a);
    const { [DISKS[b % 2]]: had, ...others } = group.dataDisks;
    group.dataDisks = had ? others : { ...others, [DISKS[b % 2]]: { sizeGiB: 1 } };
  },
  setGeneration: (settings, a, b) => (entry(settings, a)[1].generation = b),
  raiseNodeGeneration(settings, a, b) {
    const [, group] = entry(settings, a);
    const node = nodeOf(group, b);
    if (node) group.nodeGenerations[node] = (group.nodeGenerations[node] ?? 1) + 1;
  },
  tidyGenerations: (settings, a) => (entry(settings, a)[1].nodeGenerations = {}),
  rename: (settings, a) => rename(settings, a, true),
  renameSilently: (settings, a) => rename(settings, a, false),
  discard(settings, a, b) {
    const [name, group] = entry(settings, a);
    settings.discardDisks.push(b > 2 ? `${name}.${DISKS[b % 2]}` : `${name}-${nodeOf(group, a) ?? 1}.data`);
  },
  tidyDiscards: (settings) => (settings.discardDisks = []),
};

const edit = fc.tuple(fc.constantFrom(...Object.keys(EDITS)), pick, number);

/** `failure` says how far a run gets before it fails, and `then` what the user does about a run that did not pass. */
const step = fc.record({
  edits: fc.array(edit, { minLength: 1, maxLength: 3 }),
  failure: fc.option(fc.nat(8), { nil: undefined, freq: 2 }),
  stop: fc.option(pick, { nil: undefined, freq: 2 }).map((node) => (node < 2 ? node + 1 : undefined)),
  then: fc.constantFrom("undo", "undo", "retry", "follow the advice", "edit on"),
});

export const sequences = (length) => fc.array(step, { minLength: length, maxLength: length });

/** `machine` has what a group needs on the backend. */
export function firstSettings(base, machine) {
  const group = (role, nodes, dataDisks) => ({
    ...machine,
    role,
    nodes,
    dataDisks,
    generation: 1,
    nodeGenerations: {},
  });
  return {
    ...base,
    discardDisks: [],
    nodeGroups: {
      control: group("control-plane", [1, 2, 3], {}),
      workers: group("worker", [1, 2], { data: { sizeGiB: 1 } }),
    },
  };
}

/** The nodes that the settings describe, by the names that their machines have. */
function nodesOf({ nodeGroups }) {
  return Object.fromEntries(
    Object.entries(nodeGroups).flatMap(([name, group]) =>
      group.nodes.map((number) => [
        `${group.renamedFrom ?? name}-${number}`,
        { ...group, age: group.generation * 1000 + (group.nodeGenerations[number] ?? 1) },
      ]),
    ),
  );
}

/** A group that was renamed has an `x` more in its name, and the entry may use either. */
function isNamed({ discardDisks }, disk) {
  const [, group, number, name] = /^(\w+)-(\d+)\.(\w+)$/.exec(disk);
  return discardDisks.some((given) => new RegExp(`^${group}x*(-${number})?\\.${name}$`).test(given));
}

/** Plays `steps`, and counts what happened in `seen`. */
export async function play(world, first, steps, seen = {}) {
  const count = (what, times = 1) => (seen[what] = (seen[what] ?? 0) + Number(times));
  /** By the mark of each boot disk, how high the settings' generations were when it was made. */
  const ages = new Map();
  let before = {};

  async function up(settings, failure) {
    const stopped = await world.stopped();
    const result = await world.up(settings, failure);
    const after = await world.disks();
    const nodes = nodesOf(settings);
    const lost = Object.keys(before).filter((disk) => before[disk] !== after[disk]);
    const [wiped, deleted] = [true, false].map((is) => lost.filter((disk) => disk.endsWith(".boot") === is));
    const nodeOn = (disk) => disk.split(".")[0];

    expect(deleted.filter((disk) => !isNamed(settings, disk))).toEqual([]);
    const rebuilt = wiped.filter((disk) => nodes[nodeOn(disk)]);
    expect(rebuilt.filter((disk) => nodes[nodeOn(disk)].age <= ages.get(before[disk]))).toEqual([]);

    const members = Object.keys(before).filter((disk) => /^control.*\.boot$/.test(disk));
    const serving = members.filter((disk) => !wiped.includes(disk) && !stopped.includes(nodeOn(disk)));
    if (members.some((disk) => wiped.includes(disk))) {
      expect(serving.length).toBeGreaterThan(members.length / 2);
      count("control planes wiped");
    }

    for (const [disk, mark] of Object.entries(after))
      if (!ages.has(mark)) ages.set(mark, nodes[nodeOn(disk)].age);
    if (result.ok) {
      const described = Object.entries(nodes).flatMap(([node, { dataDisks }]) =>
        ["boot", ...Object.keys(dataDisks)].map((disk) => `${node}.${disk}`),
      );
      expect(Object.keys(after).sort()).toEqual(described.sort());
      expect(Object.keys(nodes).filter((node) => ages.get(after[`${node}.boot`]) < nodes[node].age)).toEqual(
        [],
      );
      expect(await world.stopped()).toEqual([]);
    }
    const isRefused = result.output.includes("is left as it is");
    if (isRefused) expect(after).toEqual(before);

    count(result.ok ? "passed" : isRefused ? "refused" : "failed");
    count("data disks deleted", deleted.length);
    count("nodes rebuilt", rebuilt.length);
    before = after;
    return result;
  }

  let [applied, settings] = [first, first];
  expect((await up(first)).ok).toBe(true);
  for (const { edits, failure, stop, then } of steps) {
    settings = JSON.parse(JSON.stringify(settings));
    for (const [name, a, b] of edits) EDITS[name](settings, a, b);
    if (stop && before[`control-${stop}.boot`]) await world.stop(`control-${stop}`);

    let result = await up(settings, failure);
    const advice = /write `discardDisks: \[(.*)\]`/.exec(result.output)?.[1];
    if (then === "follow the advice" && advice) {
      settings = { ...settings, discardDisks: advice.split(", ") };
      result = await up(settings);
      expect(result.output).not.toContain("would delete the data");
    } else if (then === "retry" && !result.ok) {
      result = await up(settings);
    }
    if (result.ok) applied = settings;
    else if (then !== "edit on") settings = applied;
  }
  return seen;
}
