// The edges of each rule. tests/policy/policy.live.test.ts has each one fail a real preview.
import { unknownCheckingProxy } from "@pulumi/policy";
import fc from "fast-check";
import { admitsEveryone as ofSummary } from "../../components/model/everyone";
import { admitsEveryone } from "../../policy/everyone";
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

test("the policies and the summary mean the same by everyone", () => {
  const range = fc.oneof(
    fc
      .tuple(
        fc.constantFrom(0, 8, 10, 11, 100, 128, 172, 192),
        fc.constantFrom(0, 16, 64, 168),
        fc.integer({ min: 5, max: 16 }),
      )
      .map(([a, b, prefix]) => `${a}.${b}.0.0/${prefix}`),
    fc.constantFrom("::/0", "2001::/16", "2002::/16", "2003:db8::/32", "fc00::/7", "fe80::/10"),
  );
  const verdicts = fc.sample(fc.array(range, { maxLength: 5 }), 2000).map((ranges) => {
    expect([ranges, admitsEveryone(ranges)]).toEqual([ranges, ofSummary(ranges)]);
    return admitsEveryone(ranges);
  });
  expect(new Set(verdicts).size).toBe(2);
});

test("ranges that add up to everyone are refused in rules, listeners and address pairs", () => {
  const ranges = ["11.0.0.0/8", "12.0.0.0/8"];
  const rule = (remoteIpPrefix, securityGroupId = "a") =>
    resource(types.firewallRule, {
      direction: "ingress",
      protocol: "tcp",
      portRangeMin: 22,
      portRangeMax: 22,
      remoteIpPrefix,
      securityGroupId,
    });
  expect(
    [
      violations(exposure.rulesDoNotAddUp, ...ranges.map((range) => rule(range))),
      violations(exposure.rulesDoNotAddUp, ...ranges.map((range) => rule(range, range))),
      violations(
        exposure.listenerIsClosed,
        resource(types.listener, { protocolPort: 6443, allowedCidrs: ranges }),
      ),
      violations(
        exposure.addressPairsAreNarrow,
        resource(types.port, { allowedAddressPairs: ranges.map((ipAddress) => ({ ipAddress })) }),
      ),
    ].map(({ length }) => length),
  ).toEqual([1, 0, 1, 1]);
});

test.each([
  [1, 6443, undefined],
  [1, 22, ["0.0.0.0/1"]],
  [0, 22, ["192.0.2.0/24"]],
  [0, 30080, undefined],
])(
  "%i violation for a listener on 8443 whose members are on port %i, with the list %j",
  (count, protocolPort, allowedCidrs) => {
    const listener = resource(types.listener, { protocolPort: 8443, allowedCidrs });
    const pool = resource(types.pool, {}, { propertyDependencies: { listenerId: [listener] } });
    const members = resource(
      types.members,
      { members: [{ protocolPort }] },
      { propertyDependencies: { poolId: [pool] } },
    );
    expect(violations(exposure.membersAreClosed, listener, pool, members)).toHaveLength(count);
  },
);

describe("on STACKIT", () => {
  const ssh = { direction: "ingress", protocol: { name: "tcp" }, portRange: { min: 22, max: 22 } };

  test.each([
    [1, {}],
    [1, { ipRange: "0.0.0.0/0", protocol: { number: 6 } }],
    [1, { protocol: undefined, portRange: undefined }],
    [0, { ipRange: "192.0.2.0/24" }],
    [0, { remoteSecurityGroupId: UNKNOWN }],
    [0, { portRange: { min: 80, max: 443 } }],
  ])("%i violation for a rule for SSH with %j", (count, props) => {
    expect(
      violations(exposure.firewallIsClosed, resource(types.stackitRule, { ...ssh, ...props })),
    ).toHaveLength(count);
  });

  const policies = { ...exposure, ...redundancy };
  const brokenBy = (...resources) =>
    Object.values(policies)
      .filter((policy) => violations(policy, ...resources).length > 0)
      .map(({ name }) => name);
  const balancer = (port, pool, acls) =>
    resource(types.stackitBalancer, {
      listeners: [{ port, targetPool: "a" }],
      targetPools: [{ name: "a", targetPort: port, activeHealthCheck: {}, ...pool }],
      options: acls && { acls },
    });
  const master = (policy) =>
    resource(
      types.stackitServer,
      { name: "master-1" },
      { propertyDependencies: { affinityGroup: [resource(types.stackitAffinityGroup, { policy })] } },
    );

  test.each([
    [[], [balancer(443)]],
    [[], [balancer(6443, {}, ["192.0.2.0/24"])]],
    [["listener-has-allow-list"], [balancer(6443)]],
    [["listener-is-closed"], [balancer(22623, {}, ["0.0.0.0/0"])]],
    [["members-are-closed"], [balancer(2222, { targetPort: 22 })]],
    [["pool-has-monitor"], [balancer(443, { activeHealthCheck: undefined })]],
    [["address-pairs-are-narrow"], [resource(types.stackitInterface, { allowedAddresses: ["0.0.0.0/0"] })]],
    [
      ["rules-do-not-add-up"],
      ["11.0.0.0/8", "12.0.0.0/8"].map((ipRange) => resource(types.stackitRule, { ...ssh, ipRange })),
    ],
    [["control-planes-are-spread"], [master("soft-affinity")]],
    [["control-planes-are-odd"], [master("soft-anti-affinity"), master("hard-anti-affinity")]],
  ])("%j are broken by case %#", (names, resources) => expect(brokenBy(...resources)).toEqual(names));
});
