import { StrayFinder } from "../../components/recovery/strays";
import { readDigest } from "../../components/review/digest";
import { create, openstack, same, state, UNKNOWN } from "../support/digest";

const stack = same({ ...state("pulumi:pulumi:Stack", "prod"), created: "2026-01-02T00:00:00Z" });
const named = (module, type, inputs = {}) =>
  state(openstack(module, type), type, { name: "prod", ...inputs });
const [network, server] = [named("networking", "Network"), named("compute", "Instance")];
const [LATER, EARLIER] = ["2026-01-02T00:00:01", "2026-01-01T23:59:59"];

/** `cloud` has the rows for each of the client's nouns. Gives each stray's command, or its finding. */
async function straysIn(cloud, ...steps) {
  const finder = new StrayFinder(async (_, noun, verb, id) =>
    verb === "list" ? (cloud[noun] ?? []) : cloud[noun].find(({ ID }) => ID === id),
  );
  const strays = await finder.find(readDigest({ steps: [stack, ...steps] }));
  return strays.map(({ finding, removal }) => removal?.join(" ") ?? finding);
}

const row = (ID, created_at = LATER, more = {}) => ({ ID, Name: "prod", created_at, ...more });

test("what `up` would make twice is deleted, each before what it stands on", async () => {
  const cloud = { network: [row("n"), row("other", LATER, { Name: "prod-2" })], server: [row("s")] };
  expect(await straysIn(cloud, create(network), create(server))).toEqual([
    "server delete --wait s",
    "network delete n",
  ]);
});

test("a namesake that is older than the stack is left alone", async () => {
  expect(await straysIn({ network: [row("n", EARLIER)] }, create(network))).toEqual([
    "network prod (n), made 2026-01-01T23:59:59.000Z, is older than the stack, and is left alone",
  ]);
});

test("so is one that the state holds under another name", async () => {
  const renamed = { ...network, urn: `${network.urn}-2` };
  expect(await straysIn({ network: [row(network.id)] }, same(network), create(renamed))).toEqual([]);
});

test("and one on a network that is not the stack's, as that does not exist yet", async () => {
  const port = named("networking", "Port", { networkId: UNKNOWN });
  expect(await straysIn({ port: [row("p")] }, create(port))).toEqual([]);
});

test.each([
  [null, [`server delete --wait ${server.id}`]],
  [LATER, []],
])("a server in ERROR goes only if it has never run (launched at %s)", async (launched, expected) => {
  const broken = { Status: "ERROR", status: "ERROR", "OS-SRV-USG:launched_at": launched };
  expect(await straysIn({ server: [row(server.id, LATER, broken)] }, same(server))).toEqual(expected);
});
