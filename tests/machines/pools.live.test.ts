// A node that leaves its pools, behind a real HAProxy. Each test carries on from the one before.
import { chmodSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { awaitServing, leavePools, rejoinPools } from "../../components/machines/rollout/pools";
import { curlAt } from "../support/curl";
import { eventually } from "../support/eventually";
import { HaproxyBench, SERVERS } from "../support/haproxy";
import { succeed } from "../support/stack";

const [NODE, OTHER] = SERVERS;
const node = { host: { name: "workers-1", address: NODE, user: "root", hostKey: "none" }, privateKey: "" };

let bench, balancer, onNode;

const direct = (path, address = NODE) => curlAt(bench.client, address)(`http://server:8001${path}`);
const through = (path = "/") => balancer.curl(`http://shop.test${path}`);

beforeAll(async () => {
  bench = await HaproxyBench.start();
  [balancer] = bench.balancers;
  onNode = ["ip", "netns", "exec", `${bench.lan.bridge}-servers`];
  // SSH leads straight into the servers' namespace. There every `sleep` lasts until the test makes a file of its name.
  const sleep = `sleep() { until [ -e ${bench.folder}/slept-$1 ] || [ ! -e ${bench.folder} ]; do /bin/sleep 0.1; done; }`;
  const programs = {
    ssh: `exec ${onNode.join(" ")} bash -c "mount -t tmpfs none /run; $4"`,
    sudo: 'exec "$@"',
    sleep: `${sleep}\nsleep "$1"`,
  };
  const paths = Object.entries(programs).map(([name, text]) =>
    bench.file(`bin/${name}`, `#!/bin/sh\n${text}\n`),
  );
  for (const path of paths) chmodSync(path, 0o755);
  process.env.PATH = `${dirname(paths[0])}:${process.env.PATH}`;
  bench.file("slept-20", "");

  // As kube-proxy does for a NodePort, a rule in the nat table leads the balanced port to the one that listens.
  for (const chain of ["PREROUTING", "OUTPUT"]) {
    const rule = `-t nat -A ${chain} -p tcp -d ${NODE} --dport 30080 -j DNAT --to-destination ${NODE}:8001`;
    await succeed([...onNode, "iptables", ...rule.split(" ")]);
  }
  await bench.serve({ routes: [{ addresses: [NODE, OTHER], port: 8001 }] });
});
afterAll(() => bench?.stop());

test("the node refuses new connections, while HAProxy loses no request, and the one in flight is answered", async () => {
  const inFlight = direct("/hold");
  await eventually(async () => expect((await direct("/held")).body).toBe("1"));
  expect(await leavePools(node, [8001, 9, 30080])).toEqual([8001, 30080]);

  expect((await direct("/")).status).toBe(0);
  expect((await curlAt(bench.client, NODE)("http://server:30080/")).status).toBe(0);
  for (let i = 0; i < 20; i++) expect((await through()).status).toBe(200);
  await direct("/release", OTHER);
  expect(await inFlight).toMatchObject({ status: 200, body: "released" });
});

test("the node serves again once it has rejoined, and no rule of the stack's is left", async () => {
  await rejoinPools(node);
  expect(await awaitServing(node, [8001, 30080], 0)).toBeUndefined();
  expect((await direct("/")).status).toBe(200);
  expect(await succeed([...onNode, "iptables-save"])).not.toContain("KUBE-FOUNDATION");
});

test("a node that can't open its ports again stops the rollout", async () => {
  const refusal = '#!/bin/sh\ncase "$*" in *" -F "*) echo "no lock" >&2; exit 4;; esac\n';
  const iptables = bench.file("bin/iptables", refusal);
  chmodSync(iptables, 0o755);
  await expect(rejoinPools(node).finally(() => rmSync(iptables))).rejects.toThrow(
    /workers-1 can't rejoin its load balancers' pools.*: no lock/,
  );
});

test("a port that does not serve is named", async () => {
  expect(await awaitServing(node, [8001, 9], 0)).toBe("port 9 does not serve again");
});

test("the ports open by themselves if no run comes back", async () => {
  await leavePools(node, [8001], 60);
  expect((await direct("/")).status).toBe(0);
  bench.file("slept-960", "");
  await eventually(async () => expect((await direct("/")).status).toBe(200));
});
