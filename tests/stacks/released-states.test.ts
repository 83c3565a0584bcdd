// Today's code on the state of every release. The lab is another cloud than then, so its flavors show as resizes.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { itemsOf } from "../support/digest";
import { changed } from "../support/openstack-changes";
import { stackInLab } from "../support/openstack-lab";
import { previewOf } from "../support/review";
import { checkout, succeed } from "../support/stack";

const folder = join(checkout, "tests/released");
const files = readdirSync(folder).flatMap((version) =>
  readdirSync(join(folder, version)).map((name) => `${version}/${name}`),
);
const read = (file) => JSON.parse(readFileSync(join(folder, file), "utf8"));

describe.each(files)("%s", (file) => {
  const { settings, state } = read(file);
  // The upgrade step in CHANGELOG.md for a cluster behind NAT.
  if (settings.backend === "libvirt" && !settings.libvirt?.mode) delete settings.allowedCidrs;
  // A firewall rule holds nothing, and its successors are made before it is deleted.
  const losses = async () =>
    (await stack.preview()).changes.filter((step) => /^(replace|delete) (?!SecGroupRule )/.test(step));
  let stack;

  beforeAll(async () => {
    stack = await stackInLab("released", settings, { env: { LIBVIRT_DEFAULT_URI: "" } });
    const [command, options] = stack.command(["stack", "import"]);
    await succeed(command, { ...options, input: JSON.stringify(state) });
  });
  afterAll(() => stack.remove());

  test("nothing but a firewall rule is replaced or deleted", async () => {
    expect(await losses()).toEqual([]);
  });

  test("a new generation still replaces its node", async () => {
    stack.configure(changed(settings, { "nodeGroups.control.generation": 2 }));
    expect(await losses()).toContainEqual(
      expect.stringMatching(/^replace (Instance|LibvirtDomain) .*control-1$/),
    );
  });

  test("a change to it is told in the cluster's words", async () => {
    const route = { host: "new.test", group: "control", port: 30081 };
    const changes = { "ingress.routes": [...settings.ingress.routes, route], "api.ports": [] };
    const { text, status } = await previewOf(stack.configure(changed(settings, changes)));
    expect(itemsOf(text)).toContainEqual(expect.stringMatching(/Deleted:.* the balanced port `\w+-8443`/));
    expect(itemsOf(text, "Routes")).toContain("Added: `new.test/` to port 30081 of `control`.");
    expect(status).toBe(0);
  });

  test("the other backend is refused", async () => {
    const other = settings.backend === "libvirt" ? "openstack" : "libvirt";
    stack.configure({ ...read(join(dirname(file), `${other}.json`)).settings, allowedCidrs: [] });
    expect(await stack.refusal()).toContain(`backend can't change from ${settings.backend} to ${other}`);
  });
});
