// A refresh's steps come first. drift.live.test.ts has the engine's own, on the lab's cloud.
import { Ranges } from "../../components/review/access/ranges";
import { foreignRules } from "../../components/review/access/security-groups";
import { OPENSTACK } from "../../components/review/backends/openstack-grants";
import { failure } from "../../components/review";
import { readPreview } from "../../components/review/preview";
import {
  create,
  dynamic,
  itemsOf,
  nodeGroup,
  openstack,
  remove,
  reviewOf,
  same,
  state,
  update,
} from "../support/digest";

const [kept, [first, second, third], control] = nodeGroup("control", "control-plane", 3);
const waits = [first, second, third].map(({ inputs }) =>
  same(state(dynamic("Readiness"), inputs.name, {}, control)),
);
const withOutputs = (resource, outputs) => ({ ...resource, outputs });
const refreshed = (resource) => ({ ...same(resource), op: "refresh" });

test("a control plane that is gone counts against the quorum, and is not told as the change's own", () => {
  const { level, text, mayHaveDrifted } = reviewOf([
    kept,
    waits,
    remove(second),
    same(first),
    create(second),
    update(third, { flavorId: "2" }),
  ]);
  expect(itemsOf(text)).toContainEqual(
    expect.stringContaining(
      "**loses its quorum** until the restart is over: 1 of 3 up at worst, with `prod-control-2` down already",
    ),
  );
  expect(itemsOf(text, "Changed by hand")).toEqual([
    "The machine `prod-control-2`: gone, and `up` makes it anew.",
  ]);
  expect(itemsOf(text, "Machines")).toEqual(["Restarted: `prod-control-3`, from flavor `1` to flavor `2`."]);
  expect([level, mayHaveDrifted, text.split("\n")[0]]).toEqual([
    "disruptive",
    true,
    "## 🟡 Disruptive: `prod` (changed by hand)",
  ]);
});

test("so does one that is switched off, whose start is no restart", () => {
  const [on, off] = ["active", "shutoff"].map((powerState) => withOutputs(second, { powerState }));
  const { level, text } = reviewOf([
    kept,
    refreshed(on),
    same(first),
    { ...update(off, {}), diffReasons: ["powerState"] },
    same(third),
  ]);
  expect(itemsOf(text).at(-1)).toContain(
    "keeps its quorum: 2 of 3 up at worst, with `prod-control-2` down already",
  );
  expect(itemsOf(text, "Changed by hand")).toEqual([
    "The machine `prod-control-2`: `powerState` is `shutoff` and not `active`, and `up` puts that back.",
  ]);
  expect([level, itemsOf(text, "Machines")]).toEqual(["safe", []]);
});

test("an output that changes by itself is no drift", () => {
  const [old, found] = ["1", "2"].map((updated) =>
    withOutputs(first, { updated, tags: updated === "1" ? null : [] }),
  );
  const { text, mayHaveDrifted } = reviewOf([kept, refreshed(old), update(found, { tags: ["a"] })]);
  expect([mayHaveDrifted, itemsOf(text, "Machines")]).toEqual([
    false,
    ["Changed while running: `prod-control-1`, for `tags`."],
  ]);
});

test("without a refresh, drift is not ruled out", () => {
  expect(reviewOf([kept, same(first)]).mayHaveDrifted).toBe(true);
});

test("only a rule of the stack's own groups that the state lacks is foreign", () => {
  const group = state(openstack("networking", "SecGroup"), "bastion", {
    name: "prod-bastion",
    deleteDefaultRules: true,
  });
  const rule = state(openstack("networking", "SecGroupRule"), "own");
  const row = (id, more) => ({
    id,
    groupId: group.id,
    protocol: "tcp",
    first: 22,
    last: 22,
    removal: `rule delete ${id}`,
    ...more,
  });
  const rows = [row(rule.id), row("a"), row("b", { groupId: "another" })];
  const { found } = readPreview({ steps: [same(group), same(rule)] });
  expect(foreignRules(found, new Ranges(found), OPENSTACK, rows).map((line) => line.render(String))).toEqual([
    expect.stringMatching(
      /^\*\*Everyone\*\* \(0.0.0.0\/0\) can reach prod-bastion on TCP 22 \(SSH\), .* rule delete a\.$/,
    ),
  ]);
});

test("Pulumi's own refusal of a protected resource names the setting, and no URN", () => {
  const { urn } = state(openstack("networking", "FloatingIp"), "api");
  const message = `error: Preview failed: resource "${urn}" cannot be deleted\nbecause it is protected. To unprotect the resource, …`;
  const text = failure({ diagnostics: [{ severity: "error", urn, message }] }, "", {
    stack: "prod",
    secrets: [],
  });
  expect(text).toMatch(/^## ⛔ Refused: `prod`.*the FloatingIp api, which `protect` covers/s);
  expect(text).not.toContain("urn:");
});
