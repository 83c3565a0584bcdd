// Each test goes on from the one before.
import { eventually } from "../support/eventually";
import { ENDPOINT, HOST, IngressLab, toHost } from "../support/ingress-lab";
import { keyPair } from "../support/key-pair";

const BALANCER = "web-lb-1";
const PUSH = "update Push cluster-lb-1-configuration";

const names = Array.from({ length: 50 }, (_, i) => `site-${i}`);
const certificates = Object.fromEntries(names.map((name) => [name, keyPair([`${name}.test`], 2048)]));
const routes = [
  toHost(8001, { host: "made.test", tls: "generate" }),
  { host: "api.test", tls: "passthrough", group: "control", port: 6443 },
  ...names.map((name) => toHost(8002, { host: `${name}.test` })),
];

let bench, stack, curl, ssh, outputs, firstRuns, files;
let logs = "";
const configure = (changes = {}) =>
  stack.configure(bench.settings({ routes, certificates: files, ...changes }));
const portOf = async (host) => (await curl(`https://${host}/`, "--insecure")).echo?.port;

beforeAll(async () => {
  bench = await IngressLab.start();
  ({ curl } = bench);
  const saved = Object.entries(certificates).map(([name, { certificate, key }]) => [
    name,
    { certificate: bench.file(`${name}.crt`, certificate), key: bench.file(`${name}.key`, key) },
  ]);
  files = Object.fromEntries(saved);
  stack = await bench.lab.stack("web", bench.settings({ routes, certificates: files }));
  logs += (await stack.up()).output;
  [outputs, ssh, firstRuns] = await Promise.all([
    stack.outputs(),
    bench.lab.sshTo(stack),
    bench.runs(BALANCER),
  ]);
});
afterAll(() => bench?.lab.stop());

test("one address serves the API, fifty certificates, a generated one and passthrough", async () => {
  expect(outputs.cluster.ingressAddress).toBe(ENDPOINT);
  for (const url of [outputs.cluster.apiEndpoint, "https://api.test/"]) {
    await eventually(async () => expect((await curl(url, "--insecure")).body).toBe("web-control-1"));
  }
  const made = await curl("https://made.test/", ...bench.trusting(outputs.ingressCaCertificate));
  expect(made.echo).toMatchObject({ port: 8001, headers: { "x-forwarded-for": HOST } });
  for (const name of names) {
    expect(
      (await curl(`https://${name}.test/`, ...bench.trusting(certificates[name].certificate))).status,
    ).toBe(200);
  }
});

test("the statistics page takes the stack's password", async () => {
  const page = await curl("http://any:8404/stats", "--user", `admin:${outputs.ingressStatisticsPassword}`);
  expect(page.body).toContain("Statistics Report");
});

test("no key is in the user data, the state or the log, or readable on the machine", async () => {
  const userData = await ssh(BALANCER, "sudo cat /etc/kube-foundation/first-boot");
  expect(userData).toContain("frontend health");
  for (const text of [userData, await stack.state(), logs]) {
    expect(text).not.toContain(certificates["site-0"].key.split("\n")[1]);
    expect(text).not.toContain(outputs.ingressStatisticsPassword);
  }
  expect(await ssh(BALANCER, "sudo find /etc/haproxy/{haproxy.cfg,kube-foundation} -perm /077")).toBe("");
});

test("a key that does not match is refused in preview", async () => {
  const mixedUp = { ...certificates["site-0"], key: certificates["site-1"].key };
  expect(await configure({ certificates: { mixed: mixedUp } }).refusal()).toMatch(
    /mixed.key is a secret: it does not match/,
  );
});

test("what HAProxy rejects fails the update in its words, and the old configuration serves on", async () => {
  const { ok, output } = await configure({ routes: [], raw: { frontend: "no-such-keyword" } }).attempt("up");
  expect(ok).toBe(false);
  expect(output).toMatch(
    /web-lb-1: HAProxy rejects the new configuration.*unknown keyword 'no-such-keyword'/s,
  );
  expect(await portOf("made.test")).toBe(8001);
});

test("so does a port that is taken, which no check can foresee", async () => {
  const { ok, output } = await configure({
    routes: [],
    raw: { sections: "listen taken\n  bind :22" },
  }).attempt("up");
  expect(ok).toBe(false);
  expect(output).toMatch(/the old one is back in place.*cannot bind socket/s);
  expect(await portOf("made.test")).toBe(8001);
});

test("a route moves to another port by a push alone", async () => {
  routes[0].port = 8003;
  expect((await configure().up()).changes).toEqual([PUSH]);
  expect(await portOf("made.test")).toBe(8003);
  expect(await bench.runs(BALANCER)).toEqual(firstRuns);
  expect((await stack.preview("--refresh", "--expect-no-changes")).changes).toEqual([]);
});

test("`refresh` notices a file edited by hand and a stopped service, and `up` mends both", async () => {
  await ssh(BALANCER, "sudo sed -i s/:8003/:8004/ /etc/haproxy/haproxy.cfg && sudo systemctl stop haproxy");
  const { output } = await stack.refresh();
  expect(output).toContain("/etc/haproxy/haproxy.cfg is not as the stack left it");
  expect(output).toContain("haproxy is not running");
  expect((await stack.up()).changes).toEqual([PUSH]);
  await eventually(async () => expect(await portOf("made.test")).toBe(8003));
});

test("a balancer that is off gives `refresh` a warning, and does not hold `destroy` up", async () => {
  await bench.lab.virsh("destroy", BALANCER);
  expect((await stack.refresh()).output).toContain("web-lb-1: its configuration was not compared");
  await stack.destroy();
  expect(await bench.lab.inventory()).toEqual([]);
});
