// What a machine behind Octavia does when it is shut down. Each test goes on from the one before.
import { join } from "node:path";
import { balancerFiles } from "../../components/haproxy/machine/files";
import { APPLY, bundle } from "../../components/haproxy/machine/scripts";
import { curlAt } from "../support/curl";
import { eventually } from "../support/eventually";
import { CLIENT, HaproxyBench, SERVERS } from "../support/haproxy";
import { ingressPlan } from "../support/ingress";
import { succeed } from "../support/stack";
import { standInBalancer } from "../support/stand-in-balancer";

const UNIT = "/etc/systemd/system/haproxy-drain.service";

let bench, balancer, machine, shutdown, inFlight;
beforeAll(async () => {
  bench = await HaproxyBench.start();
  [balancer] = bench.balancers;
  machine = await standInBalancer(bench, balancer);
  const routes = [{ addresses: [SERVERS[0]], port: 8001 }];
  const ingress = ingressPlan({ routes }, { front: { proxyProtocol: false } });
  const input = bundle(balancerFiles({ ...balancer, listeners: [], ingress }));
  expect(await machine.run(APPLY, { input })).toMatchObject({ status: 0 });
});
afterAll(() => {
  machine?.stop();
  return bench?.stop();
});

const printed = async (command) => (await machine.run(command)).stdout;
const atServer = (path) => curlAt(bench.client, SERVERS[0])(`http://server:8001${path}`);
const bareSyn = join(__dirname, "../support/bare-syn.py");
const checks = async () => ({
  amphora: (await balancer.curl("http://machine:8080/healthz")).status,
  ovn: (await succeed([...bench.client, "python3", bareSyn, CLIENT, balancer.address, "80"])).trim(),
});

test("the unit that acts at a shutdown is running, and nobody else can make the machine leave", async () => {
  expect(await printed("cat /run/calls")).toMatch(/ enable haproxy-drain\nsystemctl start haproxy-drain\n/);
  await balancer.curl("http://machine:8080/leave", "--request", "POST");
  expect(await checks()).toEqual({ amphora: 200, ovn: "open" });
});

test("it first fails the checks of both providers for 30 s, and serves on", async () => {
  shutdown = machine.run(`$(sed -n 's/^ExecStop=//p' ${UNIT})`);
  await eventually(async () => expect(await printed("cat /run/waiting")).toBe("30\n"));
  expect(await checks()).toEqual({ amphora: 503, ovn: "silent" });
  expect(await balancer.curl("http://shop.test/")).toMatchObject({
    status: 200,
    headers: { connection: ["close"] },
  });
});

test("then it closes its ports, and ends once the requests in flight are answered", async () => {
  inFlight = balancer.curl("http://shop.test/hold");
  await eventually(async () => expect((await atServer("/held")).body).toBe("1"));
  await machine.run("touch /run/waited");
  await eventually(async () => expect((await balancer.curl("http://shop.test/")).status).toBe(0));

  await atServer("/release");
  expect(await inFlight).toMatchObject({ status: 200, body: "released" });
  expect(await shutdown).toMatchObject({ status: 0, stderr: "" });
  expect((await machine.run("systemctl is-active haproxy")).status).not.toBe(0);
});

test("started again, it passes the checks", async () => {
  await machine.run("systemctl restart haproxy");
  await eventually(async () => expect(await checks()).toEqual({ amphora: 200, ovn: "open" }));
});
