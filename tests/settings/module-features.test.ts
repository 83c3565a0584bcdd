// What the Terraform modules in docs/moving.md can say, on each backend.
import { parse } from "yaml";
import { mockStack, uuidOf } from "../support/mock-cloud";
import { CONTROL, problems, read } from "../support/settings";

const ON_LIBVIRT = { backend: "libvirt", image: "/images/debian.qcow2" };
const monitor = { intervalSeconds: "30", timeoutSeconds: 10, healthyThreshold: 5, unhealthyThreshold: 4 };
const api = {
  monitor,
  balancingMethod: "Least-Connections",
  names: ["Kubernetes.Example.org.", "192.0.2.9"],
};

test("Octavia gets the checks' timing and the balancing method", async () => {
  const stack = await mockStack({ api });
  expect(stack.one("Monitor").inputs).toMatchObject({
    delay: 30,
    timeout: 10,
    maxRetries: 5,
    maxRetriesDown: 4,
  });
  expect(stack.one("Pool").inputs.lbMethod).toBe("LEAST_CONNECTIONS");
});

test("so does HAProxy on libvirt", async () => {
  const { resources } = await mockStack({ ...ON_LIBVIRT, api });
  const pushed = JSON.stringify(resources.filter(({ kind }) => kind === "Push").map(({ inputs }) => inputs));
  for (const line of ["balance leastconn", "timeout check 10s", "inter 30s fall 4 rise 5"])
    expect(pushed).toContain(line);
});

test.each([{ bastion: { flavor: "small" } }, ON_LIBVIRT])(
  "with %j, every hand-off has the API's further names",
  async (settings) => {
    const outputs = await (await mockStack({ ...settings, api })).result();
    const lists = [
      outputs.cluster.certSans,
      parse(outputs.kubeadm).apiServer.certSANs,
      JSON.parse(outputs.kubeone).kubeone_api.value.apiserver_alternative_names,
      parse(outputs.kubespray).all.vars.supplementary_addresses_in_ssl_keys,
      parse(outputs.k0sctl).spec.k0s.config.spec.api.sans,
    ];
    for (const names of lists)
      expect(names).toEqual(expect.arrayContaining(["kubernetes.example.org", "192.0.2.9"]));
  },
);

test("dns.records become records of the right type, with whole names", async () => {
  const records = [
    { name: "Shop" },
    { name: "*.old.k.test.", value: "Elsewhere.example.org" },
    { name: "mail", value: "2001:DB8::1" },
  ];
  const stack = await mockStack({ distribution: "openshift", dns: { zone: "k.test", records } });
  const made = stack.all("RecordSet").map(({ inputs }) => `${inputs.name} ${inputs.type} ${inputs.records}`);
  expect(made).toEqual(
    expect.arrayContaining([
      "shop.k.test. A 203.0.113.3",
      "*.old.k.test. CNAME elsewhere.example.org.",
      "mail.k.test. AAAA 2001:db8::1",
    ]),
  );
});

test("on libvirt a node gets its own network configuration and metadata", async () => {
  const networkConfig =
    "version: 2\nethernets: { lan: { match: { macaddress: '${mac}' }, addresses: ['${address}/16'] } }";
  const control = { role: "control-plane", nodes: 1, networkConfig, metadata: { note: '<a b="c">&' } };
  const stack = await mockStack({ ...ON_LIBVIRT, nodeGroups: { control } });
  const ofNode = (kind) => stack.all(kind).find(({ name }) => name.includes("control-1")).inputs;
  expect(parse(ofNode("LibvirtSeed").files["network-config"]).ethernets.lan).toEqual({
    match: { macaddress: "52:54:0a:14:0b:01" },
    addresses: ["10.20.11.1/16"],
  });
  expect(ofNode("LibvirtDomain").metadata).toEqual(control.metadata);
});

test("a group's name may have underscores, which its host names have as hyphens", () => {
  expect(Object.keys(read({ nodeGroups: { control_plane_default: CONTROL } }).nodeGroups)).toEqual([
    "control-plane-default",
  ]);
});

test.each([
  [
    { api: { monitor: { intervalSeconds: 2, timeoutSeconds: 3 } } },
    "a check has to end before the next starts",
  ],
  [
    { api: { balancingMethod: "source-address" }, openstack: { loadBalancerProvider: "ovn" } },
    "choice of method",
  ],
  [{ nodeGroups: { a_b: CONTROL, "a-b": CONTROL } }, "a-b"],
  [{ dns: { zone: "k.test", records: [{ name: "shop" }] } }, "has no ingress"],
  [{ dns: { zone: "k.test", records: [{ name: "api", value: "192.0.2.1" }] } }, "keeps this record itself"],
  [
    { dns: { zone: "k.test", records: ["192.0.2.1", "b.test"].map((value) => ({ name: "a", value })) } },
    "another record has this name",
  ],
  [{ dns: { zone: "k.test", records: [{ name: "a", value: "192.0.2" }] } }, "write an IPv4 or IPv6 address"],
  [{ ...ON_LIBVIRT, nodeGroups: { control: { ...CONTROL, networkConfig: "a: [\nb" } } }, "networkConfig"],
])("%j is refused", (given, words) => expect(problems(given).join("\n")).toContain(words));

test.each([
  {},
  ON_LIBVIRT,
  { backend: "stackit", image: uuidOf("image"), stackit: { projectId: uuidOf("project") } },
])(
  "with %j, the record for the summary holds no argument beside the stack file's settings",
  async (settings) => {
    const { inputs } = (await mockStack(settings)).one("SettingsRecord");
    expect(Object.keys(inputs.settings).filter((key) => key.includes('"'))).toEqual([]);
  },
);
