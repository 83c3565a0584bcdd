import { join } from "node:path";
import { renderHaproxy } from "../../components/haproxy/config";
import { eventually } from "../support/eventually";
import { CLIENT, DEAD_SERVER, HaproxyBench, SERVERS, STRANGER } from "../support/haproxy";
import { ingressPlan } from "../support/ingress";
import { succeed } from "../support/stack";

let bench, curl;
beforeAll(async () => {
  bench = await HaproxyBench.start();
  curl = bench.balancers[0].curl;
});
afterAll(() => bench?.stop());

const to = (port, route) => ({ group: "workers", port, ...route });
const times = async (count, work) => {
  const results = [];
  while (results.length < count) results.push(await work());
  return results;
};
const serversOf = (answers) => [...new Set(answers.map(({ echo }) => echo?.address))].sort();

describe("routes", () => {
  const routes = [
    to(8001, { host: "*.app.test" }),
    to(8002, { host: " Shop.App.Test. " }),
    to(8003, { host: "shop.app.test", path: "/api/" }),
    to(8004, { host: "shop.app.test", path: "/api/v2" }),
    to(8005, { host: "docs.app.test", path: "/manual" }),
    to(8005, { host: "bücher.test", path: "/größe" }),
    to(8005, { host: "shop.app.test", path: "/admin", allowedCidrs: [STRANGER] }),
  ];
  beforeAll(() => bench.serve({ routes }));
  const ask = (host, path, ...options) =>
    curl(`http://any${path}`, "-H", `Host: ${host}`, "--path-as-is", ...options);

  test.each([
    ["shop.app.test", "/", 8002],
    ["SHOP.app.TEST", "/", 8002],
    ["shop.app.test:443", "/", 8002],
    ["shop.app.test.:80", "/", 8002],
    ["shop.app.test", "/api", 8003],
    ["shop.app.test", "/api/v1?next=/api/v2", 8003],
    ["shop.app.test", "/api/v2/orders", 8004],
    ["shop.app.test", "/apiary", 8002],
    ["other.app.test", "/api", 8001],
    ["docs.app.test", "/manual/1", 8005],
    ["docs.app.test", "/elsewhere", 8001],
    ["xn--bcher-kva.test", "/gr%C3%B6%C3%9Fe", 8005],
  ])("%s%s reaches port %i, unchanged", async (host, path, port) => {
    expect((await ask(host, path)).echo).toMatchObject({ port, url: path });
  });

  test.each(["app.test", "a.b.app.test", "shop.app.test.other.test", "myshop.app.test.org"])(
    "%s is not found",
    async (host) => expect((await ask(host, "/")).status).toBe(404),
  );

  test("a route's allow-list admits whom it names", async () => {
    expect((await ask("shop.app.test", "/admin", "--interface", STRANGER)).echo.port).toBe(8005);
  });

  test.each([
    ["/admin", 403],
    ["//admin/", 403],
    ["/%61dmin", 403],
    ["/admin;session=1/users", 403],
    ["/api/../admin", 400],
    ["/api/%2e%2e/admin", 400],
    ["/api/..;/admin", 400],
    ["/admin%00", 400],
  ])("to others, the spelling %s is refused with %i", async (path, status) => {
    const claim = ["-H", `X-Forwarded-For: ${STRANGER}`];
    expect((await ask("shop.app.test", path, ...claim)).status).toBe(status);
  });

  test("a host that holds a path is refused", async () => {
    expect((await ask("shop.app.test/api", "/admin")).status).toBe(400);
  });

  test("servers get the client's real address, whatever it claims", async () => {
    const claims = ["X-Forwarded-For", "X_Forwarded_For", "X-Real-IP", "Forwarded", "X-Forwarded-Proto"];
    const { echo } = await ask(
      "shop.app.test",
      "/",
      ...claims.flatMap((name) => ["-H", `${name}: 192.0.2.1`]),
    );
    expect(echo.headers).toMatchObject({ "x-forwarded-for": CLIENT, "x-forwarded-proto": "http" });
    expect(JSON.stringify(echo.headers)).not.toContain("192.0.2.1");
  });

  test.each(["FORWARDED", "X_Real_IP", "X.Forwarded.Port", "X-Forwarded-Scheme", "X_Host"])(
    "%s is dropped also when it comes alone",
    async (name) => {
      const { echo } = await ask("shop.app.test", "/", "-H", `${name}: 192.0.2.1`);
      expect(JSON.stringify(echo.headers)).not.toContain("192.0.2.1");
    },
  );

  test("a default route takes what no other does", async () => {
    await bench.serve({ routes: [...routes, { addresses: [SERVERS[2]], port: 8004 }] });
    expect((await ask("unknown.test", "/")).echo).toMatchObject({ address: SERVERS[2], port: 8004 });
    expect((await ask("other.app.test", "/")).echo.port).toBe(8001);
  });
});

test("a thousand routes are each found", async () => {
  const routes = Array.from({ length: 1000 }, (_, i) =>
    to(8001 + (i % 5), { host: `site-${i}.test`, path: `/${i}` }),
  );
  await bench.serve({ routes });
  for (const i of [0, 1, 10, 502, 999]) {
    expect((await curl(`http://site-${i}.test/${i}/page`)).echo.port).toBe(8001 + (i % 5));
  }
  expect((await curl("http://site-1.test/10")).status).toBe(404);
});

test("a thousand routes to as many ports pass the check, and add no rule that a request would be tried on", async () => {
  const machine = { name: "balancer-1", address: "10.99.0.1" };
  const site = { peers: [machine], groups: { workers: [{ name: "workers-1", address: SERVERS[0] }] } };
  const filesFor = (length) => {
    const route = (_, i) => to(30_000 + i, { host: `*.site-${i}.test`, allowedCidrs: [CLIENT] });
    const ingress = ingressPlan({ routes: Array.from({ length }, route) }, site);
    return Object.entries(renderHaproxy({ ...machine, listeners: [], ingress }));
  };
  const frontendsOf = ([[, config]]) => config.match(/^frontend .*\n(?: .*\n)+/gm);

  const files = filesFor(1000);
  expect(frontendsOf(files).join("")).toContain("map_beg(");
  expect(frontendsOf(files)).toEqual(frontendsOf(filesFor(1)));
  const [config] = files.map(([path, text]) => bench.file(join("thousand", path), text));
  await succeed(["haproxy", "-c", "-dW", "-f", config]);
});

test("a reload moves a route to its new port", async () => {
  for (const port of [8001, 8002]) {
    await bench.serve({ routes: [to(port)] });
    expect((await curl("http://app.test/")).echo.port).toBe(port);
  }
});

describe("servers", () => {
  beforeAll(() =>
    bench.serve({
      routes: [
        to(8001, { host: "plain.test" }),
        to(8002, { host: "checked.test", healthCheckPath: "healthz" }),
        { host: "half-dead.test", addresses: [DEAD_SERVER, SERVERS[1]], port: 8001 },
        to(8081, { host: "proxied.test", proxyProtocol: true }),
        to(8001, { host: "raw.test", raw: "http-request set-header x-route own" }),
      ],
      raw: {
        global: "tune.bufsize 32768",
        frontend: "http-response set-header x-frontend own\r\nhttp-response set-header x-second own",
        sections: "frontend own\n  mode http\n  bind :9000\n  http-request return status 204",
      },
    }),
  );

  test("a dead one costs no request", async () => {
    expect(serversOf(await times(6, () => curl("http://half-dead.test/")))).toEqual([SERVERS[1]]);
  });

  test("they take turns", async () => {
    expect(serversOf(await times(6, () => curl("http://plain.test/")))).toEqual(SERVERS);
  });

  test("when one hangs up, a GET is tried on another, but a POST never", async () => {
    const statuses = async (...options) =>
      (await times(6, () => curl("http://plain.test/hang-up", ...options))).map(({ status }) => status);
    expect(await statuses()).toEqual(Array(6).fill(200));
    expect(await statuses("--data", "order")).toContain(502);
  });

  test("one that fails its health check gets no more requests", async () => {
    const sick = (await curl("http://checked.test/fall-sick")).echo.address;
    await eventually(async () => {
      const answers = await times(6, () => curl("http://checked.test/"));
      expect(serversOf(answers)).toEqual(SERVERS.filter((address) => address !== sick));
    });
  });

  test("they can be told the client by PROXY protocol", async () => {
    expect((await curl("http://proxied.test/")).echo.proxyHeader).toContain(`PROXY TCP4 ${CLIENT} `);
  });

  test("raw lines take effect where they were put", async () => {
    const { echo, headers } = await curl("http://raw.test/", "-H", `x-large: ${"x".repeat(15_900)}`);
    expect(echo.headers["x-route"]).toBe("own");
    expect(headers).toMatchObject({ "x-frontend": ["own"], "x-second": ["own"] });
    expect((await curl("http://plain.test/")).echo.headers["x-route"]).toBeUndefined();
    expect((await curl("http://any:9000/")).status).toBe(204);
  });
});
