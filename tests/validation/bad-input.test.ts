// Arbitrary values in every place that a stack file has.
import fc from "fast-check";
import { planLibvirt } from "../../components/libvirt/plan/cluster";
import { servedPorts } from "../../components/model/ports";
import { changed } from "../support/openstack-changes";
import { places, secrets } from "../support/places";
import { problems, read } from "../support/settings";
import { settingsOf, stackFiles } from "../support/stack";

/** `settings` with `value` at `path`, whatever stood in the way. */
function put(settings, [key, ...rest], value) {
  if (key === undefined) return value;
  if (key === 0)
    return [put(settings?.[0], rest, value), ...(Array.isArray(settings) ? settings.slice(1) : [])];
  const map = Object(settings) === settings && !Array.isArray(settings) ? settings : {};
  return { ...map, [key]: put(map[key], rest, value) };
}

const stacks = stackFiles.map((file) => ({
  image: undefined,
  ...JSON.parse(
    JSON.stringify(
      changed(settingsOf(file), { "openstack:cloud": undefined, "stackit:enableBetaResources": undefined }),
    ),
  ),
}));

const value = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.integer({ min: -1, max: 3 }),
  fc.constantFrom(2000, 65_535, 2 ** 53, "__proto__", "constructor", "control", "*", "x".repeat(5000)),
  fc.constantFrom("0.0.0.0", "255.255.255.255", "10.20.0.1", "10.20.255.255", "0.0.0.0/0", "10.20.0.0/28"),
  fc.constantFrom(...places.flatMap(({ anyOf }) => anyOf.flatMap((form) => form.enum ?? []))),
  fc.ipV4(),
  fc.domain(),
);

test("any settings give a plan in which nothing collides, or lines that each name a place and a fix", () => {
  const edits = fc.array(fc.tuple(fc.constantFrom(...places.map(({ path }) => path)), value), {
    maxLength: 3,
  });
  let planned = 0;
  fc.assert(
    fc.property(fc.constantFrom(...stacks), edits, (stack, all) => {
      const given = all.reduce((settings, [path, value]) => put(settings, path, value), stack);
      const lines = problems(given);
      for (const line of lines) expect(line).toMatch(/^\w+.* is .*: \S/s);
      if (lines.length > 0) return;

      planned += 1;
      const settings = read(given);
      const { nodes = [], balancers = [] } = settings.backend === "libvirt" ? planLibvirt(settings) : {};
      const taken = [...nodes, ...balancers].flatMap(({ name, address }) => [name, address]);
      taken.push(...servedPorts(settings).map(({ port }) => port));
      expect(new Set(taken).size).toBe(taken.length);
    }),
    { numRuns: 4000 },
  );
  expect(planned).toBeGreaterThan(400);
});

test.each(secrets.map(({ path }) => [path.join("."), path]))(
  "no refusal repeats what %s was given",
  (_, path) => {
    const misshapen = [["canary"], "canary".repeat(20_000), "canary\0", { value: "canary" }];
    const lines = misshapen.flatMap((value) =>
      [path, path.slice(0, -1)].flatMap((at) => problems(put({}, at, value))),
    );
    expect(lines).not.toEqual([]);
    expect(lines.filter((line) => line.includes("canary"))).toEqual([]);
  },
);
