import { mockStack } from "../support/mock-cloud";

const rfc2136 = { server: "192.0.2.53", keyName: "cluster-key", secret: "c2VjcmV0" };
const libvirt = { backend: "libvirt", image: "/images/debian.qcow2", network: { cidr: "10.0.0.0/22" } };
const nodeGroups = { control: { role: "control-plane", nodes: 1, firstAddress: "10.0.1.1" } };
const settings = { ...libvirt, nodeGroups, dns: { zone: "example.org.", rfc2136 } };

test("a stack on libvirt publishes its names, and hands them to the installer", async () => {
  const stack = await mockStack(settings);

  const records = stack.all("DnsRecord");
  expect(records.map(({ inputs }) => `${inputs.name} ${inputs.value}`).sort()).toEqual([
    "api-int.example.org 10.0.0.2",
    "api.example.org 10.0.0.2",
    "test-control-1.example.org 10.0.1.1",
  ]);
  for (const { secrets } of records) expect(secrets).toContain("secret");
  expect((await stack.result()).cluster).toMatchObject({
    apiEndpoint: "https://api.example.org:6443",
    internalApiEndpoint: "https://api.test.internal:6443",
    certSans: ["api.example.org", "api.test.internal", "api-int.example.org", "10.0.0.2"],
  });
});

test("the nodes' names can be left out", async () => {
  const stack = await mockStack({ ...settings, dns: { ...settings.dns, nodeRecords: "false" } });
  const names = stack.all("DnsRecord").map(({ inputs }) => inputs.name);
  expect(names.sort()).toEqual(["api-int.example.org", "api.example.org"]);
});

test("an ingress gets its names too", async () => {
  const stack = await mockStack({ ...settings, ingress: { routes: [] } });
  expect(stack.one("DnsRecord", "dns-ingress").inputs.value).toBe("10.0.0.2");
  expect(stack.one("DnsRecord", "dns-apps").inputs.value).toBe("ingress.example.org.");
});
