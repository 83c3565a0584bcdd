// The guards' own code, on the inputs that the stack gives them. settings.drill.test.ts has the same on the real engine.
import { guardProvider } from "../../components/runtime/guard-provider";
import { mockStack } from "../support/mock-cloud";
import { changed, FIRST_DAY, REFUSED_BY_GUARDS } from "../support/openstack-changes";

let before;
beforeAll(async () => (before = await mockStack(FIRST_DAY)));

test.each(Object.entries(REFUSED_BY_GUARDS))("a change of %s is refused", async (path, [value, message]) => {
  const after = await mockStack(changed(FIRST_DAY, { [path]: value }));
  const olds = new Map(before.all("Guard").map(({ urn, inputs }) => [urn, inputs]));
  const checks = after
    .all("Guard")
    .map(({ urn, inputs }) => guardProvider.check(olds.get(urn) ?? {}, inputs));
  const failures = (await Promise.all(checks)).flatMap(({ failures }) => failures);
  expect(failures.map(({ reason }) => reason).join("\n")).toMatch(message);
});
