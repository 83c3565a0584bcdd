// With a stand-in for the `openstack` client. tests/openstack/drift.drill.test.ts has the real one.
import { zoneRemovalProvider } from "../../components/openstack/designate/zone-removal-provider";
import { run } from "../../components/runtime/run";

jest.mock("../../components/runtime/run");

const APEX = ["SOA", "NS"].map((type) => ({ name: "k.test.", type }));

/** Gives the client's commands, and the warnings. */
async function remove(records) {
  run.mockReset().mockImplementation(async (_, words) => {
    if (!records) throw new Error("openstack is not installed");
    return { status: 0, stdout: words.includes("recordset") ? JSON.stringify(records) : "" };
  });
  const warn = jest.spyOn(console, "warn").mockImplementation();
  await zoneRemovalProvider.delete("removal", { zoneId: "id", name: "k.test.", cloud: "prod" });
  const said = warn.mock.calls.join();
  warn.mockRestore();
  return { commands: run.mock.calls.map(([, words]) => words.join(" ")), said };
}

test("an empty zone is deleted, on the provider's cloud", async () => {
  expect(await remove(APEX)).toEqual({
    commands: expect.arrayContaining(["--os-cloud=prod zone delete id"]),
    said: "",
  });
});

test.each([
  [[...APEX, { name: "k.test.", type: "MX" }], "did not make: k.test. MX"],
  [[...APEX, { name: "sub.k.test.", type: "NS" }], "did not make: sub.k.test. NS"],
  [undefined, "openstack is not installed"],
])("a zone that may hold others' records stays (%#)", async (records, why) => {
  const { commands, said } = await remove(records);
  expect(commands.join()).not.toContain("delete");
  expect(said).toContain(why);
});
