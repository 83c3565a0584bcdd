import { register } from "../support/mocks";

const rfc2136 = { server: "192.0.2.53", keyName: "cluster-key", secret: "c2VjcmV0" };
const libvirt = { backend: "libvirt", network: { cidr: "10.0.0.0/22" } };
const nodeGroups = { control: { role: "control-plane", nodes: 1, firstAddress: "10.0.1.1" } };

test("a stack on libvirt publishes its names, and hands them to the installer", async () => {
  const settings = { ...libvirt, nodeGroups, dns: { zone: "example.org.", rfc2136 } };
  const stack = await register(() => jest.requireActual("../../index"), { settings });

  const records = stack.all("DnsRecord");
  expect(records.map(({ inputs }) => `${inputs.name} ${inputs.value}`).sort()).toEqual([
    "*.apps.example.org ingress.example.org.",
    "api-int.example.org 10.0.0.2",
    "api.example.org 10.0.0.2",
    "ingress.example.org 10.0.0.2",
    "test-control-1.example.org 10.0.1.1",
  ]);
  for (const { secrets } of records) expect(secrets).toEqual(["secret"]);
  expect((await stack.result()).cluster).toMatchObject({
    apiEndpoint: "https://api.example.org:6443",
    internalApiEndpoint: "https://api.test.internal:6443",
    certSans: ["api.example.org", "api.test.internal", "api-int.example.org", "10.0.0.2"],
  });
});
