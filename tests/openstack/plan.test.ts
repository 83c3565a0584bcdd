import fc from "fast-check";
import { parse, parseCIDR } from "ipaddr.js";
import { contains, hostAddress, toAddress, toNumber } from "../../components/model/cidr";
import { nodeDestinations } from "../../components/model/firewall";
import { servedPorts } from "../../components/model/ports";
import { allocationPoolOf, fixedAddress, inRange } from "../../components/model/subnet";
import { distributions } from "../../components/model/distributions";
import { CONTROL, problems, read } from "../support/settings";

const subnet = fc
  .tuple(fc.integer({ min: 16, max: 27 }), fc.nat(0xffff))
  .map(
    ([prefix, host]) => `${toAddress(toNumber("172.16.0.0") + host - (host % 2 ** (32 - prefix)))}/${prefix}`,
  );

test("fixed addresses that are accepted are distinct hosts, outside the allocation pool", () => {
  const group = fc.record({ host: fc.nat(80), nodes: fc.integer({ min: 1, max: 20 }) });
  fc.assert(
    fc.property(subnet, fc.array(group, { minLength: 1, maxLength: 3 }), (cidr, plans) => {
      const groups = plans.map(({ host, nodes }) => ({
        ...CONTROL,
        nodes,
        firstAddress: hostAddress(cidr, host),
      }));
      const given = { network: { cidr }, nodeGroups: Object.fromEntries(groups.entries()) };
      fc.pre(problems(given).length === 0);

      const { network, nodeGroups } = read(given);
      const addresses = Object.values(nodeGroups).flatMap(({ firstAddress, nodes }) =>
        nodes.map((number) => fixedAddress(firstAddress, number)),
      );
      expect(new Set([hostAddress(cidr, 0), hostAddress(cidr, 1), ...addresses]).size).toBe(
        addresses.length + 2,
      );
      expect(
        addresses.filter((each) => !contains(cidr, each) || inRange(allocationPoolOf(network), each)),
      ).toEqual([]);
    }),
  );
});

test("the order of groups, nodes, ranges and ports changes no port of the balancer", () => {
  const inAnyOrder = (items) => fc.shuffledSubarray(items, { minLength: items.length });
  const stack = fc
    .record({
      groups: inAnyOrder(["a", "b", "c"]),
      nodes: inAnyOrder([1, 3, 4]),
      allowedCidrs: inAnyOrder(["192.0.2.0/24", "198.51.100.0/24"]),
      ports: inAnyOrder([1001, 1002, { port: 1003, group: "b" }]),
    })
    .map(({ groups, nodes, allowedCidrs, ports }) => {
      const nodeGroups = Object.fromEntries(groups.map((name) => [name, { ...CONTROL, nodes }]));
      return servedPorts(read({ nodeGroups, allowedCidrs, api: { ports } }));
    });
  fc.assert(fc.property(stack, stack, (one, other) => expect(one).toEqual(other)));
});

test.each(Object.keys(distributions))("%s opens nothing by default but its own ingress", (distribution) => {
  const constellation = distribution === "constellation" ? { username: "a", password: "b" } : undefined;
  const open = servedPorts(read({ distribution, constellation })).filter(
    ({ allowedCidrs }) => allowedCidrs.length,
  );
  expect(open.map(({ port }) => port)).toEqual(distribution === "openshift" ? [80, 443] : []);
});

describe("where nodes may send to", () => {
  const reaches = (distribution, text) => {
    const address = parse(text);
    return nodeDestinations(distribution)
      .filter(({ ethertype }) => ethertype.toLowerCase() === address.kind())
      .some(({ cidr }) => !cidr || address.match(parseCIDR(cidr)));
  };

  test("is every IPv4 address but the link-local ones", () => {
    const nearby = fc.tuple(
      fc.integer({ min: 168, max: 170 }),
      fc.integer({ min: 252, max: 255 }),
      fc.nat(255),
    );
    fc.assert(
      fc.property(
        fc.oneof(
          fc.ipV4(),
          nearby.map((bytes) => `${bytes.join(".")}.1`),
        ),
        (address) => {
          expect(reaches("kubeadm", address)).toBe(!address.startsWith("169.254."));
        },
      ),
    );
  });

  test.each(Object.keys(distributions))(
    "includes the metadata service only if %s needs it",
    (distribution) => {
      const needsIt = ["openshift", "constellation"].includes(distribution);
      const addresses = ["169.254.169.254", "fe80::a9fe:a9fe", "2001:db8::1", "fd00::1"];
      expect(addresses.map((address) => reaches(distribution, address))).toEqual([
        needsIt,
        needsIt,
        true,
        true,
      ]);
    },
  );
});

test.each([
  [
    { openstack: { allowUncheckedFloatingIp: true } },
    /^openstack.allowUncheckedFloatingIp is true: only the ovn/,
  ],
  [
    {
      openstack: { loadBalancerProvider: "ovn" },
      network: { existing: { subnetId: "theirs" } },
      api: { adopt: { loadBalancerId: "old" } },
    },
    /^api.adopt.ports is without 6443: a new listener can lock an adopted OVN balancer/,
  ],
])("%j is refused", (given, message) => {
  expect(problems(given)).toEqual([expect.stringMatching(message)]);
});
