// How HAProxy speaks to a route's servers.
import { join } from "node:path";
import { parse } from "yaml";
import { eventually } from "../support/eventually";
import { HaproxyBench } from "../support/haproxy";
import { keyPair } from "../support/key-pair";
import { examplesIn } from "../support/manual";
import { succeed } from "../support/stack";

const SERVER = "10.99.4.1";
const [site, inside] = [keyPair(["*.apps.test"]), keyPair(["api.svc", "named.apps.test"])];
const serverTls = { caCertificate: inside.certificate, name: "api.svc" };
const script = (name) => [process.execPath, join(__dirname, "../support", name)];

let bench, curl;
beforeAll(async () => {
  bench = await HaproxyBench.start();
  ({ curl } = bench.balancers[0]);
  const pem = bench.file("inside.pem", inside.certificate + inside.key);
  const servers = bench.lan.start([
    ...(await bench.lan.machine("http2", SERVER)),
    ...script("http2-server.js"),
    pem,
  ]);
  await eventually(() => expect(servers.printed()).toContain("listening"));

  const to = (name, port, own) => ({ host: `${name}.apps.test`, addresses: [SERVER], port, ...own });
  const routes = [
    to("grpc", 9001, { protocol: "grpc", redirectToHttps: false }),
    to("grpc-tls", 9003, { protocol: "grpc", serverTls }),
    to("h2", 9002, { protocol: "http2", healthCheckPath: "/healthz" }),
    to("h2-tls", 9004, { protocol: "http2", serverTls, healthCheckPath: "/healthz" }),
    to("named", 9004, { protocol: "http2", serverTls: { caCertificate: inside.certificate } }),
    to("other-name", 9004, { protocol: "http2", serverTls: { ...serverTls, name: "other.svc" } }),
    to("other-ca", 9004, {
      protocol: "http2",
      serverTls: { ...serverTls, caCertificate: keyPair(["api.svc"]).certificate },
    }),
    {
      hosts: ["one.apps.test", "two.apps.test"],
      group: "workers",
      port: 8443,
      serverTls: { caCertificate: bench.serversOwn.certificate, name: "tls.test" },
    },
  ];
  await bench.serve({ routes, certificates: { site } });
});
afterAll(() => bench?.stop());

test.each([
  ["grpc", 443],
  ["grpc", 80],
  ["grpc-tls", 443],
])("a gRPC stream to %s on port %i goes both ways, and ends with its trailers", async (name, port) => {
  const ca = port === 443 ? [bench.file("site.pem", site.certificate)] : [];
  const target = [`${bench.balancers[0].address}:${port}`, `${name}.apps.test`, ...ca];
  expect(await succeed([...bench.client, ...script("grpc-client.js"), ...target])).toBe(
    "echo one\necho two\nfrom the trailers\n",
  );
});

test.each([
  ["h2", {}],
  ["h2-tls", { serverName: "api.svc" }],
  ["named", { serverName: "named.apps.test" }],
])("an HTTP/1.1 client reaches the HTTP/2 server of %s", async (name, seen) => {
  const { echo } = await curl(`https://${name}.apps.test/`, "--http1.1", ...bench.trusting(site));
  expect(echo).toEqual({ httpVersion: "2.0", ...seen });
});

test.each(["other-name", "other-ca"])(
  "a server whose certificate has an %s gets no request",
  async (name) => {
    expect((await curl(`https://${name}.apps.test/`, "--insecure")).status).toBe(503);
  },
);

test("each of a route's hosts reaches its servers over TLS, and no other host does", async () => {
  const answers = await Promise.all(
    ["one", "two", "three"].map((name) => curl(`https://${name}.apps.test/`, "--insecure")),
  );
  expect(answers.map(({ status, echo }) => echo?.port ?? status)).toEqual([8443, 8443, 404]);
});

test("the manual's routes for Let's Encrypt pass TLS and the challenges on, and redirect the rest", async () => {
  const [{ code }] = examplesIn("docs/lets-encrypt.md", "yaml");
  const ports = { 30443: 8443, 30080: 8001 };
  await bench.serve({
    routes: parse(code).ingress.routes.map((route) => ({ ...route, port: ports[route.port] })),
  });
  expect((await curl("https://shop.example.org/", "--insecure")).echo.port).toBe(8443);
  expect((await curl("http://shop.example.org/.well-known/acme-challenge/token")).echo.port).toBe(8001);
  expect((await curl("http://shop.example.org/cart")).headers.location).toEqual([
    "https://shop.example.org/cart",
  ]);
});
