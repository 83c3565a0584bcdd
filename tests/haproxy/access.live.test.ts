import { eventually } from "../support/eventually";
import { CLIENT, HaproxyBench, SERVERS, STRANGER, THIRD } from "../support/haproxy";
import { ingressPlan, PASSWORD } from "../support/ingress";
import { keyPair } from "../support/key-pair";
import { execute } from "../support/stack";

const to = (port, route) => ({ group: "workers", port, ...route });
const from = (address) => ["--interface", address];

let bench, first, second;
beforeAll(async () => {
  bench = await HaproxyBench.start();
  [first, second] = bench.balancers;
});
afterAll(() => bench?.stop());

describe("what the balancers share", () => {
  const rateLimit = { requests: 3, seconds: 3600 };
  const routes = [
    to(8001, { host: "cookie.test", sticky: true }),
    to(8001, { host: "address.test", sticky: "address" }),
    to(8001, { host: "limited.test", rateLimit }),
    to(8001, { host: "also-limited.test", rateLimit }),
    to(8443, { host: "tls.test", tls: "passthrough", rateLimit }),
  ];
  // A raw line shows a table's entry without adding to it, so a test can wait until the peer has learnt it.
  const peek = (key, lookUp) =>
    `http-request return status 200 hdr x-found %[${key},${lookUp}] if { path /peek }`;
  const frontend = [
    `${peek("src", "in_table(balancers/sticky_workers_8001)")} { hdr(host) address.test }`,
    "http-request set-var(txn.route_id) var(txn.route),field(2,@)",
    peek("src,concat(@,txn.route_id)", "table_http_req_rate(balancers/rate_3600s)"),
  ].join("\n");
  const learns = (balancer, host, value) =>
    eventually(async () =>
      expect((await balancer.curl(`http://${host}/peek`)).headers["x-found"]).toEqual([value]),
    );
  beforeAll(() => bench.serve({ routes, raw: { frontend } }));

  test("a cookie keeps a client on one server, on either balancer, and does not name it", async () => {
    const { echo, headers } = await first.curl("http://cookie.test/");
    const [cookie] = headers["set-cookie"][0].split(";");
    expect(cookie).not.toMatch(/workers|10\.99/);
    for (const { curl } of [first, first, second, second]) {
      expect((await curl("http://cookie.test/", "--cookie", cookie)).echo.address).toBe(echo.address);
    }
  });

  test("so does its address", async () => {
    // Each balancer would send its own first client to the first server.
    await first.curl("http://address.test/", ...from(STRANGER));
    expect((await first.curl("http://address.test/")).echo.address).toBe(SERVERS[1]);
    await learns(second, "address.test", "1");
    for (const { curl } of [second, second, first, first]) {
      expect((await curl("http://address.test/")).echo.address).toBe(SERVERS[1]);
    }
  });

  test("a rate limit used up on one holds on the other, for that client and route alone", async () => {
    for (let i = 0; i < 3; i++) expect((await first.curl("http://limited.test/")).status).toBe(200);
    await learns(second, "limited.test", "3");
    const { status, headers } = await second.curl("http://limited.test/");
    expect([status, headers["retry-after"]]).toEqual([429, ["3600"]]);
    expect((await second.curl("http://limited.test/", ...from(THIRD))).status).toBe(200);
    expect((await second.curl("http://also-limited.test/")).status).toBe(200);
  });

  test("refused requests don't count, or a client that keeps asking would never be served again", async () => {
    for (let i = 0; i < 3; i++) expect((await first.curl("http://limited.test/")).status).toBe(429);
    expect((await first.curl("http://limited.test/peek")).headers["x-found"]).toEqual(["3"]);
  });

  test("passthrough counts connections", async () => {
    const statuses = [];
    while (statuses.length < 4) statuses.push((await first.curl("https://tls.test/", "--insecure")).status);
    expect(statuses).toEqual([200, 200, 200, 0]);
  });

  test("the tables outlast two changes in a row", async () => {
    for (const port of [8002, 8003]) await bench.serve({ routes: [...routes, to(port)], raw: { frontend } });
    for (const balancer of [first, second]) {
      await learns(balancer, "address.test", "1");
      await learns(balancer, "limited.test", "3");
    }
  });

  test("only a peer gets an answer on port 10000", async () => {
    const hello = `exec 3<>/dev/tcp/${first.address}/10000; echo hello >&3; cat <&3`;
    expect((await execute([...second.within, "bash", "-c", hello])).stdout).toBe("501\n");
    expect((await execute([...bench.client, "bash", "-c", hello])).stdout).toBe("");
  });
});

describe("with nothing in front", () => {
  const certificates = { app: keyPair(["app.test"]) };
  const site = { insideCidrs: [`${CLIENT}/32`], allowedCidrs: [`${CLIENT}/32`, `${THIRD}/32`] };
  beforeAll(() => bench.serve({ certificates, routes: [to(8001)] }, site));

  test.each(["http", "https"])("%s admits only allowedCidrs", async (scheme) => {
    expect((await first.curl(`${scheme}://app.test/`, "--insecure", ...from(THIRD))).status).toBe(200);
    expect((await first.curl(`${scheme}://app.test/`, "--insecure", ...from(STRANGER))).status).toBe(0);
  });

  test("a PROXY header is not believed", async () => {
    expect((await first.curl("http://app.test/", "--haproxy-protocol")).status).toBe(400);
  });

  test("metrics are served inside, and only there", async () => {
    expect((await first.curl("http://any:8404/metrics")).body).toMatch(
      /^haproxy_server_status\{.*workers-1/m,
    );
    expect((await first.curl("http://any:8404/metrics", ...from(THIRD))).status).toBe(0);
  });

  test("the statistics page also wants its password", async () => {
    const page = (...options) => first.curl("http://any:8404/stats", ...options);
    expect((await page()).status).toBe(401);
    expect((await page("--user", "admin:wrong")).status).toBe(401);
    expect((await page("--user", `admin:${PASSWORD}`)).body).toContain("Statistics Report");
    expect((await page("--user", `admin:${PASSWORD}`, ...from(THIRD))).status).toBe(0);
  });
});

describe("behind a balancer that sends PROXY protocol", () => {
  const certificates = { app: keyPair(["app.test"]) };
  const routes = [to(8001), to(8443, { host: "tls.test", tls: "passthrough" })];
  const front = { proxyProtocol: true };

  // The second HAProxy plays the amphora.
  test.each([1, 2])("servers get the client's address, not the balancer's, with %i routes", async (count) => {
    await bench.serve({ certificates, routes: routes.slice(0, count) }, { front });
    const members = [{ name: first.name, address: first.address }];
    await second.load({
      listeners: [80, 443].map((port) => ({ port, members, healthCheck: "tcp", proxyProtocol: true })),
    });
    for (const scheme of ["http", "https"]) {
      const { echo } = await second.curl(`${scheme}://app.test/`, "--insecure");
      expect(echo.headers["x-forwarded-for"]).toBe(CLIENT);
    }
  });

  // These `server` options are what an amphora makes of a PROXY pool, with a monitor port and without.
  test("its checks pass on the health page, and on the traffic port too", async () => {
    await bench.serve({ routes }, { front });
    const server = `server member ${first.address}:80 check inter 200 send-proxy`;
    const pool = (name, path, options) =>
      `backend ${name}\nmode http\noption httpchk GET ${path}\n${server} ${options}`;
    const sections = [pool("health_page", "/healthz", "port 8080"), pool("traffic_port", "/", "")].join("\n");
    await second.load({
      ingress: ingressPlan({ raw: { sections } }, { insideCidrs: [CLIENT] }),
      listeners: [],
    });
    await eventually(async () => {
      const { body } = await second.curl("http://any:8404/metrics");
      const passed = body.matchAll(/^haproxy_server_check_status\{proxy="(\w+)".*"L7OK"\} 1$/gm);
      expect([...passed].map(([, name]) => name)).toEqual(["health_page", "traffic_port"]);
    });
  });

  test("until its routes have been pushed, a machine fails a check of either kind", async () => {
    const answers = async () => [
      (await first.curl("http://any:8080/healthz")).status,
      (await first.curl("http://app.test/", "--haproxy-protocol")).status,
    ];
    await bench.serve({}, { front, awaitsPush: true });
    expect(await answers()).toEqual([503, 0]);
    await bench.serve({ routes }, { front });
    expect(await answers()).toEqual([200, 200]);
  });
});
