// Changes and failures under steady load, on real guests. Each drill goes on from the one before.
// A booting guest starves the others until health checks fail, so requests lost meanwhile are only recorded.
import { setTimeout as sleep } from "node:timers/promises";
import { webSocket, withClients } from "../support/clients";
import { eventually } from "../support/eventually";
import { ENDPOINT, IngressLab, toHost } from "../support/ingress-lab";
import { keyPair } from "../support/key-pair";

jest.setTimeout(60 * 60_000);

const BALANCERS = ["drill-lb-1", "drill-lb-2"];
// A TLS handshake for each request would be more than an emulated balancer can do. haproxy.drill.test.ts has those.
const WEB = ["kept=https://shop.test/", "h2=https://shop.test/", "fresh=http://plain.test/"];
const API = ["fresh=https://api:6443/"];
const PROBE = ["fresh=http://plain.test/"];
const FAILOVER = { intervalMs: 100, gapGoalMs: 1000 };
/** For while the guests have other work. */
const GENTLY = { intervalMs: 1000 };

const ingress = {
  routes: [toHost(8001, { host: "shop.test", sticky: "address" }), toHost(8001, { host: "plain.test" })],
  certificates: { shop: keyPair(["shop.test"]) },
};
const size = { nodes: 1, balancers: 1, healthCheck: "readyz" };

let bench, stack;
const up = () => stack.configure(bench.settings(ingress, size)).up();
const underLoad = (...args) => withClients(bench.lab.within, ENDPOINT, ...args);

beforeAll(async () => {
  bench = await IngressLab.start();
  stack = await bench.lab.stack("drill", bench.settings(ingress, size));
  await stack.up();
  await eventually(async () =>
    expect((await bench.curl("https://api:6443/", "--insecure")).status).toBe(200),
  );
});
afterAll(() => bench?.lab.stop());

async function activeBalancer() {
  const ssh = await bench.lab.sshTo(stack);
  const holds = await Promise.all(BALANCERS.map((name) => ssh(name, `ip -o address show to ${ENDPOINT}`)));
  expect(holds.filter(Boolean)).toHaveLength(1);
  return BALANCERS[holds.findIndex(Boolean)];
}

test("a second balancer joins", async () => {
  const before = await bench.runs(BALANCERS[0]);
  size.balancers = 2;
  await underLoad([...WEB, ...API], up, GENTLY);
  expect((await stack.outputs()).cluster.ingressAddress).toBe(ENDPOINT);
  expect(await bench.runs(BALANCERS[0])).toEqual(before);
});

test("4 route and certificate changes", async () => {
  const before = await bench.runs(...BALANCERS);
  const socket = await webSocket(bench.lab.within, `https://${ENDPOINT}/`, "shop.test");
  const { failures } = await underLoad(
    WEB,
    async () => {
      for (let change = 0; change < 4; change++) {
        if (change % 2) ingress.certificates.shop = keyPair(["shop.test"]);
        else ingress.routes[0].port = 8002 + change / 2;
        expect((await up()).changes).toEqual(
          [1, 2].map((number) => `update Push cluster-lb-${number}-configuration`),
        );
        const { echo } = await bench.curl(
          "https://shop.test/",
          ...bench.trusting(ingress.certificates.shop.certificate),
        );
        expect(echo.port).toBe(ingress.routes[0].port);
      }
    },
    GENTLY,
  );
  await socket.expectOpen();
  expect(failures).toEqual([]);
  expect(await bench.runs(...BALANCERS)).toEqual(before);
});

test("the control plane grows from 1 to 3", async () => {
  const before = await bench.runs(...BALANCERS, "drill-control-1");
  size.nodes = 3;
  const { servers } = await underLoad(API, () => up().then(() => sleep(10_000)), GENTLY);
  expect(Object.keys(servers).sort()).toEqual([1, 2, 3].map((number) => `drill-control-${number}`));
  expect(await bench.runs(...BALANCERS, "drill-control-1")).toEqual(before);
});

test("one API server stops gracefully", async () => {
  const ssh = await bench.lab.sshTo(stack);
  // As kube-apiserver does with --shutdown-delay-duration=10s.
  const stop = "sudo touch /run/shutting-down && sleep 10 && sudo systemctl stop api-stand-in";
  const { failures } = await underLoad(API, () => ssh("drill-control-2", stop), GENTLY);
  expect(failures).toEqual([]);
});

test("HAProxy stops on the active balancer, and the address moves", async () => {
  const [active, ssh] = await Promise.all([activeBalancer(), bench.lab.sshTo(stack)]);
  await underLoad(PROBE, () => ssh(active, "sudo systemctl stop haproxy"), FAILOVER);
  expect(await activeBalancer()).not.toBe(active);
  await ssh(active, "sudo systemctl start haproxy");
});

test("the active balancer is destroyed", async () => {
  const active = await activeBalancer();
  await underLoad(PROBE, () => bench.lab.virsh("destroy", active), FAILOVER);
  expect((await bench.curl("http://plain.test/")).status).toBe(200);
});
