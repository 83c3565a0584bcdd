import fc from "fast-check";
import { gunzipSync } from "node:zlib";
import { digestOf, nextBoot } from "../../components/haproxy/machine/boot-state";
import { planRoutes } from "../../components/haproxy/ingress-plan";
import {
  balancerCloudConfig,
  balancerFiles,
  bootSize,
  filesBeforePush,
  LARGEST_BOOT_FILES,
} from "../../components/haproxy/machine/files";
import { bundle } from "../../components/haproxy/machine/scripts";
import { SettingsError } from "../../components/validation/problems";
import { ingressPlan } from "../support/ingress";
import { keyPair } from "../support/key-pair";

const groups = {
  workers: [1, 2].map((number) => ({ name: `workers-${number}`, address: `10.0.1.${number}` })),
};
const peers = [1, 2].map((number) => ({ name: `lb-${number}`, address: `10.0.0.${number}` }));
const route = (own = {}) => ({ host: "shop.test", group: "workers", port: 30080, ...own });
const planOf = (settings) => ({
  ...peers[0],
  listeners: [],
  ingress: ingressPlan(settings, { groups, peers }),
});
const filesOf = (settings) => balancerFiles(planOf(settings));
const shop = keyPair(["shop.test"]);

test("the order of the routes changes no file", () => {
  const routes = [
    route(),
    route({ path: "/api", sticky: "address" }),
    route({ host: "*.shop.test", rateLimit: { requests: 5 } }),
    route({ host: "tls.test", tls: "passthrough" }),
    { addresses: ["192.0.2.1"], port: 80 },
  ];
  const shuffled = fc.shuffledSubarray(routes, { minLength: routes.length });
  fc.assert(
    fc.property(shuffled, (other) => expect(filesOf({ routes: other })).toEqual(filesOf({ routes }))),
  );
});

test.each([
  [["shop.test"], 1],
  [["shop.test", "*.shop.test"], 2],
  [["shop.test", "*"], 2],
  [["shop.test", "*.shop.test", "*"], 3],
])("with the hosts %j, a request's route takes at most %d look-ups", (hosts, count) => {
  const files = filesOf({ routes: hosts.map((host) => route({ host })) });
  expect(bundle(files).match(/http-request set-var\(txn\.route\)/g)).toHaveLength(count);
});

test("outside raw lines, text is refused or stays within its word", () => {
  const shape = (own) => bundle(filesOf({ routes: [route(own)] })).replaceAll(/[^\s#"'\\${}]+/g, "word");
  const pieces = fc.oneof(
    fc.constantFrom(..."a/.-"),
    fc.constantFrom(..."%* \t\n\r#\"'\\${}\0\u2028", "%0a", "%20", "%23", "\n  bind :1"),
  );
  const text = fc.array(pieces, { maxLength: 4 }).map((all) => `a${all.join("")}b`);
  const keys = fc.constantFrom("host", "path", "healthCheckPath");
  const accepted = { host: 0, path: 0, healthCheckPath: 0 };
  const property = fc.property(keys, text, (key, value) => {
    const plain = shape({ [key]: "plain" });
    try {
      expect(shape({ [key]: value })).toBe(plain);
      if (/[^a-z]/.test(value)) accepted[key] += 1;
    } catch (error) {
      if (!(error instanceof SettingsError)) throw error;
    }
  });
  fc.assert(property, { numRuns: 1000 });
  // Refusing all that is more than letters would pass the property too.
  for (const count of Object.values(accepted)) expect(count).toBeGreaterThan(5);
});

test("a route is redirected to HTTPS exactly when its own host has a certificate", () => {
  const routes = [
    route(),
    route({ host: "*" }),
    route({ host: "plain.test" }),
    route({ host: "made.test", tls: "generate" }),
    route({ host: "made.test", path: "/api" }),
  ];
  const planned = planRoutes(planOf({ routes, certificates: { shop } }).ingress);
  const redirected = planned
    .filter(({ backend }) => backend.redirectToHttps)
    .map(({ host, path }) => host + path);
  expect(redirected).toEqual(["made.test/", "made.test/api", "shop.test/"]);
});

test("servers are checked every 2 s, or as much less often as keeps it to 1,000 checks a second", () => {
  const intervalsFor = (length) => {
    const addresses = Array.from({ length: 1000 }, (_, i) => `10.1.${i >> 8}.${i & 255}`);
    const files = filesOf({
      routes: Array.from({ length }, (_, i) => ({ path: `/${i}`, addresses, port: 1 + i })),
    });
    return [...new Set(files["haproxy/haproxy.cfg"].match(/inter \w+/g))];
  };
  expect(intervalsFor(2)).toEqual(["inter 2s"]);
  expect(intervalsFor(10)).toEqual(["inter 10s"]);
});

describe("user data", () => {
  const many = (count) =>
    Array.from({ length: count }, (_, i) => route({ host: `site-${i}.test`, port: 1 + i }));

  test("holds plain routes, so that they need no push", () => {
    const plan = planOf({ routes: many(100) });
    const [, { content }] = balancerCloudConfig(filesBeforePush(plan)).write_files;
    expect(gunzipSync(Buffer.from(content, "base64")).toString()).toBe(bundle(balancerFiles(plan)));
  });

  test("has room for fifty ECDSA certificates, where no push can follow", () => {
    const routes = many(50).map((each) => ({ ...each, port: 30080 }));
    const certificates = Object.fromEntries(routes.map(({ host }, i) => [`site-${i}`, keyPair([host])]));
    expect(bootSize(filesOf({ routes, certificates }))).toBeLessThanOrEqual(LARGEST_BOOT_FILES);
  });

  test.each([
    ["a certificate", { routes: [route()], certificates: { shop } }],
    ["a route's raw lines", { routes: [route({ raw: "http-request set-header token canary" })] }],
    ["other raw lines", { routes: [route()], raw: { global: "setenv TOKEN canary" } }],
    ["more routes than fit", { routes: many(3000) }],
  ])("leaves the ingress to a push, given %s", (_, settings) => {
    const text = bundle(filesBeforePush(planOf(settings)));
    expect(text).not.toMatch(/PRIVATE KEY|canary|\.test|bind :80\b/);
    expect(text).toContain("return status 503");
  });
});

describe("a new configuration", () => {
  const next = (last, wish) => nextBoot(last, { generation: "1", settings: `for ${wish.wanted}`, ...wish });
  const after = (...wishes) => wishes.reduce(next, undefined);

  test("never rebuilds a machine that takes pushes, and its first boot counts no more", () => {
    const state = after({ wanted: "a" }, { wanted: "b" }, { wanted: "a" });
    expect(state.rebuilds).toBe(0);
    expect(state.revision).not.toBe("a");
  });

  test("rebuilds any other, but only in a run that leaves its peers alone", () => {
    const wishes = [
      { wanted: "a", surroundings: "old" },
      { wanted: "b", surroundings: "new" },
    ];
    expect(after(...wishes)).toMatchObject({ revision: "a", rebuilds: 0 });
    expect(after(...wishes, wishes[1])).toMatchObject({ revision: "b", rebuilds: 1 });
    expect(after(...wishes, wishes[1], wishes[1])).toMatchObject({ revision: "b", rebuilds: 1 });
  });

  test("rebuilds none if only the package's version made it, until a setting changes too", () => {
    const built = { wanted: "a", surroundings: "same" };
    const upgraded = { ...built, wanted: "b", settings: "for a" };
    expect(after(built, upgraded, upgraded)).toMatchObject({ revision: "a", rebuilds: 0 });
    expect(after(built, upgraded, { ...built, wanted: "c" })).toMatchObject({ revision: "c", rebuilds: 1 });
  });

  test("from the state of 0.1.0, rebuilds only a machine that was behind already", () => {
    const released = { generation: "1", wanted: "a", revision: "a", surroundings: "same", rebuilds: 0 };
    const upgraded = { wanted: "b", surroundings: "same" };
    expect([upgraded, upgraded].reduce(next, released)).toMatchObject({ revision: "a", rebuilds: 0 });
    expect([upgraded, { ...upgraded, wanted: "c" }].reduce(next, released)).toMatchObject({ rebuilds: 1 });
    expect(next({ ...released, revision: "older" }, upgraded)).toMatchObject({ revision: "b", rebuilds: 1 });
  });

  test("is told by a digest that no release and no order of the routes may change", () => {
    const routes = [route(), route({ path: "/api", allowedCidrs: ["192.0.2.0/24"] })];
    const digest = (routes) => digestOf(planOf({ routes }));
    expect(digest(routes)).toBe("3f4b537bc4c392e54a7cb6e414d62c3d1700bd94c9f3485b974c95a95e30c96b");
    expect(digest(routes.toReversed())).toBe(digest(routes));
    expect(digest([route(), route({ path: "/api" })])).not.toBe(digest(routes));
  });

  test("comes along with a new generation", () => {
    const state = after(
      { wanted: "a", surroundings: "old" },
      { wanted: "b", surroundings: "new", generation: "2" },
    );
    expect(state).toMatchObject({ revision: "b", rebuilds: 0 });
  });
});
