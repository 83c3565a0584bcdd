// Today's code on the state of every release.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { itemsOf } from "../support/digest";
import { changed } from "../support/openstack-changes";
import { openstack, stackInLab } from "../support/openstack-lab";
import { previewOf } from "../support/review";
import { checkout } from "../support/stack";

const folder = join(checkout, "tests/released");
const files = readdirSync(folder).flatMap((version) =>
  readdirSync(join(folder, version)).map((name) => `${version}/${name}`),
);
const read = (file) => JSON.parse(readFileSync(join(folder, file), "utf8"));

/** The lab is another cloud than the one of the recording, where the same flavors had other ids. */
async function withTodaysFlavors(state) {
  const text = JSON.stringify(state);
  const flavors = await openstack("flavor list");
  return [...text.matchAll(/"flavorId":"([^"]+)","generation":"[^"]*","size":"([^"]+)"/g)].reduce(
    (all, [, id, name]) => all.replaceAll(id, flavors.find(({ Name }) => Name === name).ID),
    text,
  );
}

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
    await stack.importState(await withTodaysFlavors(state));
  });
  afterAll(() => stack.remove());

  test("nothing but a firewall rule is replaced or deleted", async () => {
    expect(await losses()).toEqual([]);
  });

  test("a new generation still replaces its node", async () => {
    // With install, the only control plane can't be rebuilt.
    const group = settings.install ? "workers" : "control";
    const changes = { [`nodeGroups.${group}.generation`]: 2, discardDisks: ["control.boot"] };
    stack.configure(changed(settings, changes));
    expect(await losses()).toContainEqual(
      expect.stringMatching(`^replace (Instance|LibvirtDomain) .*${group}-1$`),
    );
  });

  if (file.endsWith("/openstack.json") || file.endsWith("/libvirt.json")) {
    test("its data disks stay unless they are named", async () => {
      stack.configure(changed(settings, { "nodeGroups.control.dataDisks": {} }));
      expect(await stack.refusal()).toContain("write `discardDisks: [control.etcd]`");
    });
  }

  test("a change to it is told in the cluster's words", async () => {
    const route = { host: "new.test", group: "control", port: 30081 };
    const changes = { "ingress.routes": [...settings.ingress.routes, route], "api.ports": [] };
    const { text, status } = await previewOf(stack.configure(changed(settings, changes)));
    const [section, closed] =
      settings.api.mode === "floating-ip"
        ? ["Who no longer", /TCP 8443/]
        : ["", /Deleted:.* the balanced port `\w+-8443`/];
    expect(itemsOf(text, section)).toContainEqual(expect.stringMatching(closed));
    expect(itemsOf(text, "Routes")).toContain("Added: `new.test/` to port 30081 of `control`, without TLS.");
    expect(status).toBe(0);
  });

  test("the other backend is refused", async () => {
    const other = settings.backend === "libvirt" ? "openstack" : "libvirt";
    const { allowedCidrs, ...others } = read(join(dirname(file), `${other}.json`)).settings;
    stack.configure(other === "libvirt" ? others : { ...others, allowedCidrs });
    expect(await stack.refusal()).toContain(`backend can't change from ${settings.backend} to ${other}`);
  });
});
