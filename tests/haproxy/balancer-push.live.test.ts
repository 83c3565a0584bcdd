// What a push does on a machine. Each test goes on from the one before.
import { pushProvider } from "../../components/haproxy/machine/push-provider";
import { runOverSsh } from "../../components/runtime/ssh";
import { balancerFiles, revisionOf } from "../../components/haproxy/machine/files";
import { eventually } from "../support/eventually";
import { HaproxyBench, SERVERS } from "../support/haproxy";
import { ingressPlan } from "../support/ingress";
import { keyPair } from "../support/key-pair";
import { standInBalancer } from "../support/stand-in-balancer";

jest.mock("../../components/runtime/ssh", () => ({
  ...jest.requireActual("../../components/runtime/ssh"),
  runOverSsh: jest.fn(),
}));

const shop = keyPair(["shop.test"]);

let bench, balancer, machine, state;
beforeAll(async () => {
  bench = await HaproxyBench.start();
  [balancer] = bench.balancers;
  machine = await standInBalancer(bench, balancer);
  runOverSsh.mockImplementation((_, command, options) => machine.run(command, options));
});
afterAll(() => {
  machine?.stop();
  return bench?.stop();
});

function inputs(port, more = {}) {
  const { name, address } = balancer;
  const routes = [{ addresses: SERVERS, port }];
  const ingress = ingressPlan({ routes, certificates: { shop }, ...more });
  const files = balancerFiles({ name, address, listeners: [], ingress });
  return { host: { name }, privateKey: "", incarnation: "first", timeoutSeconds: 1, files };
}

const push = async (...args) => (state = (await pushProvider.update("", state, inputs(...args))).outs);
const differs = async (...args) => (await pushProvider.diff("", state, inputs(...args))).changes;
const printed = async (command) => (await machine.run(command)).stdout;
const servedPort = async () =>
  (await balancer.curl("https://shop.test/", ...bench.trusting(shop))).echo?.port;

/** Gives the warnings. */
async function refresh() {
  const warn = jest.spyOn(console, "warn").mockImplementation();
  state = (await pushProvider.read("", state)).props;
  const warnings = warn.mock.calls.flat();
  warn.mockRestore();
  return warnings;
}

/** For a new machine whose user data held these very files. */
function afterFirstBoot(...args) {
  const given = inputs(...args);
  return pushProvider.create({ ...given, bootRevision: revisionOf(given.files) });
}

test("a new machine that does not answer fails the update", async () => {
  runOverSsh.mockResolvedValueOnce({ status: 255, stdout: "", stderr: "No route to host" });
  await expect(pushProvider.create({ ...inputs(8001), timeoutSeconds: 0 })).rejects.toThrow(
    /balancer-1 .* SSH does not answer \(No route to host\)/,
  );
});

test("so does one whose first boot could not start HAProxy, new or rebuilt", async () => {
  const rejected = [8001, { raw: { global: "of-a-later-version" } }];
  const reason = /balancer-1: HAProxy rejects .*'of-a-later-version'/s;
  await expect(afterFirstBoot(...rejected)).rejects.toThrow(reason);
  await expect(pushProvider.update("", { incarnation: "earlier" }, inputs(...rejected))).rejects.toThrow(
    reason,
  );
});

test("where the cause has passed, HAProxy is started, with files that only root can read", async () => {
  state = (await afterFirstBoot(8001)).outs;
  expect(await servedPort()).toBe(8001);
  expect(await printed("find /etc/haproxy -mindepth 1 -perm /077")).toBe("");
  expect(await refresh()).toEqual([]);
  expect(await differs(8001)).toBe(false);
});

test("a new machine that serves is left alone, unless its boot had an error", async () => {
  await machine.run(": >/run/calls");
  await afterFirstBoot(8001);
  expect(await printed("cat /run/calls")).toBe("");

  await machine.run(`echo '{"v1": {"errors": ["runcmd failed"]}}' >/run/cloud-init/result.json`);
  await afterFirstBoot(8001);
  expect(await printed("cat /run/calls")).toContain("reload");
});

test("under SELinux, HAProxy gets any port before it reloads, and nothing else changes", async () => {
  await machine.run("echo off >/run/selinux; rm /run/calls");
  await push(8002);
  await eventually(async () => expect(await servedPort()).toBe(8002));
  expect(await printed("cat /run/calls")).toBe(
    "setsebool -P haproxy_connect_any 1\nsystemctl reload-or-restart haproxy\n",
  );
});

test("what HAProxy rejects fails in its words, and the old files serve on", async () => {
  await expect(push(8003, { raw: { frontend: "no-such-keyword" } })).rejects.toThrow(
    /balancer-1: HAProxy rejects the new configuration.*unknown keyword 'no-such-keyword'/s,
  );
  expect(await servedPort()).toBe(8002);
  expect(await refresh()).toEqual([]);
});

test("so does an address that can't be bound, which no check foresees", async () => {
  await expect(push(8003, { raw: { sections: "listen elsewhere\n  bind 192.0.2.1:9000" } })).rejects.toThrow(
    /the old one is back in place.*cannot bind socket/s,
  );
  expect(await servedPort()).toBe(8002);
  expect(await refresh()).toEqual([]);
});

test("so do more servers than the machine has memory for", async () => {
  await machine.run("echo 'MemAvailable: 4096 kB' >/run/meminfo; mount --bind /run/meminfo /proc/meminfo");
  const addresses = Array.from({ length: 1000 }, (_, i) => `10.99.${100 + (i >> 8)}.${i & 255}`);
  await expect(push(8003, { routes: [{ addresses, port: 8003 }] })).rejects.toThrow(
    /needs 7 MiB for its 100\d servers, and 4 MiB are free/,
  );
  await machine.run("umount /proc/meminfo");
  expect(await servedPort()).toBe(8002);
});

test("`refresh` names edited, missing and stray files and a stopped service, and a push mends all", async () => {
  await machine.run(`systemctl stop haproxy; cd /etc/haproxy; echo >>haproxy.cfg
    mv kube-foundation/certificates/{shop,stray}.pem`);
  expect((await refresh()).map((warning) => warning.split(" ")[2]).sort()).toEqual([
    "/etc/haproxy/haproxy.cfg",
    "/etc/haproxy/kube-foundation/certificates/shop.pem",
    "/etc/haproxy/kube-foundation/certificates/stray.pem",
    "haproxy",
  ]);
  expect(await differs(8002)).toBe(true);

  await push(8002);
  expect(await servedPort()).toBe(8002);
  expect(await refresh()).toEqual([]);
});
