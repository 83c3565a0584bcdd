// Pulumi starts the providers for every run, and `check` has to work where Pulumi's packages are slow or missing.
import { join } from "node:path";
import { checkout, succeed } from "../support/stack";

async function modulesLoadedBy(module) {
  const script = `require(process.argv[1]); console.log(JSON.stringify(Object.keys(require.cache)))`;
  return JSON.parse(await succeed([process.execPath, "-e", script, join(checkout, "dist", module)]));
}

test.each(["cli/check", "providers"])("%s loads no package of Pulumi's", async (module) => {
  expect((await modulesLoadedBy(module)).filter((file) => file.includes("/@pulumi/"))).toEqual([]);
});

test.each([
  ["libvirt", /@pulumi\/openstack|dist\/(openstack|stackit)\//],
  ["stackit", /@pulumi\/openstack|dist\/(openstack|libvirt)\//],
])("the entry point for %s loads Pulumi, and nothing of another backend", async (backend, others) => {
  const loaded = await modulesLoadedBy(backend);
  expect(loaded.join()).toContain("@pulumi/pulumi/");
  expect(loaded.filter((file) => others.test(file))).toEqual([]);
});
