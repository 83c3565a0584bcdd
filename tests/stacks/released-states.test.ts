// Today's code on the state of every release.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { changed } from "../support/openstack-changes";
import { stackInLab } from "../support/openstack-lab";
import { checkout, succeed, TestStack } from "../support/stack";

const folder = join(checkout, "tests/released");
const files = readdirSync(folder).flatMap((version) => [
  `${version}/openstack.json`,
  `${version}/libvirt.json`,
]);
const open = {
  openstack: (settings) => stackInLab("released", settings),
  libvirt: (settings) => TestStack.create("released", settings, { env: { LIBVIRT_DEFAULT_URI: "" } }),
};

describe.each(files)("%s", (file) => {
  const { settings, state } = JSON.parse(readFileSync(join(folder, file), "utf8"));
  const losses = async () =>
    (await stack.preview()).changes.filter((step) => /^(replace|delete) /.test(step));
  let stack;

  beforeAll(async () => {
    stack = await open[settings.backend](settings);
    const [command, options] = stack.command(["stack", "import"]);
    await succeed(command, { ...options, input: JSON.stringify(state) });
  });
  afterAll(() => stack.remove());

  test("nothing is replaced or deleted", async () => {
    expect(await losses()).toEqual([]);
  });

  test("a new generation still replaces its node", async () => {
    stack.configure(changed(settings, { "nodeGroups.control.generation": 2 }));
    expect(await losses()).toContainEqual(
      expect.stringMatching(/^replace (Instance|LibvirtDomain) .*control-1$/),
    );
  });
});
