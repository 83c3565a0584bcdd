// What a pool's settings make on OpenStack.
import { parse } from "yaml";
import { devicesProvider } from "../../components/machines/devices/devices-provider";
import { mockStack, OFFICE, SMALL_STACK } from "../support/mock-cloud";

const ADMINS = "192.0.2.0/28";
const edge = {
  role: "worker",
  nodes: 1,
  flavor: "small",
  labels: { tier: "edge" },
  taints: ["edge:NoSchedule"],
  dataDisks: { cache: { sizeGiB: 5, mount: "/var/cache/web" } },
  rules: [
    { ports: 443, from: ["0.0.0.0/0"] },
    { ports: 9100, from: ["workers"] },
  ],
  networks: { storage: { rules: [{ ports: 3260 }] } },
  floatingIps: true,
};
const withEdge = (own = {}) => ({
  bastion: { flavor: "small" },
  sshAllowedCidrs: [ADMINS],
  nodeGroups: { ...SMALL_STACK.nodeGroups, edge: { ...edge, ...own } },
});

let stack, cluster, volumeIds;
beforeAll(async () => {
  stack = await mockStack(withEdge());
  ({ cluster, volumeIds } = await stack.result());
});

test("the output describes each node, and has the ids that other tools ask for", () => {
  expect(cluster.nodes.find(({ group }) => group === "edge")).toMatchObject({
    labels: { tier: "edge", "kube-foundation/group": "edge" },
    taints: ["edge:NoSchedule"],
    publicAddress: expect.stringMatching(/^203\.0\.113\./),
  });
  expect(volumeIds).toEqual({ "test-edge-1": { cache: "edge-1.cache-id" } });
  expect(cluster.openstack).toMatchObject({
    networkId: "network-id",
    subnetId: "network-nodes-id",
    routerId: "network-id",
    securityGroupIds: { edge: "edge-id", "all-nodes": "network.nodes-id" },
  });
});

test("servers and volumes bear their cluster, group and role", () => {
  const owner = {
    "kube-foundation:cluster": "test",
    "kube-foundation:group": "edge",
    "kube-foundation:role": "worker",
  };
  expect(stack.one("Instance", "edge-1").inputs.metadata).toMatchObject(owner);
  expect(stack.one("Volume", "edge-1.cache").inputs.metadata).toEqual(owner);
});

test("a group's rules open that group alone, also to a group that is declared later", () => {
  expect(stack.admitted("edge")).toEqual([
    "tcp 22 from bastion",
    "tcp 443 from 0.0.0.0/0",
    "tcp 9100 from workers",
  ]);
  expect(stack.admitted("workers")).toEqual(["tcp 22 from bastion"]);
  expect(stack.admitted("edge.storage")).toEqual(["tcp 3260 from edge.storage"]);
});

test("SSH and the API have separate lists, and the API admits the edge node's public address", () => {
  expect(stack.admitted("bastion")).toEqual([`tcp 22 from ${ADMINS}`]);
  const { allowedCidrs } = stack.one("Listener").inputs;
  const { publicAddress } = cluster.nodes.find(({ group }) => group === "edge");
  expect(allowedCidrs).toEqual(expect.arrayContaining([OFFICE, `${publicAddress}/32`]));
  expect(allowedCidrs).not.toContain(ADMINS);
});

test("the server boots with its own network alone, and with its disk's serial", () => {
  const { networks, userData } = stack.one("Instance", "edge-1").inputs;
  expect(networks).toEqual([{ port: "edge-1-id" }]);
  expect(parse(userData).bootcmd.join()).toMatch(/mount_disk .*cache.*edge-1\.cache-id.*\/var\/cache\/web/);
  expect(stack.awaitedBy(stack.one("Devices"))).toEqual(
    expect.arrayContaining(["VolumeAttach edge-1.cache", "InterfaceAttach edge-1.storage"]),
  );
});

test("the server takes no input from its further port, whose replacement would delete it", () => {
  expect(stack.awaitedBy(stack.one("Instance", "edge-1"))).not.toContain("Port edge-1.storage");
});

test("the disks stay mounted when the stack loses its SSH", async () => {
  const { inputs } = (await mockStack({ nodeGroups: withEdge().nodeGroups })).one("Devices");
  const { outs } = await devicesProvider.update("id", stack.one("Devices").inputs, inputs);
  expect(outs.isReachable).toBe(false);
});

test("a first preview needs no id of a disk or port", async () => {
  const { all } = await mockStack(withEdge(), { preview: true });
  expect(all("InterfaceAttach")).toHaveLength(1);
});

test("public sites beside a private API get a balancer of their own", async () => {
  const ingress = { flavor: "small", public: true, metricsAllowedCidrs: [ADMINS] };
  const made = await mockStack({ bastion: { flavor: "small" }, api: { public: false }, ingress });
  const { cluster, ingressMachines } = await made.result();
  expect([cluster.apiEndpoint, cluster.ingressAddress].join()).toMatch(/^https:\/\/10\.21\..*,203\.0\.113\./);
  expect(ingressMachines.map(({ name }) => name)).toEqual(["test-ingress-1", "test-ingress-2"]);
  expect(made.admitted("ingress")).toContain(`tcp 8404 from ${ADMINS}`);
});
