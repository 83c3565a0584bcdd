import fc from "fast-check";
import { orderAsDeclared, orderInLanes, overlapAsDeclared } from "../../components/machines/rollout/order";
import { mostUnavailable } from "../../components/model/node-group";
import { CONTROL, problems, read } from "../support/settings";

const standing = fc.record({ isDue: fc.boolean(), isDown: fc.nat(3).map((draw) => draw === 0) });

test("however the machines' turns interleave, no serving machine goes down beyond the limit, and all get their turn", () => {
  const cases = [
    fc.array(standing, { maxLength: 12 }),
    fc.integer({ min: 1, max: 4 }),
    fc.infiniteStream(fc.nat()),
  ];
  fc.assert(
    fc.property(...cases, (drawn, atOnce, choices) => {
      const machines = drawn.map((each) => ({ ...each }));
      const order = orderInLanes(machines, atOnce);
      const [away, back] = [new Set(), new Set()];
      const mayGo = (machine) => !back.has(machine) && order.get(machine).every((each) => back.has(each));

      for (let ready; (ready = [...order.keys()].filter(mayGo)).length > 0;) {
        const machine = ready[choices.next().value % ready.length];
        if (away.delete(machine)) back.add(machine);
        else away.add(machine);
        const down = machines.filter((each) => away.has(each) || (each.isDown && !back.has(each)));
        if (away.has(machine) && !machine.isDown) expect(down.length).toBeLessThanOrEqual(atOnce);
        expect([...away].filter(({ isDue }) => isDue).length).toBeLessThanOrEqual(atOnce);
      }
      expect(machines.filter((each) => each.isDue && !back.has(each))).toEqual([]);
    }),
    { numRuns: 2000 },
  );
});

const [DUE, DOWN, BOTH] = [{ isDue: true }, { isDown: true }, { isDue: true, isDown: true }];

test("a control plane waits for an earlier one that is down, and can't wait for a later one", () => {
  const [down, due] = [{ ...DOWN }, { ...DUE }];
  expect(orderAsDeclared([down, {}, due]).get(due)).toEqual([down]);
  expect(overlapAsDeclared([down, {}, due])).toBeUndefined();
  expect(overlapAsDeclared([due, {}, BOTH])).toEqual({ serving: due, down: [BOTH] });
  expect(overlapAsDeclared([BOTH, {}, DOWN])).toBeUndefined();
});

const withWorkers = (own) => ({
  nodeGroups: { control: CONTROL, workers: { ...CONTROL, role: "worker", nodes: 10, ...own } },
});

test.each([
  [undefined, 1],
  [" 3 ", 3],
  ["25%", 2],
  ["25 %", 2],
  ["5%", 1],
  ["100%", 10],
])("maxUnavailable %j is %i of ten", (maxUnavailable, count) => {
  expect(mostUnavailable(read(withWorkers({ maxUnavailable })).nodeGroups.workers.maxUnavailable, 10)).toBe(
    count,
  );
});

test.each([0, "0%", "101%", 0.5, -1, "all"])("maxUnavailable %j is refused", (maxUnavailable) => {
  expect(problems(withWorkers({ maxUnavailable }))).toEqual([
    expect.stringContaining("or a percentage such as 25%"),
  ]);
});

test("control planes take no maxUnavailable, and a cloud takes no nodeSizes", () => {
  expect(
    problems({ nodeGroups: { control: { ...CONTROL, maxUnavailable: 2, nodeSizes: { 1: { cpus: 2 } } } } }),
  ).toEqual([
    expect.stringMatching(/^nodeGroups.control.maxUnavailable .* one at a time/),
    expect.stringMatching(/^nodeGroups.control.nodeSizes .* write nodeFlavors/),
  ]);
});
