import { READ_SERVERS, readServers } from "../../components/cli/status/haproxy";
import { eventually } from "../support/eventually";
import { CLIENT, HaproxyBench } from "../support/haproxy";
import { ingressPlan } from "../support/ingress";
import { keyPair } from "../support/key-pair";
import { startNginx } from "../support/nginx";
import { succeed } from "../support/stack";

const NGINX = "10.99.4.1";

let bench, balancer, nginxMachine;
beforeAll(async () => {
  bench = await HaproxyBench.start();
  [balancer] = bench.balancers;
  nginxMachine = await bench.lan.machine("nginx", NGINX);
});
afterAll(() => bench?.stop());

const metrics = async () => (await balancer.curl("http://any:8404/metrics")).body;

test("each site of a name-based server is checked under its own name", async () => {
  const { certificate, key } = keyPair(["tls.test"]);
  const pem = bench.file("nginx.pem", certificate + key);
  const sites = `
    ssl_certificate ${pem}; ssl_certificate_key ${pem};
    server { listen 80 default_server; location = /of-the-server { return 200; } location / { return 404; } }
    server { listen 80; server_name shop.test *.apps.test; return 200; }
    server { listen 80; server_name down.test; return 503; }
    server { listen 80; server_name login.test missing.test; location = / { return 200; } location / { return 401; } }
    server { listen 81 proxy_protocol; if ($server_protocol != HTTP/1.1) { return 426; } return 200; }
    server { listen 443 ssl default_server; ssl_reject_handshake on; }
    server { listen 443 ssl; server_name tls.test; return 200; }`;
  await startNginx(bench, nginxMachine, sites, 443);

  const routes = [
    ...["shop.test", "*.apps.test", "down.test", "missing.test"].map((host) => ({ host })),
    // An ingress controller has its own health page only on its default site.
    { host: "login.test", healthCheckPath: "/of-the-server" },
    { port: 81, proxyProtocol: true },
    { host: "tls.test", tls: "passthrough", port: 443 },
  ].map((route) => ({ addresses: [NGINX], port: 80, healthCheckPath: "/healthz", ...route }));
  await bench.serve({ routes }, { insideCidrs: [CLIENT] });
  await eventually(async () => {
    const checked = (await metrics()).match(/^haproxy_server_check_status\{.*"L7(OK|STS)"\} 1$/gm);
    expect(checked).toHaveLength(routes.length);
  });

  const statusOf = async (url) => (await balancer.curl(url, "--insecure")).status;
  for (const host of ["shop.test", "a.apps.test", "login.test", "any.test"])
    expect([host, await statusOf(`http://${host}/`)]).toEqual([host, 200]);
  expect(await statusOf("https://tls.test/")).toBe(200);
  expect(await statusOf("http://missing.test/")).toBe(503);
  expect((await metrics()).match(/^haproxy_server_status\{.*state="DOWN"\} 1$/gm)).toHaveLength(2);
});

test("500 workers with 100 routes on different ports start, serve and reload", async () => {
  // The balancer is every worker itself, so that no check leaves its namespace.
  const workers = Array.from({ length: 500 }, (_, i) => ({
    name: `production-workers-${i + 1}`,
    address: `127.1.${i >> 8}.${i & 255}`,
  }));
  const routes = Array.from({ length: 100 }, (_, i) => ({
    host: `site-${i}.test`,
    group: "workers",
    port: 9000 + i,
  }));
  for (const status of [201, 202]) {
    const sections = `frontend workers\n mode http\n no log\n bind :9000-9099\n http-request return status ${status}`;
    const ingress = ingressPlan({ routes, raw: { sections } }, { groups: { workers }, peers: [balancer] });
    await balancer.load({ ingress, listeners: [] });
    expect((await balancer.curl("http://site-99.test/")).status).toBe(status);
  }
});

test("`status` reads every server of a list that HAProxy sends in many chunks", async () => {
  const workers = Array.from({ length: 300 }, (_, i) => ({
    name: `workers-${i + 1}`,
    address: `127.1.${i >> 8}.${i & 255}`,
  }));
  const routes = [{ host: "site.test", group: "workers", port: 9000 }];
  const sections = "frontend workers\n mode http\n no log\n bind :9000\n http-request return status 200";
  const ingress = ingressPlan({ routes, raw: { sections } }, { groups: { workers }, peers: [balancer] });
  await balancer.load({ ingress, listeners: [] });
  const servers = readServers("lb", await succeed([...balancer.within, "bash", "-c", READ_SERVERS]));
  expect(servers.map(({ name, state }) => `${name.split(" ")[0]} ${state}`).sort()).toEqual(
    workers.map(({ name }) => `${name} UP`).sort(),
  );
});
