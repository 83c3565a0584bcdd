import { runtime } from "@pulumi/pulumi";
import { guardProvider } from "../../components/runtime/guard-provider";

const UNKNOWN = runtime.unknownValue;
const refusals = async (olds, news) =>
  (await guardProvider.check(olds, news)).failures.map(({ reason }) => reason);

const same = { generation: "1.1", size: "medium" };
const rebuilt = { ...same, generation: "2.1" };
const resized = { ...same, size: "large" };
const three = { a: same, b: same, c: same };

describe("a fixed value", () => {
  const fixed = (value) => ({ fixed: { "network.cidr": { value, wayOut: "set it back" } } });

  test("is refused with the old value and the way out", async () => {
    expect(await refusals(fixed("10.1.0.0/16"), fixed("10.2.0.0/16"))).toEqual([
      "network.cidr can't change from 10.1.0.0/16 to 10.2.0.0/16: set it back",
    ]);
  });

  test("may be new, or not known yet", async () => {
    expect(await refusals({}, fixed("10.2.0.0/16"))).toEqual([]);
    expect(await refusals(fixed("10.1.0.0/16"), fixed(UNKNOWN))).toEqual([]);
  });
});

test("a disk grows, and never shrinks", async () => {
  const disk = (sizeGiB) => ({ disks: { data: { sizeGiB, setting: "data.sizeGiB" } } });
  expect(await refusals(disk(10), disk(11))).toEqual([]);
  expect(await refusals(disk(10), disk(9))).toEqual([expect.stringMatching(/can't shrink from 10 to 9 GiB/)]);
});

test.each([
  ["one rebuilt", { ...three, b: rebuilt }, true, true],
  ["one deleted", { a: same, c: same }, true, true],
  ["two added", { ...three, d: same, e: same }, true, true],
  ["one rebuilt and one resized", { a: rebuilt, b: resized, c: same }, false, true],
  ["one deleted and one rebuilt", { a: rebuilt, c: same }, false, true],
  ["two deleted", { a: same }, false, false],
])("of three control planes, %s", async (_, machines, passesWithoutSsh, passesWithSsh) => {
  const quorum = (machines, awaited) => ({ quorum: { what: "control planes", machines, awaited } });
  const passes = async (before, now) =>
    (await refusals(quorum(three, before), quorum(machines, now))).length === 0;
  expect(await passes(false, false)).toBe(passesWithoutSsh);
  expect(await passes(false, true)).toBe(passesWithoutSsh);
  expect(await passes(true, true)).toBe(passesWithSsh);
});

test("a guard that allows deletions leaves their number to the inventory", async () => {
  const quorum = (machines) => ({
    quorum: { what: "control planes", machines, awaited: true, allowsDeletions: true },
  });
  expect(await refusals(quorum({ ...three, d: same, e: same }), quorum(three))).toEqual([]);
});

test("the only control plane can't go, not even for a new one", async () => {
  const quorum = (machines) => ({ quorum: { what: "control planes", machines, awaited: true } });
  expect(await refusals(quorum({ a: same }), quorum({ b: same }))).toEqual([
    "this would delete a, the last of the control planes: add its successor in one `pulumi up` first",
  ]);
});

test.each([
  [three, []],
  [{ a: same }, []],
  [{ ...three, c: resized }, ["can't set up c: no flavor"]],
  [{ ...three, c: { ...same, size: "small" } }, []],
  [{ ...three, c: rebuilt }, ["can't set up c: no image", "can't set up c: retired"]],
  [{ ...three, d: same }, ["can't set up d: no image", "can't set up d: retired"]],
])("a missing image or flavor stops only the machines that need it (%#)", async (machines, expected) => {
  const builds = {
    machines,
    obstacles: ["no image"],
    sizeObstacles: { medium: "retired", large: "no flavor" },
  };
  expect(await refusals({ builds: { machines: three } }, { builds })).toEqual(expected);
});

describe("without SSH, a flavor that was made anew under its name", () => {
  const [old, remade] = ["old-id", "new-id"].map((flavorId) => ({ ...same, flavorId }));
  const pinned = { ...same, size: "old-id" };
  const inputs = (a, b) => ({
    quorum: { what: "control planes", machines: { a, b }, awaited: false },
    builds: { machines: { a, b }, obstacles: [], sizeObstacles: { "old-id": "retired" } },
  });

  test("does not resize two control planes together", async () => {
    expect(await refusals(inputs(old, old), inputs(remade, remade))).toEqual([
      expect.stringContaining("would take down the control planes a, b in one run"),
      expect.stringMatching(/"medium" has been made anew.* write its old id, old-id,/),
    ]);
  });

  test("can be taken up by one after the other", async () => {
    expect(await refusals(inputs(old, old), inputs(remade, pinned))).toEqual([]);
    expect(await refusals(inputs(remade, pinned), inputs(remade, remade))).toEqual([]);
  });
});

describe("machines without a record", () => {
  const at = (...generations) =>
    Object.fromEntries(
      generations.map((generation, i) => [
        `c-${i + 1}`,
        { generation, size: "s", untold: { holdsEtcd: true } },
      ]),
    );
  const quorum = (machines) => ({ quorum: { what: "control planes", machines, awaited: true } });

  test("a server of release 0.1.0 is not wiped by a lower generation", async () => {
    const builds = (machines) => ({ builds: { machines, obstacles: [] } });
    expect(await refusals(builds(at("1.2")), builds(at("1.1")))).toEqual([
      expect.stringContaining("would wipe c-1"),
    ]);
    expect(await refusals(builds(at("1.2")), builds(at("1.3")))).toEqual([]);
  });

  test("its control planes are rebuilt singly, of three or more", async () => {
    const three = quorum(at("1.1", "1.1", "1.1"));
    expect(await refusals(three, quorum(at("1.2", "1.1", "1.1")))).toEqual([]);
    expect(await refusals(three, quorum(at("1.2", "1.2", "1.1")))).toHaveLength(1);
    expect(await refusals(quorum(at("1.1")), quorum(at("2.1")))).toHaveLength(1);
  });

  test("some refusals hold only for a guard that is new", async () => {
    expect(await refusals({}, { ifNew: ["taken"] })).toEqual(["taken"]);
    expect(await refusals({ fixed: {} }, { ifNew: ["taken"] })).toEqual([]);
  });
});
