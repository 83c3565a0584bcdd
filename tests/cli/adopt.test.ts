// baseline-state.json is what `tofu show -json` printed for labs/baseline with a volume, cut to what `adopt` reads.
import { parse } from "yaml";
import { adopt } from "../../components/cli/adoption";
import { mockStack } from "../support/mock-cloud";
import { problems } from "../support/settings";
import recorded from "./baseline-state.json";

const WORKER = 'openstack_compute_instance_v2.node["workers-1"]';
const valuesIn = ({ values }, address) =>
  values.root_module.resources.find((each) => each.address === address).values;

function adopted(changes = {}) {
  const state = JSON.parse(JSON.stringify(recorded));
  for (const [address, values] of Object.entries(changes)) Object.assign(valuesIn(state, address), values);
  const { stackFile, refusals } = adopt(JSON.stringify(state));
  return { config: parse(stackFile).config, stackFile, refusals };
}

test("the settings are valid, and hold every server, its volume and the balancer", () => {
  const { config, refusals, stackFile } = adopted();
  expect([refusals, problems(config)]).toEqual([[], []]);
  expect(config).toMatchObject({
    nodeGroups: {
      control: { role: "control-plane", nodes: 3, adopt: { 3: { name: "baseline-control-3" } } },
      workers: {
        role: "worker",
        dataDisks: { data: { sizeGiB: 1 } },
        adopt: { 1: { serverId: valuesIn(recorded, WORKER).id } },
      },
    },
    api: { healthCheck: "tcp", monitor: { intervalSeconds: 10 }, ports: [{ port: 443, group: "workers" }] },
  });
  expect(stackFile).toMatch(/^# +tofu state rm .*'openstack_compute_instance_v2.node\["workers-1"\]'/m);
});

test.each([
  [WORKER, { power_state: "shutoff" }, "it is shutoff"],
  [WORKER, { network: [{}, {}] }, "it has 2 interfaces"],
  [WORKER, { network: [{ port: "" }] }, "Nova has made its port"],
  ['openstack_networking_port_v2.node["workers-1"]', { port_security_enabled: false }, "no port security"],
  ['openstack_lb_monitor_v2.port["443"]', { type: "HTTP" }, "delete the monitor first"],
  [
    'openstack_lb_listener_v2.port["6443"]',
    { protocol: "TERMINATED_HTTPS" },
    "No load balancer is taken over",
  ],
])("%s with %j is listed, and the rest stays valid", (address, values, words) => {
  const { config, refusals } = adopted({ [address]: values });
  expect(refusals.join("\n")).toContain(words);
  expect(problems(config)).toEqual([]);
});

test.each(["", "{}", "null", '{"version": 4, "resources": []}'])("%j is no state", (text) => {
  expect(() => adopt(text)).toThrow("Give what `tofu show -json` prints");
});

test("the stack imports each server, port and volume under its name, and makes no key for them", async () => {
  const { nodeGroups } = adopted().config;
  const entries = Object.values(nodeGroups).flatMap((group) => Object.values(group.adopt));
  const calls = {
    "openstack:compute/getInstanceV2:getInstanceV2": ({ id }) => ({
      ...{ name: entries.find(({ serverId }) => serverId === id).name, powerState: "active" },
      flavorId: "small-id",
    }),
    "openstack:networking/getPort:getPort": ({ portId }) => ({
      deviceId: entries.find((entry) => entry.portId === portId).serverId,
      ...{ allFixedIps: ["10.50.0.7"], allSecurityGroupIds: [] },
    }),
  };
  const groups = Object.entries(nodeGroups).map(([name, group]) => [
    name,
    { ...group, securityGroups: [], image: "debian", flavor: "small" },
  ]);
  const stack = await mockStack(
    { network: { existing: { subnetId: "their-nodes" } }, nodeGroups: Object.fromEntries(groups) },
    { calls },
  );
  const imports = (kind) =>
    stack
      .all(kind)
      .map(({ opts }) => opts.import)
      .sort();
  expect([imports("Instance"), imports("Port"), imports("Volume")]).toEqual([
    entries.map(({ serverId }) => serverId).sort(),
    entries.map(({ portId }) => portId).sort(),
    [nodeGroups.workers.adopt[1].volumeIds.data],
  ]);
  expect(
    stack
      .all("Instance")
      .map(({ inputs }) => inputs.name)
      .sort(),
  ).toEqual(entries.map(({ name }) => name));
  expect(stack.all("PrivateKey").map(({ name }) => name)).toEqual(["login"]);
});
