// An Input is checked when it arrives: by itself, and by the rules between it and the other settings.
import { settings } from "../../components/settings/settings";
import { settingsProblems } from "../../components/stack/rules";
import { check, NeverArrives } from "../../components/validation/check";
import { CONTROL } from "../support/settings";

const BASE = {
  backend: "openstack",
  allowedCidrs: ["192.0.2.0/24"],
  clusterName: "prod",
  image: "debian",
  nodeGroups: { control: CONTROL },
};
const promised = (value) => new Promise((resolve) => setTimeout(resolve, 0, value));

async function resolved(value) {
  const own = await value;
  return Array.isArray(own) ? Promise.all(own.map(resolved)) : own;
}

/** The lines with which the Promises in `given` are refused. Nothing else may be. */
async function refusalsOnArrival(given, rule = settingsProblems) {
  const checks = [];
  const onArrival = (input, checkIt) => (checks.push(resolved(input).then(checkIt)), new NeverArrives());
  check("Settings", settings, { ...BASE, ...given }, rule, { onArrival });
  const results = await Promise.allSettled(checks);
  return [...new Set(results.flatMap(({ reason }) => reason?.problems.map(({ message }) => message) ?? []))];
}

const group = (own) => ({ nodeGroups: { control: { ...CONTROL, ...own } } });
const route = (own) => ({ port: 80, group: "control", host: "a.test", ...own });
const ingress = (...routes) => ({ bastion: { flavor: "small" }, ingress: { flavor: "small", routes } });
const install = (own) => ({
  bastion: { flavor: "small" },
  install: { version: "1.34.3", podNetwork: "later", ...own },
});
const ovn = (api) => ({ openstack: { loadBalancerProvider: "ovn" }, api });

test.each([
  ["nodeGroups.control.diskGiB", (value) => group({ diskGiB: value }), 20, 0],
  ["nodeGroups.control.tags[1]", (value) => group({ tags: ["one", value] }), "two", "a/canary"],
  ["nodeGroups.control.userData", (value) => group({ userData: value }), "#!/bin/sh", "hostname: canary"],
  [
    "nodeGroups.control.nodeFlavors.4",
    (value) => group({ nodeFlavors: value }),
    { 3: "big" },
    { 4: "canary" },
  ],
  ["api.proxyProtocol", (value) => ({ api: { proxyProtocol: value } }), false, true],
  ["api.healthCheck", (value) => ovn({ healthCheck: value }), "tcp", "tls"],
  ["install.serviceCidr", (value) => install({ serviceCidr: value }), "10.96.0.0/12", "10.20.0.0/20"],
  ["install.version", (value) => install({ version: value }), "1.35.0", "1.23.0"],
  ["ingress.routes[0].allowedCidrs", (value) => ingress(route({ allowedCidrs: value })), ["10.0.0.0/8"], []],
  ["ingress.routes[0].redirectToHttps", (value) => ingress(route({ redirectToHttps: value })), false, true],
  [
    "ingress.routes[0].sticky",
    (value) => ingress(route({ tls: "passthrough", sticky: value })),
    "address",
    true,
  ],
  [
    "network.allocationPool",
    (value) => ({ network: { allocationPool: value } }),
    { start: "10.20.1.1", end: "10.20.2.1" },
    { start: "10.99.1.1", end: "10.99.2.1" },
  ],
])("%s is refused if it arrives with a bad value, which is not shown", async (place, around, good, bad) => {
  expect(await refusalsOnArrival(around(promised(good)))).toEqual([]);
  const lines = await refusalsOnArrival(around(promised(bad)));
  expect(lines.map((line) => line.split(":")[0])).toEqual([`${place} is an Output with an invalid value`]);
  expect(lines.join()).not.toContain("canary");
});

test("a rule between two Inputs holds when the second arrives", async () => {
  const cpus = promised(1);
  const kubeadm = cpus.then(() => promised("kind: ClusterConfiguration"));
  const onLibvirt = { backend: "libvirt", allowedCidrs: [], image: "/debian.qcow2", ...group({ cpus }) };
  expect(await refusalsOnArrival({ ...onLibvirt, install: { version: "1.34.3", kubeadm } })).toEqual([
    expect.stringMatching(/^nodeGroups\.control\.cpus .* kubeadm needs 2 processors/),
  ]);
});

test("the plain entries beside an Input are checked at once", () => {
  expect(() => check("Settings", settings, { ...BASE, ...group({ tags: ["a/b", promised("c")] }) })).toThrow(
    'nodeGroups.control.tags[0] is "a/b"',
  );
});

test("an Input is not blamed for what a rule finds only because the program has gone on", async () => {
  let hasGoneOn = false;
  const rule = () => (hasGoneOn ? [{ path: ["api"], fix: "the port is taken" }] : []);
  const refusals = refusalsOnArrival(group({ diskGiB: promised(20) }), rule);
  hasGoneOn = true;
  expect(await refusals).toEqual([]);
});
