import { OrphanFinder } from "../../components/cli/recovery/orphans";
import { stackitRecovery } from "../../components/cli/recovery/stackit";
import { callApi } from "../../components/stackit/cloud/client";
import { readPreview } from "../../components/review/preview";
import { create, openstack, same, state, UNKNOWN } from "../support/digest";

jest.mock("../../components/stackit/cloud/client", () => ({
  ...jest.requireActual("../../components/stackit/cloud/client"),
  callApi: jest.fn(),
}));

const stack = same({ ...state("pulumi:pulumi:Stack", "prod"), created: "2026-01-02T00:00:00Z" });
const named = (module, type, inputs = {}) =>
  state(openstack(module, type), type, { name: "prod", ...inputs });
const [network, server] = [named("networking", "Network"), named("compute", "Instance")];
const [LATER, EARLIER] = ["2026-01-02T00:00:01", "2026-01-01T23:59:59"];

/** Gives each stray's command, or its finding. */
async function orphansBy(client, ...steps) {
  const finder = new OrphanFinder(async (_, ...words) => client(...words));
  const strays = await finder.find(readPreview({ steps: [stack, ...steps] }));
  return strays.map(({ finding, remedy }) => remedy?.join(" ") ?? finding);
}

/** `cloud` has the rows for each of the client's nouns. */
const orphansIn = (cloud, ...steps) =>
  orphansBy(
    (noun, verb, id) => (verb === "list" ? (cloud[noun] ?? []) : cloud[noun].find(({ ID }) => ID === id)),
    ...steps,
  );

/** A client that fails at every command but these. Each answer is given once, but the last. */
const answering =
  (answers) =>
  (...words) => {
    const rest = answers[words.join(" ")];
    if (!rest) throw new Error("refused");
    return rest.length > 1 ? rest.shift() : rest[0];
  };

const row = (ID, created_at = LATER, more = {}) => ({ ID, Name: "prod", created_at, ...more });

test("what `up` would make twice is deleted, each before what it stands on", async () => {
  const cloud = { network: [row("n"), row("other", LATER, { Name: "prod-2" })], server: [row("s")] };
  expect(await orphansIn(cloud, create(network), create(server))).toEqual([
    "server delete --wait s",
    "network delete n",
  ]);
});

test("a namesake that is older than the stack is left alone", async () => {
  expect(await orphansIn({ network: [row("n", EARLIER)] }, create(network))).toEqual([
    "network prod (n), made 2026-01-01T23:59:59.000Z, is older than the runs that failed, and is left alone",
  ]);
});

test("so is one that the state holds under another name", async () => {
  const renamed = { ...network, urn: `${network.urn}-2` };
  expect(await orphansIn({ network: [row(network.id)] }, same(network), create(renamed))).toEqual([]);
});

test("and one on a network that is not the stack's, as that does not exist yet", async () => {
  const port = named("networking", "Port", { networkId: UNKNOWN });
  expect(await orphansIn({ port: [row("p")] }, create(port))).toEqual([]);
});

test.each([
  [null, [`server delete --wait ${server.id}`]],
  [LATER, [`server reboot --hard --wait ${server.id}`]],
])("a server in ERROR goes only if it has never run (launched at %s)", async (launched, expected) => {
  const broken = { Status: "ERROR", status: "ERROR", "OS-SRV-USG:launched_at": launched };
  expect(await orphansIn({ server: [row(server.id, LATER, broken)] }, same(server))).toEqual(expected);
});

test("a resize that a killed run left unconfirmed is confirmed", async () => {
  const cloud = { server: [row(server.id, LATER, { Status: "VERIFY_RESIZE" })] };
  expect(await orphansIn(cloud, same(server))).toEqual([`server resize confirm ${server.id}`]);
});

test.each([
  ["", /^loadbalancer delete --wait /],
  ["a-listener", /^loadbalancer prod .* is in ERROR. Ask the cloud's operator for .* failover /],
])("a balancer in ERROR goes only if it has no listener (%j)", async (listeners, expected) => {
  const balancer = named("loadbalancer", "LoadBalancer", { vipSubnetId: "subnet" });
  const cloud = { loadbalancer: [row(balancer.id, LATER, { provisioning_status: "ERROR", listeners })] };
  expect(await orphansIn(cloud, same(balancer))).toEqual([expect.stringMatching(expected)]);
});

test("what was there when an `up` last succeeded stays, even if the state has lost it", async () => {
  const finder = new OrphanFinder(async (_, noun, verb) => (verb === "list" ? [row("n")] : row("n")));
  const strays = await finder.find(
    readPreview({ steps: [stack, create(network)] }),
    Date.parse("2026-02-01"),
  );
  expect(strays).toEqual([
    { resource: expect.anything(), finding: expect.stringContaining("is left alone") },
  ]);
});

describe.each([
  ["dns", "RecordSet", { zoneId: "zone" }],
  ["networking", "Port", { networkId: "network" }],
  ["networking", "Subnet", { networkId: "network" }],
  ["networking", "SecGroupRule", { securityGroupId: "security group" }],
  ["networking", "RouterInterface", { routerId: "router", subnetId: "subnet" }],
])("where the client can't list each %s %s", (module, type, inputs) => {
  const parents = Object.values(inputs);
  const orphansWithout = (gone) => {
    const lists = parents.map((noun) => [`${noun} list`, [[row(noun === gone ? "another" : noun)]]]);
    return orphansBy(answering(Object.fromEntries(lists)), create(named(module, type, inputs)));
  };

  test.each(parents)("there is none if a killed `destroy` took the %s", async (gone) => {
    expect(await orphansWithout(gone)).toEqual([]);
  });

  test("any other cause is reported", () => expect(orphansWithout("nothing")).rejects.toThrow("refused"));
});

test("what the cloud deletes meanwhile is no stray, but a failure to show what stays is reported", async () => {
  const orphansAfter = (rows) =>
    orphansBy(answering({ "network list": [[row("n")], rows] }), create(network));
  expect(await orphansAfter([])).toEqual([]);
  await expect(orphansAfter([row("n")])).rejects.toThrow("refused");
});

test.each([
  [EARLIER, "is left alone"],
  [LATER, "DELETE"],
])("on STACKIT, after no `up` has succeeded, a network of %s gets: %s", async (time, words) => {
  callApi.mockResolvedValue({ items: [{ id: "n", name: "prod", createdAt: `${time}Z` }] });
  const inputs = { name: "prod", projectId: "project", region: "eu01" };
  const steps = [stack, create(state("stackit:index/network:Network", "cluster", inputs))];
  expect((await stackitRecovery(readPreview({ steps }), 0)).join("\n")).toContain(words);
});
