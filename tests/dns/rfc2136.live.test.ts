// ClusterDns on the real engine, against a real BIND. Each test carries on from the one before.
import { keys, startBind, ZONE } from "../support/bind";
import { TestStack } from "../support/stack";

const node = (number) => ({
  group: "workers",
  number,
  name: `k-workers-${number}`,
  address: `10.0.0.${number}`,
});

let bind, stack;
const configure = ({ rfc2136, ...changes } = {}) =>
  stack.configure({
    dns: {
      zone: ZONE,
      domain: `k8s.${ZONE}`,
      apiAddress: "192.0.2.1",
      internalApiAddress: "10.0.0.100",
      nodes: [node(1), node(2)],
      rfc2136: { ...bind.access, ...rfc2136 },
      ...changes,
    },
  });

beforeAll(async () => {
  bind = await startBind();
  stack = await TestStack.create("dns", {}, { program: "tests/support/programs/dns.ts" });
});
afterAll(async () => {
  await bind.stop();
  stack.remove();
});

test("a wrong key stops the preview, without a stack trace or the secret", async () => {
  const refusal = await configure({ rfc2136: { secret: keys.next.secret } }).refusal();
  expect(refusal).toContain("did not accept the key cluster-key");
  expect(refusal).not.toContain(keys.next.secret);
  expect(refusal).not.toMatch(/^\s+at /m);
});

test("a CNAME in the way stops the preview, and stays", async () => {
  await bind.edit(`add api.k8s.${ZONE} 60 CNAME elsewhere.invalid.`);
  expect(await configure().refusal()).toContain("(CNAME elsewhere.invalid.), and it is left as it is");
  expect(await bind.records()).toEqual(["api.k8s 60 CNAME elsewhere.invalid."]);
  await bind.edit(`delete api.k8s.${ZONE}`);
});

const RECORDS = [
  `*.apps.k8s 300 CNAME ingress.k8s.${ZONE}.`,
  "api-int.k8s 300 A 10.0.0.100",
  "api.k8s 300 A 192.0.2.1",
  "ingress.k8s 300 A 192.0.2.80",
  "k-workers-1.k8s 300 A 10.0.0.1",
  "k-workers-2.k8s 300 A 10.0.0.2",
];

test("up makes what the first preview lists, and keeps the key encrypted", async () => {
  const preview = await configure().preview("--diff");
  expect(await bind.records()).toEqual([]);
  const up = await stack.up("--diff");
  expect(up.changes).toEqual(preview.changes);
  expect(await bind.records()).toEqual(RECORDS);
  expect(preview.output + up.output + (await stack.state())).not.toContain(keys.cluster.secret);
  expect((await stack.preview("--refresh")).changes).toEqual([]);
});

test("refresh sees a deleted record and another TTL, and up repairs those two", async () => {
  await bind.edit(`delete api.k8s.${ZONE}`, `add api-int.k8s.${ZONE} 5 A 10.0.0.100`);
  await stack.refresh();
  expect(await stack.state()).not.toContain(keys.cluster.secret);
  expect((await stack.up()).changes).toEqual(["create DnsRecord dns-api", "update DnsRecord dns-api-int"]);
  expect(await bind.records()).toEqual(RECORDS);
});

const changed = { apiAddress: "192.0.2.2", nodes: [node(1), node(3)] };

test("a change touches only its own records", async () => {
  expect((await configure(changed).up()).changes).toEqual([
    "create DnsRecord dns-workers-3",
    "delete DnsRecord dns-workers-2",
    "update DnsRecord dns-api",
  ]);
  expect(await bind.records()).toEqual(
    RECORDS.with(2, "api.k8s 300 A 192.0.2.2").with(5, "k-workers-3.k8s 300 A 10.0.0.3"),
  );
});

test("destroy, under a new key, leaves only what others made", async () => {
  await configure({ ...changed, rfc2136: keys.next }).up();
  expect(await stack.state()).not.toContain(keys.next.secret);
  await bind.edit(`add api.k8s.${ZONE} 300 A 192.0.2.9`, `add www.${ZONE} 60 A 192.0.2.10`);
  await stack.destroy();
  expect(await bind.records()).toEqual(["api.k8s 300 A 192.0.2.9", "www 60 A 192.0.2.10"]);
});
