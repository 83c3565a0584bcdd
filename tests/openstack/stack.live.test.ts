// The prod stack's whole life. Each test carries on from the one before.
import { eventually } from "../support/eventually";
import { killOnceMade, recover } from "../support/faults";
import { changed, FOR_LATER_NODES, IN_PLACE, losses, REFUSED, valuesOf } from "../support/openstack-changes";
import {
  labSettings,
  leftovers,
  openstack,
  openstackAsAdmin,
  stackInLab,
  uploadImage,
} from "../support/openstack-lab";
import { STACK_TRACE } from "../support/stack";

const settings = labSettings("Pulumi.prod.yaml");
const { control, workers } = settings.nodeGroups;
const NODES = ["control", "workers"].flatMap((group) => [1, 2, 3].map((number) => `prod-${group}-${number}`));

let stack, cluster;
beforeAll(async () => {
  stack = await stackInLab("prod", settings, { env: { PULUMI_PARALLEL: "32" } });
  await Promise.all([
    uploadImage("newer"),
    openstack("security group create extra"),
    openstackAsAdmin("flavor create --vcpus 8 --ram 16384 --disk 100 larger"),
  ]);
});
afterAll(async () => {
  stack.remove();
  await Promise.all([
    openstack("image delete newer"),
    openstack("security group delete extra"),
    openstackAsAdmin("flavor delete larger"),
  ]);
});

test("bad settings give one message, and no resource is registered", async () => {
  stack.configure({ ...settings, alowedCidrs: [], nodeGroups: { control: { ...control, nodes: "three" } } });
  const { ok, output, changes } = await stack.attempt("preview");
  expect([ok, changes]).toEqual([false, []]);
  expect(output).toMatch(
    /2 problems\n.*nodeGroups.control.nodes is "three": .*\n.*did you mean allowedCidrs\?/,
  );
  expect(output).not.toMatch(STACK_TRACE);
});

// The engine ends a preview at the first refusal, so each case has one fault.
test.each([
  [{ openstack: { externalNetwork: "internet" } }, /openstack.externalNetwork "internet" names no single/],
  [{ image: "debian-99" }, /image "debian-99" is not in Glance/],
  [
    { nodeGroups: { control, workers: { ...workers, flavor: "huge" } } },
    /nodeGroups.workers.flavor "huge" names no single flavor/,
  ],
])("a preview names what the cloud lacks: %j", async (own, message) => {
  const output = await stack.configure({ ...settings, ...own }).refusal();
  expect(output).toMatch(message);
  expect(output).not.toContain("OpenStack did not answer");
  expect(output).not.toMatch(STACK_TRACE);
});

test("a group is as large as the project's quota for a server group lets it be", async () => {
  const allow = (members) => openstackAsAdmin(`quota set --server-group-members ${members} demo`);
  const withWorkers = (nodes) => stack.configure(changed(settings, { "nodeGroups.workers.nodes": nodes }));
  await allow(11);
  try {
    expect((await withWorkers(11).preview()).changes).toContain("create Instance workers-11");
    expect(await withWorkers(12).refusal()).toContain("has 12, and the quota server_group_members is 11");
  } finally {
    await allow(100);
  }
});

test("a login that may make no credential is told to bring one, before anything is built", async () => {
  const { id, secret } = await openstack("application credential create restricted");
  const login = { "openstack:applicationCredentialId": id, "openstack:applicationCredentialSecret": secret };
  const restricted = await stackInLab("restricted", {
    ...settings,
    ...login,
    "openstack:cloud": undefined,
    cloudProvider: {},
  });
  restricted.within = [
    ...restricted.within,
    ..."env -u OS_USERNAME -u OS_PASSWORD -u OS_PROJECT_NAME -u OS_PROJECT_DOMAIN_NAME -u OS_USER_DOMAIN_NAME".split(
      " ",
    ),
  ];
  expect(await restricted.refusal()).toContain(
    "cloudProvider.credential is missing: Pulumi logs in with a restricted",
  );
  restricted.remove();
  await openstack("application credential delete", id);
});

// The provider tells the engine too, which may end the program before any look-up has reported. So cloud.test.ts
// has the package's own message.
test("a cloud that clouds.yaml lacks is named plainly", async () => {
  const output = await stack.configure({ ...settings, "openstack:cloud": "elsewhere" }).refusal();
  const [, diagnostics] = output.split("Diagnostics:");
  expect(diagnostics).toContain("cloud elsewhere does not exist in clouds.yaml");
  expect(diagnostics).not.toMatch(STACK_TRACE);
  expect(diagnostics).not.toContain("invocation of");
});

test.each([
  ["openstack:region", "Atlantis", "could be found in the service catalog"],
  ["openstack:authUrl", "http://127.0.0.1:5000/wrong/v3", "/wrong/v3/auth/tokens"],
])("a wrong %s is not reported as a missing image, flavor or network", async (key, value, cause) => {
  const output = await stack.configure({ ...settings, "openstack:cloud": undefined, [key]: value }).refusal();
  expect(output).toMatch(new RegExp(`error: OpenStack did not answer.*\\n.*${cause}[^]*Check the auth URL`));
  expect(output).not.toMatch(/is not in Glance|names no single/);
});

test("the first preview lists exactly what up then makes, and holds as a saved plan", async () => {
  const { changes } = await stack.configure(settings).preview("--save-plan=plan.json");
  expect(changes.filter((change) => change.startsWith("create Instance"))).toHaveLength(7);
  expect((await stack.up("--plan=plan.json")).changes).toEqual(changes);
  ({ cluster } = await stack.outputs());
});

test("a second stack can't take the first one's names", async () => {
  const copy = await stackInLab("copy", { ...settings, clusterName: "prod" });
  expect(await copy.refusal().finally(() => copy.remove())).toContain('clusterName "prod" is taken');
});

test("Nova has the servers, each at the address in the outputs", async () => {
  const servers = (await openstack("server list --long")).filter(({ Name }) => NODES.includes(Name));
  const described = cluster.nodes.map(({ name, role, address }) => ({
    Name: name,
    Status: "ACTIVE",
    "Flavor Name": role === "worker" ? "large" : "medium",
    Networks: { prod: [address] },
  }));
  expect(cluster.nodes.map(({ name }) => name)).toEqual(NODES);
  expect(servers.sort((one, other) => one.Name.localeCompare(other.Name))).toMatchObject(described);
  expect((await openstack("server show prod-control-1")).config_drive).toBe("True");
  expect((await openstack("server group show prod-control")).members).toHaveLength(3);
});

test("Octavia balances the API over the control plane, for the allow-list and the cluster alone", async () => {
  const router = await openstack("router show prod");
  const outside = router.external_gateway_info.external_fixed_ips[0].ip_address;
  const listener = await openstack("loadbalancer listener show prod-api-6443");
  expect(listener.allowed_cidrs.split("\n").sort()).toEqual([
    "10.20.0.0/16",
    "198.51.100.0/24",
    `${outside}/32`,
  ]);
  expect(listener.timeout_client_data).toBeGreaterThanOrEqual(3_600_000);
  expect(await openstack("loadbalancer healthmonitor show prod-api-6443")).toMatchObject({
    type: "HTTPS",
    url_path: "/readyz",
  });

  const members = await openstack("loadbalancer member list prod-api-6443");
  const addresses = (all) => all.map(({ address }) => address).sort();
  expect(addresses(members)).toEqual(addresses(cluster.nodes.slice(0, 3)));

  const floating = await openstack("floating ip show", new URL(cluster.apiEndpoint).hostname);
  expect(`https://${floating.fixed_ip_address}:6443`).toBe(cluster.internalApiEndpoint);
});

test("the amphorae stand in the subnet that the control plane admits, and nothing is open to all", async () => {
  const rulesOf = (group) => openstack("security group rule list --ingress", `prod-${group}`);
  const amphorae = (await openstack("port list --network prod")).filter(({ Name }) => Name.includes("vrrp"));
  const addresses = amphorae.flatMap((port) => port["Fixed IP Addresses"].map((each) => each.ip_address));
  expect(addresses).toEqual(Array(2).fill(expect.stringMatching(/^10\.21\.0\./)));

  const rules = (await Promise.all(["all-nodes", "control", "workers", "bastion"].map(rulesOf))).flat();
  const ranges = rules.filter((rule) => !rule["Remote Security Group"]);
  expect(ranges.map((rule) => `${rule["Port Range"]} ${rule["IP Range"]}`)).toEqual([
    "6443:6443 10.21.0.0/26",
    "22:22 198.51.100.0/24",
  ]);
});

test("the state holds no private key in clear text", async () => {
  expect(await stack.state()).not.toMatch(/PRIVATE KEY|#cloud-config/);
});

test("a second preview shows no change, also after a refresh", async () => {
  expect((await stack.preview("--expect-no-changes")).changes).toEqual([]);
  await stack.refresh();
  const { changes, output } = await stack.preview("--expect-no-changes");
  expect(changes).toEqual([]);
  expect(output).not.toContain("nodeGenerations");
});

test("a server that has lost its port is reported, and rebuilt only by a generation", async () => {
  await openstack("server remove port prod-workers-1 prod-workers-1");
  await eventually(async () => expect((await openstack("server show prod-workers-1")).addresses).toEqual({}));
  await stack.refresh();
  const { changes, output } = await stack.preview();
  expect(losses(changes)).toEqual([]);
  expect(output).toContain("prod-workers-1 has lost its port. Attach it with `openstack server add port");

  await stack.configure(changed(settings, { "nodeGroups.workers.nodeGenerations": { 1: 2 } })).up();
  const { address } = cluster.nodes.find(({ name }) => name === "prod-workers-1");
  expect((await openstack("server show prod-workers-1")).addresses).toEqual({ prod: [address] });
});

describe("the second day", () => {
  // The tables of changes need these. No server of this lab answers SSH, so with a bastion a resize would never end.
  const grown = changed(settings, {
    bastion: undefined,
    "api.ports": [{ port: 443, group: "workers" }],
    "nodeGroups.workers.nodes": 4,
    "nodeGroups.workers.dataDisks": { data: { sizeGiB: 2 } },
  });
  const servers = async () =>
    Object.fromEntries((await openstack("server list --name ^prod-")).map(({ ID, Name }) => [ID, Name]));

  test("recover clears away a server that a killed run did not record, and the next run finishes", async () => {
    const hasWorker = async () => Object.values(await servers()).includes("prod-workers-4");
    const nodes = Object.entries(await servers()).filter(([, name]) => NODES.includes(name));
    await killOnceMade(stack.configure(grown), "Instance", hasWorker);

    expect(await recover(stack)).toMatch(/# The server prod-workers-4 .* is not in the state/);
    expect((await stack.up()).changes).toContain("create Instance workers-4");
    const after = await servers();
    expect(after).toMatchObject(Object.fromEntries(nodes));
    expect(Object.values(after).sort()).toEqual([...NODES, "prod-workers-4"]);
    const state = await stack.state();
    expect((await leftovers("prod")).filter((row) => !state.includes(row.split(" ")[0]))).toEqual([]);
  });

  test.each(Object.entries(REFUSED))("a harmful change to %s is refused", async (path, [value, message]) => {
    const output = await stack.configure(changed(grown, { [path]: value })).refusal();
    expect(output).toMatch(message);
    expect(output).not.toMatch(STACK_TRACE);
  });

  test("first-boot settings leave every server and disk alone", async () => {
    const { changes } = await stack.configure(changed(grown, FOR_LATER_NODES)).preview();
    expect(changes.filter((change) => / (Instance|Volume)/.test(change))).toEqual([]);
  });

  test("the other settings change in place", async () => {
    const before = await servers();
    // The table's flavor has a smaller disk than these workers have.
    const edits = { ...FOR_LATER_NODES, ...valuesOf(IN_PLACE), "nodeGroups.workers.flavor": "larger" };
    const { changes } = await stack.configure(changed(grown, edits)).up();
    expect(changes).toEqual(expect.arrayContaining(Object.values(IN_PLACE).map(([, step]) => step)));
    expect(losses(changes)).toEqual([]);
    expect(await servers()).toEqual(before);
    expect(await openstack("volume show prod-workers-1-data")).toMatchObject({ size: 3, status: "in-use" });
  });
});

test("destroy leaves nothing, in spite of a route that Kubernetes added", async () => {
  await openstack(
    "router add route prod --route",
    `destination=10.244.1.0/24,gateway=${cluster.nodes[0].address}`,
  );
  expect(await leftovers("prod")).not.toEqual([]);
  await stack.destroy();
  expect(await leftovers("prod")).toEqual([]);
});
