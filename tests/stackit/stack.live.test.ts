// The whole life of a stack on the real engine, against a stand-in for STACKIT. Each test carries on from the one before.
import { itemsOf } from "../support/digest";
import { recover } from "../support/faults";
import { changed } from "../support/openstack-changes";
import { previewOf, statusOf, violationsOf, withPolicies } from "../support/review";
import { APPUIO, losses, stackOnStackit } from "../support/stackit-lab";

const OFFICE = "198.51.100.0/24";
const OTHER_IMAGE = "33333333-3333-4333-8333-333333333333";

let settings = changed(APPUIO, {
  "nodeGroups.infra.nodes": 1,
  "nodeGroups.worker": {
    role: "worker",
    nodes: 2,
    flavor: "g2i.4",
    zones: ["eu01-1"],
    dataDisks: { data: { sizeGiB: 5 } },
  },
  "dns.records": [{ name: "shop" }, { name: "wiki", value: "wiki.example.net" }],
  openshift: { bootstrapUrl: "https://files.example.org/bootstrap.ign?key=hunter2" },
});
let stack, cloud;
const edit = (changes) => stack.configure((settings = changed(settings, changes)));
const balancer = (purpose) => cloud.get("Loadbalancer", `ocp-${purpose}`);
const targetsOf = (purpose, port) =>
  balancer(purpose)
    .targetPools.find(({ name }) => name === `port-${port}`)
    .targets.map(({ displayName }) => displayName);
const serverIds = () =>
  cloud
    .all("Server")
    .map(({ serverId }) => serverId)
    .sort();

beforeAll(async () => ({ stack, cloud } = await stackOnStackit("ocp", settings)));
afterAll(() => stack.remove());

test("the first preview passes the policies, and its summary says who may reach what", async () => {
  const [policed, { text, status }] = [await stack.preview(...withPolicies(stack)), await previewOf(stack)];
  // The allow-lists hold the network's public address, so Pulumi notes that it can check them only later.
  expect(violationsOf(policed)).toEqual(
    ["api", "api-int"].map((name) => `advisory listener-is-closed cluster-${name}`),
  );
  expect(status).toBe(0);
  expect(text).toMatch(/Everyone.* the group `infra` through the balancer `ocp-ingress` on TCP 443/);
  expect(text).toMatch(/198\.51\.100\.0\/24.*6443/);
  expect(cloud.kinds()).toEqual([]);
});

test("the policies find a port that leads everyone to SSH, before any address is known", async () => {
  const careless = {
    "api.ports": [{ port: 2222, targetPort: 22 }],
    allowedCidrs: ["0.0.0.0/0"],
    "nodeGroups.master.nodes": 2,
  };
  const result = await stack
    .configure(changed(settings, careless))
    .attempt("preview", ...withPolicies(stack));
  stack.configure(settings);
  expect(violationsOf(result)).toContain("mandatory members-are-closed cluster-api");
  expect(result.output).toContain("The cluster ocp has 2 control planes");
});

test("a server that fails is left outside the state, and recover clears it away", async () => {
  cloud.spoil("ocp-infra-1");
  expect((await stack.attempt("up")).output).toContain("ocp-infra-1: ERROR");
  const script = await recover(stack);
  expect(script.match(/^# The .*/gm)).toEqual([
    expect.stringMatching(/^# The server ocp-infra-1 .* is not in the state/),
  ]);
  await stack.up();
  expect(cloud.all("Server").map(({ status }) => status)).toEqual(Array(7).fill("ACTIVE"));
});

test("each audience has a balancer of its own", () => {
  const [{ ipv4Prefix, publicIp }] = cloud.all("Network");
  const seen = cloud
    .all("Loadbalancer")
    .map((each) => [each.name, [each.listeners.map(({ port }) => port), each.options.acls]]);
  expect(Object.fromEntries(seen)).toEqual({
    "ocp-api": [[6443], [ipv4Prefix, OFFICE, `${publicIp}/32`]],
    "ocp-api-int": [
      [6443, 22623],
      [ipv4Prefix, `${publicIp}/32`],
    ],
    "ocp-ingress": [[80, 443], ["0.0.0.0/0"]],
  });
  expect(targetsOf("api-int", 22623)).toEqual([
    "ocp-bootstrap-1",
    "ocp-master-1",
    "ocp-master-2",
    "ocp-master-3",
  ]);
  expect(targetsOf("ingress", 443)).toEqual(["ocp-infra-1"]);
  expect(cloud.all("SecurityGroupRule").filter(({ ipRange = "" }) => ipRange.endsWith("/0"))).toEqual([]);
});

test("the names lead to the balancers, and no secret is readable in the state", async () => {
  const records = Object.fromEntries(
    cloud.all("DnsRecordSet").map(({ name, records }) => [name.replace(".ocp.example.org", ""), records[0]]),
  );
  expect(records).toMatchObject({
    ...Object.fromEntries(
      ["api", "api-int", "ingress"].map((name) => [name, balancer(name).externalAddress]),
    ),
    "*.apps": "ingress.ocp.example.org.",
    shop: balancer("ingress").externalAddress,
    wiki: "wiki.example.net.",
  });
  expect(await stack.outputs()).toMatchObject({
    cluster: { backend: "stackit", apiEndpoint: "https://api.ocp.example.org:6443", nodes: { length: 7 } },
    nameServers: ["ns1.stackit.test"],
  });
  expect(cloud.named("Server", "ocp-bootstrap-1").userData).toContain("hunter2");
  expect(await stack.state()).not.toContain("hunter2");
});

test("an untouched stack is healthy, and a server that is off and a rule by hand are named", async () => {
  expect(await statusOf(stack)).toMatchObject({
    healths: { Machines: "healthy", "Load balancers": "healthy", Drift: "healthy" },
  });
  const server = cloud.named("Server", "ocp-worker-1");
  cloud.save("Server", { ...server, status: "INACTIVE" });
  const { securityGroupId } = cloud.named("SecurityGroup", "ocp-all-nodes");
  const ssh = {
    direction: "ingress",
    etherType: "IPv4",
    protocol: { name: "tcp" },
    portRange: { min: 22, max: 22 },
  };
  const rule = cloud.create("SecurityGroupRule", { securityGroupId, ...ssh, ipRange: "0.0.0.0/0" });
  const { exit, problems } = await statusOf(stack);
  expect([exit, problems.Machines]).toEqual([3, ["ocp-worker-1: INACTIVE"]]);
  expect(problems.Drift.join()).toMatch(/TCP 22/);
  cloud.save("Server", server);
  cloud.remove("SecurityGroupRule", rule.securityGroupRuleId);
});

test("no edit replaces a server, or takes an address off its balancer", async () => {
  const before = serverIds();
  edit({
    image: OTHER_IMAGE,
    allowedCidrs: [],
    "stackit.loadBalancerPlan": "p50",
    "network.nameservers": ["192.0.2.53"],
    "network.podCidr": "10.128.0.0/14",
    "api.monitor.intervalSeconds": 4,
    "api.balancingMethod": "source-address",
    "api.proxyProtocol": true,
    "nodeGroups.master.antiAffinity": "hard",
    "nodeGroups.master.diskGiB": 120,
    "nodeGroups.worker.flavor": "g2i.8",
    "nodeGroups.worker.readyTimeoutSeconds": 1,
    "nodeGroups.worker.zones": ["eu01-2"],
    "nodeGroups.worker.metadata": { rack: "a" },
    "nodeGroups.worker.dataDisks.data.sizeGiB": 6,
    "openshift.bootstrapUrl": "https://files.example.org/other.ign",
  });
  const { text } = await previewOf(stack);
  expect(text).toMatch(/^## 🟡 Disruptive/);
  expect(itemsOf(text, "Machines").join()).toContain(
    "Restarted: `ocp-worker-1` and `ocp-worker-2`, from flavor `g2i.4` to flavor `g2i.8`",
  );
  expect(text).toContain("`ocp-worker-1` and `ocp-worker-2` go one at a time. The stack has no SSH");
  expect(losses((await stack.up()).changes)).toEqual([]);
  expect(serverIds()).toEqual(before);
  expect(balancer("api").options.acls).not.toContain(OFFICE);
  expect(balancer("ingress").listeners.map(({ protocol }) => protocol)).toEqual(
    Array(2).fill("PROTOCOL_TCP_PROXY"),
  );
  expect(cloud.all("Loadbalancer").every(cloud.serves)).toBe(true);
  expect((await stack.preview("--refresh")).changes).toEqual([]);
});

test.each([
  [{ "nodeGroups.worker.nodes": 1 }, /would delete the data disks? worker-2.data/],
  [{ "nodeGroups.master.generation": 2 }, /would wipe master-1, master-2, master-3 together/],
  [{ "stackit.region": "eu02" }, /stackit.region can't change from eu01 to eu02/],
  [
    { "nodeGroups.infra.generation": 2, image: "00000000-0000-4000-8000-000000000404" },
    /image of nodeGroups.infra was not found/,
  ],
])("%j is refused, also without a preview", async (changes, refusal) => {
  const { ok, output, changes: steps } = await stack.configure(changed(settings, changes)).attempt("up");
  expect(output).toMatch(refusal);
  expect([ok, steps.filter((step) => !/ Resource | Guard /.test(step))]).toEqual([false, []]);
});

test("a generation rebuilds one node from today's image, with its address and its disk", async () => {
  const { volumeId } = cloud.named("Volume", "ocp-worker-1-data");
  const { changes } = await edit({ "nodeGroups.worker.nodeGenerations": { 1: 2 } }).up();
  expect(losses(changes)).toEqual(["replace Server cluster-worker-1"]);
  const { serverId, bootVolume, availabilityZone } = cloud.named("Server", "ocp-worker-1");
  expect([bootVolume.sourceId, availabilityZone]).toEqual([OTHER_IMAGE, "eu01-1"]);
  expect(cloud.get("ServerVolumeAttach", volumeId).serverId).toBe(serverId);
});

test("the bootstrap node leaves the pools, and a new node enters them once its server is there", async () => {
  const { changes } = await edit({ "nodeGroups.bootstrap": undefined, "nodeGroups.infra.nodes": 2 }).up();
  expect(losses(changes)).toEqual(
    ["NetworkInterface", "Server"].map((kind) => `delete ${kind} cluster-bootstrap-1`),
  );
  expect([targetsOf("api", 6443).length, targetsOf("ingress", 80).length]).toEqual([3, 2]);
  expect(cloud.all("Loadbalancer").every(cloud.serves)).toBe(true);
});

test("a second stack can't take the cluster's name", async () => {
  const { stack: second } = await stackOnStackit("second", { ...settings, clusterName: "ocp" }, { cloud });
  expect(await second.refusal()).toContain('clusterName "ocp" is taken');
  second.remove();
});

test("destroy leaves nothing, not even a boot disk", async () => {
  await stack.destroy();
  expect(cloud.kinds()).toEqual([]);
});
