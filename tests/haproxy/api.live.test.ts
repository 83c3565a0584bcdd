import { webSocket } from "../support/clients";
import { curlAt } from "../support/curl";
import { eventually } from "../support/eventually";
import { HaproxyBench, SERVERS } from "../support/haproxy";

const [leaving, staying] = SERVERS.map((address) => ({ name: address, address }));
const listener = (members) => ({
  port: 6443,
  memberPort: 8443,
  healthCheck: "readyz",
  members,
  monitor: { timeoutSeconds: 30 },
});

let bench, balancer;
beforeAll(async () => {
  bench = await HaproxyBench.start();
  [balancer] = bench.balancers;
});
afterAll(() => bench?.stop());

const failCheck = (name) =>
  curlAt(bench.client, leaving.address)(`https://api:8443/fail/${name}`, "--insecure");

const servedBy = (...members) =>
  eventually(async () => {
    const seen = new Set();
    for (let i = 0; i < 4; i++)
      seen.add((await balancer.curl("https://api:6443/", "--insecure")).echo?.address);
    expect(seen).toEqual(new Set(members.map(({ address }) => address)));
  });

/** A long request, such as `kubectl exec`, to the server that will fail. */
async function openStream() {
  await failCheck("");
  await balancer.load({ listeners: [listener([leaving, staying])] });
  await eventually(async () => {
    expect((await balancer.curl("https://api:6443/", "--insecure")).echo?.address).toBe(staying.address);
  });
  const stream = await webSocket(bench.client, `https://${balancer.address}:6443/`, "api");
  await servedBy(leaving, staying);
  return stream;
}

test("an API server that shuts down gets no new connections, and keeps those that it has", async () => {
  const stream = await openStream();
  await failCheck("shutdown");
  await servedBy(staying);
  await stream.expectOpen();

  await failCheck("");
  await servedBy(leaving, staying);
});

test("one that is broken loses them, so that its clients find another", async () => {
  const stream = await openStream();
  await failCheck("etcd");
  await servedBy(staying);
  await stream.expectClosed();
});

describe("after two reloads", () => {
  const reload = async () => {
    for (let i = 0; i < 2; i++) await balancer.load({ listeners: [listener([leaving, staying])] });
  };
  /** What the old processes go by. */
  const verdictOn = ({ name }) =>
    curlAt(balancer.within, "127.0.0.1")(`http://localhost:8080/servers/port_6443/${name}`);

  test("a broken one still loses them, and the healthy one keeps its own", async () => {
    const stream = await openStream();
    await failCheck("shutdown");
    await servedBy(staying);
    const healthy = await webSocket(bench.client, `https://${balancer.address}:6443/`, "api");
    await failCheck("");
    await reload();

    await failCheck("etcd");
    await stream.expectClosed();
    await healthy.expectOpen();
  });

  test("one that shuts down still keeps them", async () => {
    const stream = await openStream();
    await reload();
    await failCheck("shutdown");
    await servedBy(staying);
    expect((await verdictOn(leaving)).status).toBe(200);
    await stream.expectOpen();
  });
});

test("the only one keeps its clients, old and new, while it fails its checks", async () => {
  await failCheck("");
  await balancer.load({ listeners: [listener([leaving])] });
  const stream = await webSocket(bench.client, `https://${balancer.address}:6443/`, "api");
  const before = balancer.master.printed().length;
  await failCheck("etcd");
  await eventually(() =>
    expect(balancer.master.printed().slice(before)).toContain(`${leaving.name} is DOWN`),
  );
  await servedBy(leaving);
  await stream.expectOpen();
});
