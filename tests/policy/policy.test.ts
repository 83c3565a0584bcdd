// The edges of each rule. tests/policy/policy.live.test.ts has each one fail a real preview.
import { unknownCheckingProxy } from "@pulumi/policy";
import * as exposure from "../../policy/exposure";
import * as redundancy from "../../policy/redundancy";
import { types } from "../../policy/resources";
import { UNKNOWN } from "../support/digest";

const resource = (type, props, more) => ({
  type,
  name: "it",
  props: unknownCheckingProxy(props),
  propertyDependencies: {},
  ...more,
});

function violations(policy, ...resources) {
  const found = [];
  const report = (message) => found.push(message);
  if (policy.validateStack) policy.validateStack({ resources }, report);
  else for (const each of resources) policy.validateResource(each, report);
  return found;
}

test.each([
  [1, {}],
  [1, { remoteIpPrefix: "" }],
  [1, { remoteIpPrefix: "128.0.0.0/1" }],
  [1, { remoteIpPrefix: "10.0.0.1/0" }],
  [1, { remoteIpPrefix: "::/0" }],
  [1, { remoteIpPrefix: "2000::/3" }],
  [1, { protocol: "6" }],
  [1, { protocol: "TCP", portRangeMin: 2380, portRangeMax: 2390 }],
  [1, { portRangeMin: 0, portRangeMax: 0 }],
  [1, { protocol: undefined, portRangeMin: undefined, portRangeMax: undefined }],
  [0, { remoteIpPrefix: "10.0.0.0/8" }],
  [0, { remoteIpPrefix: "fc00::/7" }],
  [0, { remoteGroupId: UNKNOWN }],
  [0, { direction: "egress" }],
  [0, { protocol: "udp" }],
  [0, { portRangeMin: 30000, portRangeMax: 32767, remoteIpPrefix: UNKNOWN }],
])("%i violation for a rule for SSH with %j", (count, props) => {
  const ssh = { direction: "ingress", protocol: "tcp", portRangeMin: 22, portRangeMax: 22 };
  expect(
    violations(exposure.firewallIsClosed, resource(types.firewallRule, { ...ssh, ...props })),
  ).toHaveLength(count);
});

test("Nova's security groups are checked too", () => {
  const ssh = { ipProtocol: "tcp", fromPort: 22, toPort: 22 };
  const rules = [
    { ...ssh, self: true },
    { ...ssh, cidr: "192.0.2.0/24" },
    { ...ssh, cidr: "0.0.0.0/0" },
  ];
  expect(violations(exposure.firewallIsClosed, resource(types.novaFirewall, { rules }))).toHaveLength(1);
});

test("a value that is not known yet hides no violation beside it", () => {
  const listener = (allowedCidrs) => resource(types.listener, { protocolPort: 6443, allowedCidrs });
  const port = resource(types.port, { allowedAddressPairs: [{ ipAddress: UNKNOWN }, { ipAddress: "::/0" }] });
  expect(violations(exposure.listenerIsClosed, listener([UNKNOWN, "0.0.0.0/0"]))).toHaveLength(1);
  expect(violations(exposure.listenerHasAllowList, listener(UNKNOWN), listener([]))).toHaveLength(1);
  expect(violations(exposure.addressPairsAreNarrow, port)).toHaveLength(1);
});

test.each([
  ["ovn", 0],
  ["amphora", 1],
  [UNKNOWN, 1],
])("a listener without an allow-list on %s has %i violation", (loadbalancerProvider, count) => {
  const propertyDependencies = { loadbalancerId: [resource(types.loadBalancer, { loadbalancerProvider })] };
  const listener = resource(types.listener, { protocolPort: 6443 }, { propertyDependencies });
  expect(violations(exposure.listenerHasAllowList, listener)).toHaveLength(count);
});

test.each([
  [1, { name: "k8s-master01" }],
  [1, { name: "prod_cp_2" }],
  [1, { tags: [UNKNOWN, "control-plane"] }],
  [1, { metadata: { role: "ControlPlane" } }],
  [0, { name: "master-1", schedulerHints: [{ group: "made-elsewhere" }] }],
  [0, { name: "dhcp-1" }],
  [0, { name: "ingress-controller" }],
  [0, { name: UNKNOWN }],
])("%i violation for a server with %j", (count, props) => {
  expect(violations(redundancy.controlPlanesAreSpread, resource(types.server, props))).toHaveLength(count);
});

test("a NodeGroup's role counts, whatever the names, and each cluster is counted alone", () => {
  const server = (name, role, cluster) =>
    resource(types.server, { name }, { parent: resource(types.nodeGroup, { role, cluster }) });
  const servers = [
    server("a", "control-plane", "one"),
    server("b", "control-plane", "two"),
    server("master", "worker", "one"),
  ];
  expect(violations(redundancy.controlPlanesAreSpread, ...servers)).toHaveLength(2);
  expect(violations(redundancy.controlPlanesAreOdd, ...servers)).toEqual([]);
});
