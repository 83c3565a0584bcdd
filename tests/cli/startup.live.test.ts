// Pulumi starts the providers for every run, and `check` has to work where Pulumi's packages are slow or missing.
import { join } from "node:path";
import { checkout, succeed } from "../support/stack";

async function pulumiModulesLoadedBy(module) {
  const script = `require(process.argv[1]); console.log(JSON.stringify(Object.keys(require.cache)))`;
  const loaded = JSON.parse(await succeed([process.execPath, "-e", script, join(checkout, "dist", module)]));
  return loaded.filter((file) => file.includes("/@pulumi/"));
}

test.each(["cli/check", "providers"])("%s loads no package of Pulumi's", async (module) => {
  expect(await pulumiModulesLoadedBy(module)).toEqual([]);
});

test("the entry point for libvirt loads Pulumi, and not the OpenStack SDK", async () => {
  const loaded = (await pulumiModulesLoadedBy("libvirt")).join();
  expect([loaded.includes("@pulumi/pulumi/"), loaded.includes("@pulumi/openstack/")]).toEqual([true, false]);
});
