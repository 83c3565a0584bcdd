import { webSocket } from "../support/clients";
import { CLIENT, HaproxyBench, SERVERS, STRANGER } from "../support/haproxy";
import { keyPair } from "../support/key-pair";

const certificates = {
  shop: keyPair(["shop.test"], 2048),
  apps: keyPair(["*.apps.test", "*.through.test"]),
};
const to = (port, route) => ({ group: "workers", port, ...route });
const terminated = [
  to(8001, { host: "shop.test" }),
  to(8002, { host: "one.apps.test" }),
  to(8003, { host: "two.apps.test", redirectToHttps: false }),
  to(8004, { host: "plain.test" }),
];
const passedThrough = [
  to(8443, { host: "*.through.test", tls: "passthrough", healthCheckPath: "/healthz" }),
  { host: "tls.test", tls: "passthrough", addresses: [SERVERS[0]], port: 8443, allowedCidrs: [STRANGER] },
  to(8005, { host: "ended.through.test" }),
];

let bench, balancer, curl;
beforeAll(async () => {
  bench = await HaproxyBench.start();
  [balancer] = bench.balancers;
  curl = balancer.curl;
});
afterAll(() => bench?.stop());

describe.each([
  ["alone", terminated],
  ["beside passthrough", [...terminated, ...passedThrough]],
])("TLS ended %s", (_, routes) => {
  beforeAll(() => bench.serve({ routes, certificates }));

  test("each host gets its certificate, over HTTP/2", async () => {
    const shop = await curl("https://shop.test/", ...bench.trusting(certificates.shop));
    const app = await curl("https://one.apps.test/", ...bench.trusting(certificates.apps));
    expect([shop.version, shop.echo.port, app.echo.port]).toEqual(["2", 8001, 8002]);
    expect(shop.echo.headers).toMatchObject({ "x-forwarded-for": CLIENT, "x-forwarded-proto": "https" });
  });

  test("a connection made for one host serves another by its own route", async () => {
    const { echo } = await curl("https://one.apps.test/", "--insecure", "-H", "Host: two.apps.test");
    expect(echo.port).toBe(8003);
  });

  test("plain HTTP is redirected, unless the route says otherwise or has no certificate", async () => {
    const { status, headers } = await curl("http://any/cart?item=1", "-H", "Host: Shop.test:80");
    expect([status, headers.location]).toEqual([308, ["https://shop.test/cart?item=1"]]);
    expect((await curl("http://two.apps.test/")).echo.port).toBe(8003);
    expect((await curl("http://plain.test/")).echo.port).toBe(8004);
  });

  test("a WebSocket stays open while its certificate is exchanged", async () => {
    const socket = await webSocket(bench.client, `https://${balancer.address}/`, "shop.test");
    const shop = keyPair(["shop.test"]);
    await bench.serve({ routes, certificates: { ...certificates, shop } });
    expect((await curl("https://shop.test/", ...bench.trusting(shop))).status).toBe(200);
    await socket.expectOpen();
  });
});

describe("TLS passed through", () => {
  beforeAll(() => bench.serve({ routes: [...terminated, ...passedThrough], certificates }));

  test("the client sees the server's own certificate", async () => {
    const { echo } = await curl("https://A.through.test/", ...bench.trusting(bench.serversOwn));
    expect(echo.port).toBe(8443);
    expect(echo.headers["x-forwarded-for"]).toBeUndefined();
  });

  test("an exact host is still ended here", async () => {
    expect((await curl("https://ended.through.test/", ...bench.trusting(certificates.apps))).echo.port).toBe(
      8005,
    );
  });

  test("its allow-list holds", async () => {
    expect((await curl("https://tls.test/", "--insecure")).status).toBe(0);
    expect((await curl("https://tls.test/", "--insecure", "--interface", STRANGER)).status).toBe(200);
  });

  test("a request for it on a connection that was ended here is sent back", async () => {
    const { status } = await curl("https://ended.through.test/", "--insecure", "-H", "Host: a.through.test");
    expect(status).toBe(421);
  });

  test("plain HTTP is redirected", async () => {
    expect((await curl("http://a.through.test/x")).headers.location).toEqual(["https://a.through.test/x"]);
  });

  test("it needs no certificate", async () => {
    await bench.serve({ routes: passedThrough });
    expect((await curl("https://a.through.test/", "--insecure")).echo.port).toBe(8443);
    expect((await curl("https://unknown.test/", "--insecure")).status).toBe(0);
  });
});

test("each of fifty certificates is served to its own host", async () => {
  const names = Array.from({ length: 50 }, (_, i) => `site-${i}`);
  const many = Object.fromEntries(names.map((name) => [name, keyPair([`${name}.test`])]));
  await bench.serve({ certificates: many, routes: names.map((name) => to(8001, { host: `${name}.test` })) });
  for (const name of names) {
    expect((await curl(`https://${name}.test/`, ...bench.trusting(many[name]))).status).toBe(200);
  }
});

test("a renewal is served, whatever it is called, and its predecessor only for names that it lacks", async () => {
  const old = keyPair(["shop.test", "old.test"], 0, { ends: "9000-01-01" });
  const renewal = keyPair(["shop.test"]);
  const routes = [to(8001, { host: "shop.test" }), to(8001, { host: "old.test" })];
  await bench.serve({ certificates: { a: old, z: renewal }, routes });
  expect((await curl("https://shop.test/", ...bench.trusting(renewal))).status).toBe(200);
  expect((await curl("https://old.test/", ...bench.trusting(old))).status).toBe(200);
});
