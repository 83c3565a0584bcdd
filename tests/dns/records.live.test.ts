// The record's provider, with the real nsupdate and dig, against a real BIND.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { dnsRecordProvider as provider } from "../../components/dns/dns-record-provider";
import { freePort, keys, startBind, ZONE } from "../support/bind";

let bind, api, apps;
beforeEach(async () => {
  bind = await startBind();
  const common = { ...bind.access, zone: ZONE, ttl: 300 };
  api = { ...common, name: `api.k8s.${ZONE}`, type: "A", value: "192.0.2.1" };
  apps = { ...common, name: `*.apps.k8s.${ZONE}`, type: "CNAME", value: `ingress.k8s.${ZONE}.` };
});
afterEach(() => bind.stop());

const refusalOf = async (record) => (await provider.check({}, record)).failures?.[0].reason;
const isThere = async (record) => (await provider.read("id", record)).id === "id";

test("creates, reads, changes and deletes records in the view that the key picks", async () => {
  for (const record of [api, apps]) {
    expect(await refusalOf(record)).toBeUndefined();
    expect(await isThere(record)).toBe(false);
    await provider.create(record);
    expect((await provider.read("id", record)).props).toEqual(record);
  }
  const moved = [
    { ...api, value: "192.0.2.2" },
    { ...apps, ttl: 30 },
  ];
  await provider.update("id", api, moved[0]);
  await provider.update("id", apps, moved[1]);
  expect(await bind.records()).toEqual([
    `*.apps.k8s 30 CNAME ingress.k8s.${ZONE}.`,
    "api.k8s 300 A 192.0.2.2",
  ]);

  for (const record of [...moved, ...moved]) await provider.delete("id", record);
  expect(await bind.records()).toEqual([]);
});

test("a name takes an IPv4 and an IPv6 address, in either order", async () => {
  const ipv6 = { ...api, type: "AAAA", value: "2001:db8::1" };
  for (const records of [
    [api, ipv6],
    [ipv6, api],
  ]) {
    for (const record of records) {
      expect(await refusalOf(record)).toBeUndefined();
      await provider.create(record);
    }
    expect((await provider.read("id", ipv6)).props).toEqual(ipv6);
    expect(await bind.records()).toEqual(["api.k8s 300 A 192.0.2.1", "api.k8s 300 AAAA 2001:db8::1"]);
    for (const record of records) await provider.delete("id", record);
  }
});

test.each([
  ["a CNAME", "api", "CNAME elsewhere.invalid."],
  ["another address", "api", "A 192.0.2.9"],
  ["the same address", "api", "A 192.0.2.1"],
  ["another CNAME", "apps", "CNAME elsewhere.invalid."],
  ["an address where the CNAME goes", "apps", "A 192.0.2.9"],
])("refuses a name that has %s, and leaves it", async (_, which, other) => {
  const record = { api, apps }[which];
  await bind.edit(`add ${record.name} 60 ${other}`);
  const before = await bind.records();

  const message = `${record.name} already has a record that is not in this stack's state (${other})`;
  expect(await refusalOf(record)).toContain(message);
  await expect(provider.create(record)).rejects.toThrow(message);
  expect(await bind.records()).toEqual(before);
});

test("leaves what others added to its name through a change and a deletion", async () => {
  await provider.create(api);
  await bind.edit(`add ${api.name} 300 A 192.0.2.9`, `add ${api.name} 60 TXT hello`);

  await expect(provider.update("id", api, { ...api, value: "192.0.2.9" })).rejects.toThrow("already has");
  const moved = { ...api, value: "192.0.2.2" };
  await provider.update("id", api, moved);
  expect(await isThere(moved)).toBe(true);
  await provider.delete("id", moved);
  expect(await bind.records()).toEqual(["api.k8s 300 A 192.0.2.9", 'api.k8s 60 TXT "hello"']);
});

test.each([
  ["api", "A 192.0.2.9"],
  ["apps", "CNAME elsewhere.invalid."],
])("neither overwrites nor deletes the record that took the place of %s", async (which, other) => {
  const record = { api, apps }[which];
  await provider.create(record);
  await bind.edit(`delete ${record.name}`, `add ${record.name} 60 ${other}`);

  expect(await isThere(record)).toBe(false);
  await expect(provider.update("id", record, { ...record, ttl: 30 })).rejects.toThrow(other);
  await provider.delete("id", record);
  expect(await bind.records()).toEqual([`${record.name.replace(`.${ZONE}`, "")} 60 ${other}`]);
});

test("a change puts back a record that was deleted by hand", async () => {
  await provider.update("id", api, { ...api, value: "192.0.2.2" });
  expect(await bind.records()).toEqual(["api.k8s 300 A 192.0.2.2"]);
});

test("a wildcard's answer is neither in the way nor taken for the record", async () => {
  await bind.edit(`add *.k8s.${ZONE} 300 A ${api.value}`);
  expect(await isThere(api)).toBe(false);
  await provider.create(api);
  expect(await isThere(api)).toBe(true);
});

test("a new key takes over although the old one no longer works", async () => {
  await provider.create(api);
  const { outs } = await provider.update("id", { ...api, keyName: "revoked" }, { ...api, ...keys.next });
  await provider.delete("id", outs);
  expect(await bind.records()).toEqual([]);
});

test.each([
  ["a wrong secret", { secret: keys.next.secret }, /did not accept the key cluster-key .* clock/],
  ["an unknown key", { keyName: "other" }, /did not accept the key other/],
  ["a wrong algorithm", { algorithm: "hmac-sha1" }, /did not accept the key cluster-key \(hmac-sha1\)/],
  ["a zone that is only a name in one", { zone: `k8s.${ZONE}` }, /holds this very zone/],
  ["a zone of another server", { zone: "other.test", name: "api.other.test" }, /primary server of the zone/],
])("explains %s in the preview, without the secret", async (_, mistake, message) => {
  const record = { ...api, ...mistake };
  const refusal = await refusalOf(record);
  expect(refusal).toMatch(message);
  expect(refusal).not.toContain(record.secret);
  await expect(provider.create(record)).rejects.toThrow("The name server 127.0.0.1");
  expect(await bind.records()).toEqual([]);
});

test("explains a key that may not update", async () => {
  await expect(provider.create({ ...api, ...keys.readOnly })).rejects.toThrow("lets the key read-only query");
});

test("refuses a name that the zone delegates, where a record would be hidden", async () => {
  await bind.edit(`add k8s.${ZONE} 60 NS ns.invalid.`);
  expect(await refusalOf(api)).toContain("not one that delegates it");
});

test("a server that is down or turns the key away is an error, never a record that is gone", async () => {
  const down = { ...api, port: await freePort() };
  await expect(provider.read("id", down)).rejects.toThrow(/did not answer over TCP: .*refused/);
  await expect(provider.delete("id", down)).rejects.toThrow("did not answer over TCP");
  await expect(provider.read("id", { ...api, keyName: "other" })).rejects.toThrow("did not accept the key");
});

test("the key is on no command line", async () => {
  const { PATH } = process.env;
  const folder = mkdtempSync(join(tmpdir(), "kube-foundation-spies-"));
  for (const program of ["nsupdate", "dig"]) {
    const spy = `#!/bin/sh\necho ${program} "$@" >>${folder}/calls\nPATH='${PATH}' exec ${program} "$@"\n`;
    writeFileSync(join(folder, program), spy, { mode: 0o755 });
  }
  process.env.PATH = `${folder}:${PATH}`;
  try {
    await provider.create(api);
    await provider.read("id", api);
    const calls = readFileSync(join(folder, "calls"), "utf8");
    expect(calls).toMatch(/^nsupdate .*\ndig /);
    expect(calls).not.toContain(api.secret);
  } finally {
    process.env.PATH = PATH;
    rmSync(folder, { recursive: true });
  }
});
