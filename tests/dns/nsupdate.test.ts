import { add, remove, renderQuery, renderUpdate, requireFree } from "../../components/dns/nsupdate";
import { check } from "../../components/validation/check";
import { dns, dnsProblems } from "../../components/dns/settings";
import { rfc2136 } from "../../components/dns/rfc2136-settings";
import { settings } from "../../components/settings/settings";
import { settingsProblems } from "../../components/stack/rules";

const access = { server: "ns1.example.org", keyName: "cluster-key", secret: "c2VjcmV0IGtleQ==" };
const read = (changes) => check("dns.rfc2136", rfc2136, { ...access, ...changes });

describe("settings", () => {
  test("take values as BIND's files and people write them", () => {
    const typed = {
      server: " NS1.example.org. ",
      port: "53",
      keyName: "Cluster-Key.",
      algorithm: "HMAC-SHA256",
      secret: "c2VjcmV0 IGtleQ==\n",
    };
    expect(read(typed)).toEqual({ ...access, port: 53, algorithm: "hmac-sha256" });
    expect(read({})).toEqual(read(typed));
    expect(read({ server: "[2001:db8::53]" }).server).toBe("2001:db8::53");
  });

  test.each([
    [{ server: "192.0.2.53:5353" }, "its port in port"],
    [{ server: "192.0.2.300" }, "address or host name"],
    [{ server: "ns1\nupdate delete example.org" }, "address or host name"],
    [{ keyName: "a key" }, "the key's name"],
    [{ algorithm: "sha256" }, "hmac-sha256"],
    [{ secret: undefined }, "secret is missing"],
  ])("refuse %j", (mistake, fix) => {
    expect(() => read(mistake)).toThrow(fix);
  });

  test("name a zone that holds the cluster's", () => {
    const inZone = (zone) =>
      check("dns", dns, { zone: "k.example.org", rfc2136: { ...access, zone } }, dnsProblems);
    expect(inZone("Example.org.").rfc2136.zone).toBe("example.org");
    expect(inZone("k.example.org").rfc2136.zone).toBe("k.example.org");
    expect(() => inZone("ample.org")).toThrow("it does not hold k.example.org");
  });

  test("are required on libvirt", () => {
    const nodeGroups = { control: { role: "control-plane", nodes: 1 } };
    const given = { backend: "libvirt", clusterName: "k", nodeGroups, dns: { zone: "example.org" } };
    expect(() => check("settings", settings, given, settingsProblems)).toThrow(
      "dns.rfc2136 is missing: libvirt has no Designate",
    );
  });

  test("never show a secret that they refuse", () => {
    expect(() => read({ secret: 'secret "c2VjcmV0";' })).toThrow(
      /secret is a secret: write the base64 [^"]*$/,
    );
  });
});

describe("scripts", () => {
  const zone = { ...read({}), zone: "example.org" };
  const record = { name: "api.example.org", type: "A", value: "192.0.2.1", ttl: 300 };

  test("name the server, zone and key, and send one message", () => {
    expect(renderUpdate(zone, [...requireFree(record), add(record)]).split("\n")).toEqual([
      "server ns1.example.org 53",
      "zone example.org.",
      "key hmac-sha256:cluster-key c2VjcmV0IGtleQ==",
      "prereq nxrrset api.example.org. A",
      "prereq nxrrset api.example.org. CNAME",
      "update add api.example.org. 300 A 192.0.2.1",
      "send",
      "",
    ]);
  });

  test.each(["", "a b", "a\nsend", "a;b"])("can't be made to say more, or less, by the value %j", (text) => {
    expect(() => remove({ ...record, value: text })).toThrow("can't carry");
    expect(() => renderUpdate({ ...zone, secret: text }, [])).toThrow("can't carry");
    expect(() => renderQuery(zone, record.name, text)).toThrow("can't carry");
  });
});
