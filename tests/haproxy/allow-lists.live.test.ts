// No way of writing a request gets a stranger to what an allow-list guards, however the server behind reads it.
import { join, posix } from "node:path";
import { unescape } from "node:querystring";
import { CLIENT, HaproxyBench, SERVERS, STRANGER } from "../support/haproxy";
import { keyPair } from "../support/key-pair";
import { startNginx } from "../support/nginx";
import { succeed } from "../support/stack";

const NGINX = "10.99.4.1";
const guarded = { allowedCidrs: [CLIENT] };

const SITES = `
  server { listen 80 default_server; return 200 public; }
  server { listen 80; server_name admin.test tls.test *.inside.test 192.0.2.1; return 200 secret; }
  server { listen 80; server_name own.eu.inside.test; return 200 public; }
  server { listen 80; server_name shop.test;
    location ~ ^/admin(/|$) { return 200 secret; }
    location / { return 200 public; } }`;

const routesTo = (servers) => [
  ...[
    {},
    { host: "admin.test", ...guarded },
    { host: "192.0.2.1", ...guarded },
    { host: "*.inside.test", ...guarded },
    { host: "own.eu.inside.test" },
    { host: "blog.test" },
    { host: "shop.test" },
    { host: "shop.test", path: "/api" },
    { host: "shop.test", path: "/admin", ...guarded },
    { host: "shop.test", path: "/admin/help" },
    { host: "wiki.test", ...guarded },
    { host: "wiki.test", path: "/public" },
  ].map((route) => ({ ...route, ...servers, redirectToHttps: false })),
  { host: "tls.test", tls: "passthrough", redirectToHttps: false, group: "workers", port: 8443, ...guarded },
];

let bench, balancer;
beforeAll(async () => {
  bench = await HaproxyBench.start();
  [balancer] = bench.balancers;
  await startNginx(bench, await bench.lan.machine("nginx", NGINX), SITES, 80);
});
afterAll(() => bench?.stop());

const certificates = { shop: keyPair(["shop.test"]) };
const serve = (servers) => bench.serve({ routes: routesTo(servers), certificates });

async function send(requests, from = STRANGER) {
  const client = [process.execPath, join(__dirname, "../support/raw-client.js"), balancer.address, from];
  const answers = JSON.parse(
    await succeed([...bench.client, ...client], { input: JSON.stringify(requests) }),
  );
  return answers.map((answer, i) => ({ request: requests[i], ...answer }));
}

const get = (host, target, ...headers) =>
  [`GET ${target} HTTP/1.0`, `Host: ${host}`, ...headers].join("\r\n");
const h2 = (fields, ...more) => [
  ...Object.entries({ ":method": "GET", ":scheme": "https", ...fields }),
  ...more,
];

const GUARDED_HOSTS = ["admin.test", "tls.test", "a.inside.test", "a.b.inside.test", "192.0.2.1"];
const hostTricks = [
  ...GUARDED_HOSTS.flatMap((host) => [
    ...[host, host.toUpperCase(), `${host}.`, `${host}:81`, `${host}.:`].map((each) => get(each, "/")),
    ...[`x@${host}`, `${host}, blog.test`, `blog.test ${host}`].map((each) => get(each, "/")),
    ...["http", "HTTPS", "ftp"].map((scheme) => `GET ${scheme}://${host}/ HTTP/1.0`),
    ...[host, `blog.test@${host}`, `${host}\\@blog.test`, `${host}#@blog.test`, `${host}?@blog.test`].map(
      (authority) => get("blog.test", `http://${authority}/`),
    ),
    ...["//", "///", "/\\", "//x@", "http://blog.test//"].map((start) =>
      get("blog.test", `${start}${host}/`),
    ),
    get("blog.test", "/", `Host: ${host}`),
    get(host, "/", "Host: blog.test"),
    h2({ ":authority": host, ":path": "/" }, ["host", "blog.test"]),
    h2({ ":authority": "blog.test", ":path": "/" }, ["host", host]),
    h2({ ":path": "/" }, ["host", host], ["host", "blog.test"]),
    h2({ ":authority": "blog.test", ":path": `http://${host}/` }),
    h2({ ":authority": "blog.test", ":path": `//${host}/` }),
    h2({ ":scheme": `http://${host}/?`, ":authority": "blog.test", ":path": "/" }),
  ]),
  ...["3221225985", "0xc0.0.2.1", "0300.0.2.1", "192.0.513"].flatMap((host) => [
    get(host, "/"),
    get("blog.test", `//${host}/`),
  ]),
  ...["//%61dmin.test/", "//admin%E3%80%82test/"].map((path) => get("blog.test", path)),
  "GET http://shop.test/admin HTTP/1.0",
];

/** Every text that takes one piece from each list. */
const combine = (...lists) =>
  lists.reduce((all, list) => all.flatMap((start) => list.map((end) => start + end)));

const SLASHES = [
  "/",
  "//",
  "\\",
  "%2f",
  "%5C",
  "%252f",
  ";a/",
  ";a%2fb/",
  "%3ba%5cb/",
  "%3f/",
  "#/",
  "%20/",
  "./",
];
const UP = ["..", "%2e%2E", "%252e.", "..;a", ".%09.", "..%20"];
const ADMIN = ["admin", "ADMIN", "%61dmin", "%2561dmin", "ad%0amin", "%20admin"];
const pathTricks = [
  ...[
    ...combine(["/", "//x/", "/\\x/", "/%2fx/", "/;a%2fb/", "/./", "/.\\"], ADMIN, ["", ...SLASHES]),
    ...combine(["/x", "/admin/help"], SLASHES, UP, SLASHES.slice(0, 6), ["admin"]),
    ...combine(["/admin", "/ADMIN"], SLASHES, ["help", "HELP"], ["", "%2fx", ";a", "\\x", "."]),
  ].map((path) => get("shop.test", path)),
  ...[
    ...combine(["/", "//", "/\\", "/;a/", "/%2f"], ["public", "PUBLIC"], SLASHES, ["page"]),
    ...combine(["/public"], SLASHES, UP, SLASHES.slice(0, 6), ["page"]),
  ].map((path) => get("wiki.test", path)),
  ...["/x/..\\admin", "//x/admin", "/Admin", "/admin#"].map((path) =>
    h2({ ":authority": "shop.test", ":path": path }),
  ),
];

describe("before nginx", () => {
  beforeAll(() => serve({ addresses: [NGINX], port: 80 }));

  test("those on the list get the guarded sites and pages", async () => {
    const requests = [
      ...["admin.test", "a.inside.test", "192.0.2.1"].map((host) => get(host, "/")),
      ...["/admin", "/admin/a%2Fb", "//admin", "http://shop.test/admin"].map((path) =>
        get("shop.test", path),
      ),
      h2({ ":authority": "admin.test", ":path": "/" }),
    ];
    expect((await send(requests, CLIENT)).filter(({ body }) => body !== "secret")).toEqual([]);
  });

  test("a stranger gets the other sites, and no guarded one", async () => {
    const open = ["blog.test", "shop.test", "unknown.test", "own.eu.inside.test"].map((host) =>
      get(host, "/"),
    );
    const answers = await send([...open, "GET / HTTP/1.0", h2({ ":authority": "blog.test", ":path": "/" })]);
    expect(answers.filter(({ body }) => body !== "public")).toEqual([]);

    const tricks = [...hostTricks, ...pathTricks.filter((trick) => !`${trick}`.includes("/help"))];
    expect(
      (await send(tricks)).filter(({ body }) => body === "secret").map(({ request }) => request),
    ).toEqual([]);
  });
});

describe("before a server that tells what it got", () => {
  beforeAll(() => serve({ addresses: [SERVERS[0]], port: 8001 }));
  const echoes = async (...args) =>
    (await send(...args)).map(({ body, ...rest }) => ({ ...rest, ...(body[0] === "{" && JSON.parse(body)) }));

  /** What servers and frameworks are known to do to a path. They do any of these, in any order. */
  const HABITS = [
    (path) => unescape(path),
    (path) => (URL.canParse(path, "http://any") ? new URL(path, "http://any").pathname : path),
    (path) => path.replaceAll("\\", "/"),
    (path) => path.replaceAll(/;[^/]*/g, ""),
    (path) => path.replaceAll(/(?<=\w)[. ]+(?=\/|$)| /g, ""),
    (path) => path.replace(/[?#].*/s, ""),
    (path) => path.toLowerCase(),
    (path) => posix.normalize(path),
  ];
  function readingsOf(path) {
    const readings = new Set([path]);
    for (const reading of readings) for (const habit of HABITS) readings.add(habit(reading));
    return [...readings];
  }
  const under = (prefix, path) => `${path}/`.startsWith(`${prefix}/`);

  test("no reading of a stranger's path is a guarded one", async () => {
    const isGuarded = {
      "shop.test": (path) => under("/admin", path) && !under("/admin/help", path),
      "wiki.test": (path) => !under("/public", path),
    };
    const arrived = (await echoes(pathTricks)).filter(({ url }) => url);
    expect(arrived.length).toBeGreaterThan(10);
    const passed = arrived.filter(({ url, headers }) => readingsOf(url).some(isGuarded[headers.host]));
    expect(passed.map(({ request }) => request)).toEqual([]);
  });

  test("nor does `new URL()` find a guarded host", async () => {
    const arrived = (await echoes(hostTricks)).filter(({ url }) => url);
    expect(arrived.length).toBeGreaterThan(10);
    const hostOf = ({ url, headers }) => new URL(url, `http://${headers.host ?? "none"}`).hostname;
    expect(
      arrived.filter((echo) => GUARDED_HOSTS.includes(hostOf(echo))).map(({ request }) => request),
    ).toEqual([]);
  });

  test("headers that name another host or path don't arrive, nor a switch to HTTP/2 behind HAProxy's back", async () => {
    const names = ["X-Forwarded-Host", "X_Forwarded_Host", "X-Forwarded-Server", "X-Host", "X-Original-Host"];
    const paths = [
      "X-Original-URL",
      "X_Original_URL",
      "X-Rewrite-URL",
      "X-Forwarded-URI",
      "X-Forwarded-Prefix",
    ];
    const [blog, shop, upgrade] = await echoes([
      get("blog.test", "/", ...names.map((name) => `${name}: admin.test`), "X-Original-URL: /page"),
      get("shop.test", "/", ...paths.map((name) => `${name}: /admin`)),
      get("blog.test", "/", "Connection: upgrade", "Upgrade: other, H2C"),
    ]);
    expect(JSON.stringify([blog.headers, shop.headers])).not.toContain("admin");
    // Servers that check logins for others go by it.
    expect(blog.headers["x-original-url"]).toBe("/page");
    expect(upgrade.headers).not.toHaveProperty("upgrade");
  });

  const USUAL = [
    "/a//b",
    "/a%2Fb",
    "/a;v=1/b",
    "/Page.",
    "/a%20b",
    "/100%25",
    "/C%23",
    "/a\\b",
    "/?to=/../admin",
  ];

  test.each([
    [
      "a site with no allow-list",
      "blog.test",
      [...USUAL, "//a/b", "/a%252Fb", "/a/..\\b", "/a%0Ab", "/.../a"],
    ],
    [
      "the open part of a site",
      "shop.test",
      [...USUAL, "/API/v1", "/api;v=1", "/administer", "/admin/help/a"],
    ],
  ])("%s gets its URLs unchanged", async (_, host, paths) => {
    expect((await echoes(paths.map((path) => get(host, path)))).map(({ url }) => url)).toEqual(paths);
  });

  test("so does the guarded part, for those on its list", async () => {
    const paths = ["/admin;jsessionid=1", "/%61dmin", ...USUAL.map((path) => `/admin${path}`)];
    const requests = paths.map((path) => get("shop.test", path));
    expect((await echoes(requests, CLIENT)).map(({ url }) => url)).toEqual(paths);
  });
});
