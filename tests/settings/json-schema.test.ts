import { marksIn } from "../support/json-schema";
import { CONTROL, problems } from "../support/settings";
import { settingsOf, stackFiles } from "../support/stack";

test.each(stackFiles)("an editor marks nothing in %s", (file) => {
  const config = settingsOf(file);
  if (config.constellation) config.constellation.password = { secure: "v1:abc" };
  expect(marksIn({ encryptionsalt: "v1:abc", config })).toEqual([]);
});

test.each([
  { backend: " OpenStack ", protect: "yes" },
  { allowedCidrs: "198.51.100.7", network: null },
  { nodeGroups: { control: { ...CONTROL, nodes: "3", zones: "az1", metadata: { rack: 7 } } } },
  { api: { ports: [8443, { port: "9443" }] } },
])("it lets pass what the checks do: %j", (config) => {
  expect([problems(config), marksIn({ config })]).toEqual([[], []]);
});

test.each([
  [{ alowedCidrs: [] }, "/config"],
  [{ distribution: "k9s" }, "/config/distribution"],
  [{ nodeGroups: { control: { ...CONTROL, diskGb: 20 } } }, "/config/nodeGroups/control"],
  [{ nodeGroups: { control: { ...CONTROL, nodes: "three" } } }, "/config/nodeGroups/control/nodes"],
  [{ dns: { ttl: 60 } }, "/config/dns"],
])("it marks what the checks refuse: %j", (config, place) => {
  expect(problems(config)).not.toEqual([]);
  expect(marksIn({ config })).toContain(place);
});

test("a key may have the project's name before it, and providers' keys are free", () => {
  expect(marksIn({ config: { "kube-foundation:backend": "libvirt", "openstack:cloud": "a" } })).toEqual([]);
  expect(marksIn({ config: { "kube-foundation:backend": "aws" } })).toEqual([
    "/config/kube-foundation:backend",
  ]);
  expect(marksIn({ config: { "kube-foundation:bakend": "libvirt" } })).toEqual(["/config"]);
});
