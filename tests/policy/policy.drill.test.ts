import { labSettings } from "../support/openstack-lab";
import { previewed } from "../support/policy";
import { stackFiles } from "../support/stack";

// D4Science's example needs a site's own network and balancer, which `haproxy/shared-subnet.drill` makes.
const examples = stackFiles.filter(
  (file) => labSettings(file).backend === "openstack" && !file.includes("d4science"),
);

test.each(examples)("%s passes", async (file) => {
  const { constellation, ...settings } = labSettings(file);
  const login = constellation && { constellation: { ...constellation, password: "for tests" } };
  const { ok, output, violations } = await previewed({ ...settings, ...login });
  // A first preview does not know the router's address, which is on each allow-list.
  expect(violations.filter((line) => !line.startsWith("advisory listener-is-closed"))).toEqual([]);
  expect({ ok, output }).toMatchObject({ ok: true });
});
