// The balancers' real programs under steady load, without guests, whose emulation would set the pace.
import { setTimeout as sleep } from "node:timers/promises";
import { renderKeepalived } from "../../components/haproxy/machine/keepalived";
import { webSocket, withClients } from "../support/clients";
import { curlAt } from "../support/curl";
import { eventually } from "../support/eventually";
import { HaproxyBench, SERVERS } from "../support/haproxy";
import { keyPair } from "../support/key-pair";
import { succeed } from "../support/stack";

const ENDPOINT = "10.99.0.100";
const WEB = [
  "fresh=https://shop.test/",
  "kept=https://shop.test/",
  "h2=https://shop.test/",
  "kept=http://plain.test/",
  "fresh=https://tls.test/",
];
const API = ["fresh=https://api:6443/", "kept=https://api:6443/"];

const routes = [
  ...["shop.test", "plain.test"].map((host) => ({ host, group: "workers", port: 8001 })),
  { host: "tls.test", tls: "passthrough", group: "workers", port: 8443 },
];
const certificates = { shop: keyPair(["shop.test"]) };

let bench;
const underLoad = (...args) => withClients(bench.client, ENDPOINT, ...args);

function serve(apiServers = 1) {
  const members = SERVERS.slice(0, apiServers).map((address) => ({ name: address, address }));
  return bench.serve({ routes, certificates }, {}, [
    { port: 6443, memberPort: 8443, healthCheck: "readyz", members },
  ]);
}

const holdsAddress = async ({ within }) =>
  (await succeed([...within, "ip", "address", "show", "to", ENDPOINT])) !== "";

beforeAll(async () => {
  bench = await HaproxyBench.start();
  await serve();
  for (const [i, balancer] of bench.balancers.entries()) {
    const file = (name, text) => bench.file(`keepalived-${i}/${name}`, text);
    const shared = { address: ENDPOINT, peer: bench.balancers[1 - i].address, preferred: i === 0 };
    // The kernel tells a network namespace nothing of processes.
    const config = renderKeepalived(balancer.address, shared).replaceAll(/\w*track_process[^}]*}/g, "");
    file("interface.conf", "interface eth0\n");
    const files = [
      "-f",
      file("keepalived.conf", config),
      "-p",
      `${bench.folder}/${i}.pid`,
      "-r",
      `${bench.folder}/${i}.vrrp.pid`,
    ];
    balancer.keepalived = bench.lan.start([...balancer.within, "keepalived", "-n", "-l", "-P", ...files]);
    if (i === 0)
      await eventually(async () => {
        if (!(await holdsAddress(balancer))) throw new Error(balancer.keepalived.printed());
      }, 60);
  }
});
afterAll(() => bench?.stop());

test("connections that are silent for 65 s stay open: to the API, passed through, and WebSockets", async () => {
  const sockets = await Promise.all([
    webSocket(bench.client, `https://${ENDPOINT}:6443/`, "api"),
    webSocket(bench.client, `https://${ENDPOINT}/`, "tls.test"),
    webSocket(bench.client, `https://${ENDPOINT}/`, "shop.test"),
    webSocket(bench.client, `http://${ENDPOINT}/`, "plain.test"),
  ]);
  await sleep(65_000);
  for (const socket of sockets) await socket.expectOpen();
});

test("20 route and certificate changes", async () => {
  const socket = await webSocket(bench.client, `https://${ENDPOINT}/`, "shop.test");
  const { failures } = await underLoad(WEB, async () => {
    for (let change = 0; change < 20; change++) {
      if (change % 2) certificates.shop = keyPair(["shop.test"]);
      else routes[0].port = 8002 + ((change / 2) % 4);
      await serve();
      const { echo } = await curlAt(bench.client, ENDPOINT)(
        "https://shop.test/",
        ...bench.trusting(certificates.shop),
      );
      expect(echo.port).toBe(routes[0].port);
    }
  });
  await socket.expectOpen();
  expect(failures).toEqual([]);
});

test("the API's members grow from 1 to 3", async () => {
  const { failures, servers } = await underLoad(API, () => serve(3));
  expect(Object.keys(servers).sort()).toEqual(SERVERS);
  expect(failures).toEqual([]);
});

test("one API server says that it shuts down", async () => {
  const announce = () => curlAt(bench.client, SERVERS[0])("https://api:8443/fail/shutdown", "--insecure");
  expect((await underLoad(API, announce)).failures).toEqual([]);
});

test("after that it gets no new connection", async () => {
  const { servers } = await underLoad(API.slice(0, 1), () => sleep(1000));
  expect(Object.keys(servers).sort()).toEqual(SERVERS.slice(1));
});

test("the active balancer is cut off", async () => {
  const holds = await Promise.all(bench.balancers.map(holdsAddress));
  expect(holds.filter(Boolean)).toHaveLength(1);
  const { name } = bench.balancers[holds.indexOf(true)];
  const cut = () => succeed(["ip", "-n", bench.lan.bridge, "link", "set", name, "nomaster"]);
  await underLoad(["fresh=http://plain.test/"], cut, { intervalMs: 50, gapGoalMs: 1000 });
  expect((await curlAt(bench.client, ENDPOINT)("http://plain.test/")).status).toBe(200);
});
