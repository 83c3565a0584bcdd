// Random edits of an ingress's routes: what the summary says of access, against what HAProxy then does.
import fc from "fast-check";
import { summarizeIngress } from "../../components/handoff/summary-inputs";
import { ingress } from "../../components/haproxy/settings/ingress";
import { differencesOf } from "../../components/review/access";
import { requestsOf, routeTables } from "../../components/review/access/routes";
import { readPreview } from "../../components/review/preview";
import { changedCount, untruthsIn } from "../support/claims";
import { component, update } from "../support/digest";
import { CLIENT, HaproxyBench, STRANGER, THIRD } from "../support/haproxy";
import { execute } from "../support/stack";

const EDITS = 40;
const HOSTS = ["shop.site.test", "blog.site.test", "other.test"];
const PATHS = ["/", "/admin", "/admin/users", "/api"];

const route = fc.record({
  host: fc.constantFrom("shop.site.test", "*.site.test", "*"),
  path: fc.constantFrom(...PATHS),
  port: fc.constantFrom(8001, 8002),
  allowedCidrs: fc.constantFrom(undefined, [CLIENT], ["10.99.2.0/24"], [THIRD, CLIENT], ["10.99.0.0/16"]),
});
const edit = fc.record({ route, removes: fc.nat(5) });

let bench;
beforeAll(async () => (bench = await HaproxyBench.start()));
afterAll(() => bench?.stop());

const probes = [CLIENT, STRANGER, THIRD].flatMap((source) =>
  HOSTS.flatMap((host) => PATHS.map((path) => ({ source, host, path, name: `${source} to ${host}${path}` }))),
);

async function measure(routes) {
  await bench.serve({ routes });
  const reached = {};
  for (const [source, some] of [CLIENT, STRANGER, THIRD].map((each) => [
    each,
    probes.filter((probe) => probe.source === each),
  ])) {
    const urls = some.flatMap(({ host, path }) => ["--output", "/dev/null", `http://${host}${path}`]);
    const way = ["--noproxy", "*", "--connect-to", `::${bench.balancers[0].address}:`, "--interface", source];
    const { stdout } = await execute([
      ...bench.client,
      "curl",
      "-qs",
      "--write-out",
      "%{http_code} ",
      ...way,
      ...urls,
    ]);
    const codes = stdout.trim().split(" ");
    expect(codes.filter((code) => !["200", "403", "404"].includes(code))).toEqual([]);
    some.forEach(({ name }, i) => (reached[name] = codes[i] === "200"));
  }
  return reached;
}

/** A claim about a host and path covers the requests that no more specific one does. */
function requestFor({ host, path }, requests) {
  const isAbove = (prefix) => `${path}/`.startsWith(prefix.replace(/\/?$/, "/"));
  return [host, host.replace(/^[^.]+/, "*"), "*"]
    .flatMap((pattern) =>
      PATHS.filter(isAbove)
        .toReversed()
        .map((prefix) => pattern + prefix),
    )
    .find((each) => requests.includes(each));
}

test(`the claims about ${EDITS} random edits are true, and no change goes unsaid`, async () => {
  const summaryOf = (routes) => summarizeIngress("ingress", ingress.parse({ routes }));
  let [routes, changed] = [[], 0];
  let before = await measure(routes);
  for (const { route, removes } of fc.sample(edit, { numRuns: EDITS, seed: 443 })) {
    const others = routes.filter(
      ({ host, path }, i) => i !== removes && host + path !== route.host + route.path,
    );
    const next =
      removes < routes.length && removes % 2 ? others : [...others, { ...route, group: "workers" }];
    const preview = readPreview({
      steps: [update(component("HaproxyL7Tier", "ingress", summaryOf(routes)), summaryOf(next))],
    });
    const requests = requestsOf(routeTables(preview.before, preview.after)[0]);
    const placed = probes.map((probe) => ({
      ...probe,
      isAt: (key) => key.endsWith(` ${requestFor(probe, requests)}`),
    }));

    const after = await measure(next);
    expect([routes, next, untruthsIn(differencesOf(preview), placed, before, after)]).toEqual([
      routes,
      next,
      [],
    ]);
    changed += changedCount(before, after);
    [routes, before] = [next, after];
  }
  expect(changed).toBeGreaterThan(EDITS);
});
