import fc from "fast-check";
import { contains, hostAddress, sizeOf } from "../../components/model/cidr";
import { planLibvirt } from "../../components/libvirt/plan/cluster";
import { cidrsOf, runsOf } from "../../components/libvirt/plan/addresses";
import { jumpThrough } from "../../components/libvirt/plan/jump";
import { check } from "../../components/validation/check";
import { settings } from "../../components/settings/settings";
import { settingsProblems } from "../../components/stack/rules";
import { problemsOf } from "../support/settings";
import { settingsOf } from "../support/stack";

const control = { role: "control-plane", nodes: 1 };
const read = (given: object) =>
  check(
    "test",
    settings,
    { backend: "libvirt", clusterName: "c", nodeGroups: { control }, ...given },
    settingsProblems,
  );
const plan = (given: object) => planLibvirt(read(given));

const problems = (given) => problemsOf(() => read(given));

function layout(given: object) {
  const { virtualAddress, balancers, nodes } = plan(given);
  return [
    virtualAddress,
    ...[...balancers, ...nodes].map((each) => `${each.name} ${each.address} ${each.hardware.mac}`),
  ];
}

describe("addresses", () => {
  test("the dev stack's never move, as running clusters stand on them", () => {
    expect(layout(settingsOf("Pulumi.dev.yaml"))).toMatchSnapshot();
  });

  test("the CaaSP example has the balancer at host 256, masters from 512 and workers from 768", () => {
    expect(layout(settingsOf("examples/Pulumi.caasp.yaml"))).toEqual([
      "10.17.1.0",
      "c-lb-1 10.17.1.1 52:54:0a:11:01:01",
      "c-master-1 10.17.2.0 52:54:0a:11:02:00",
      "c-worker-1 10.17.3.0 52:54:0a:11:03:00",
      "c-worker-2 10.17.3.1 52:54:0a:11:03:01",
    ]);
  });

  const group = fc.record({
    role: fc.constantFrom("control-plane", "worker", "infra"),
    nodes: fc.uniqueArray(fc.integer({ min: 1, max: 12 }), { maxLength: 5 }),
  });
  const cluster = fc
    .record({
      groups: fc.dictionary(fc.stringMatching(/^g[a-z]{1,5}$/), group, { maxKeys: 4 }),
      prefix: fc.integer({ min: 12, max: 25 }),
    })
    .map(({ groups, prefix }) => ({
      network: { cidr: `10.0.0.0/${prefix}` },
      nodeGroups: { control, ...groups },
    }));

  test("in accepted settings, each machine has an address of its own inside the range", () => {
    const property = fc.property(cluster, (given) => {
      fc.pre(problems(given).length === 0);
      const { gateway, hosts } = plan(given).network;
      const addresses = [gateway, ...hosts.map(({ address }) => address)];
      expect(new Set(addresses).size).toBe(addresses.length);
      expect(addresses.filter((address) => !contains(given.network.cidr, address))).toEqual([]);
    });
    fc.assert(property);
  });

  test("other groups, other nodes and a second balancer move no machine", () => {
    const property = fc.property(cluster, (given) => {
      fc.pre(problems(given).length === 0);
      const all = layout({ ...given, libvirt: { balancers: 2 } });
      for (const [name, own] of Object.entries(given.nodeGroups).slice(1)) {
        const nodeGroups = { [name]: { ...own, nodes: own.nodes.slice(1) }, control };
        expect(all).toEqual(expect.arrayContaining(layout({ ...given, nodeGroups })));
      }
    });
    fc.assert(property);
  });

  test("the address that a collision offers ends it", () => {
    const workers = (firstAddress?: string) => ({ role: "worker", nodes: 300, firstAddress });
    const nodeGroups = { control, old: workers("10.20.1.1"), young: workers("10.20.2.1") };
    const [problem] = problems({ nodeGroups });
    expect(problem).toContain("the group young and the group old would both have 10.20.2.1");
    const offered = /such as (\S+)/.exec(problem)?.[1];
    expect(problems({ nodeGroups: { ...nodeGroups, young: workers(offered) } })).toEqual([]);
  });

  test("1,999 workers fit the default range", () => {
    expect(plan({ nodeGroups: { control, workers: { role: "worker", nodes: 1999 } } }).nodes).toHaveLength(
      2000,
    );
  });
});

describe("who is admitted", () => {
  const office = ["192.0.2.0/24"];
  const routed = (given: object) => ({ libvirt: { mode: "route" }, network: { cni: "cilium" }, ...given });

  test("the filter's ranges hold exactly the addresses that they are made of", () => {
    fc.assert(
      fc.property(
        fc.uniqueArray(fc.integer({ min: 240, max: 300 }), { maxLength: 60, size: "max" }),
        (hosts) => {
          const addresses = hosts.map((host) => hostAddress("10.0.0.0/16", host));
          const held = runsOf(addresses)
            .flatMap(cidrsOf)
            .flatMap((cidr) => Array.from({ length: sizeOf(cidr) }, (_, host) => hostAddress(cidr, host)));
          expect(held.sort()).toEqual(addresses.sort());
        },
      ),
    );
    expect(cidrsOf({ first: 0, last: 2 ** 32 - 1 })).toEqual(["0.0.0.0/0"]);
  });

  test("rules that are repeated or reordered change nothing", () => {
    const filterOf = (...rules: object[]) =>
      plan(routed({ network: { cni: "cilium", rules } })).network.filter;
    const [one, other] = [{ ports: 9100 }, { protocol: "udp", from: office }];
    expect(filterOf(other, one, other)).toEqual(filterOf(one, other));
  });

  test.each([
    ["allowedCidrs", { allowedCidrs: office }],
    ["api.ports[0].allowedCidrs", { api: { ports: [{ port: 8443, allowedCidrs: office }] } }],
    ["network.nodePorts", { network: { nodePorts: office } }],
    ["network.icmp", { network: { icmp: office } }],
    ["network.rules[1].from", { network: { rules: [{ ports: 1 }, { ports: 2, from: office }] } }],
  ])("behind NAT, %s is refused", (path, given) => {
    expect(problems(given)).toEqual([expect.stringContaining("so 192.0.2.0/24 would not. Remove this")]);
    expect(problems(given)[0].split(" ")[0]).toBe(path);
    expect(problems({ ...given, libvirt: { driver: "provider" } })).toEqual([
      expect.stringContaining("the provider driver has only NAT"),
    ]);
  });

  test("behind NAT, what is true there is taken", () => {
    const network = { rules: [{ ports: 9100 }], nodePorts: ["10.20.0.0/16"] };
    expect(problems({ allowedCidrs: ["10.20.0.1"], network, ingress: { allowedCidrs: office } })).toEqual([]);
  });

  test.each([{}, { cni: "flannel-host-gw" }])(
    "with the network %j, a filter needs the pods' range",
    (network) => {
      expect(problems(routed({ network }))).toEqual([expect.stringMatching(/^network.podCidr is missing/)]);
      expect(problems(routed({ network: { ...network, podCidr: "10.244.0.0/16" } }))).toEqual([]);
    },
  );
});

test("settings as people type them give the same plan", () => {
  const sum = "ab".repeat(32);
  const typed = {
    mode: " NAT ",
    balancers: "2",
    vnc: "Yes",
    prefix: "Team",
    domain: "K8s.Test.",
    poolFolder: "/srv/vms/",
  };
  const clean = { mode: "nat", balancers: 2, vnc: true, prefix: "team", domain: "k8s.test" };
  expect(plan({ libvirt: { ...typed, imageChecksum: `${sum.toUpperCase()}  debian.qcow2\r\n` } })).toEqual(
    plan({ libvirt: { ...clean, imageChecksum: `sha256:${sum}` } }),
  );
});

test.each([
  [{ distribution: "talos" }, "do not read cloud-init"],
  [{ image: "debian-12" }, "write an https:// URL or a path"],
  [{ libvirt: { uri: "qemu:///session" } }, "only the system daemon"],
  [{ libvirt: { uri: "qemu+tls://host/system" } }, "only that host reaches machines behind its NAT"],
  [{ nodeGroups: {}, api: { members: ["192.0.2.1"] } }, "without a control plane"],
  [{ libvirt: { balancers: 3 } }, "write 1, or 2 for a standby"],
  [{ libvirt: { bridge: "br0" } }, "set libvirt.mode to bridge"],
  [{ libvirt: { gateway: "10.20.0.3" } }, "would both have 10.20.0.3"],
  [{ libvirt: { virtualAddress: "192.0.2.1" } }, "do not fit in 10.20.0.0/16"],
  [{ libvirt: { balancer: { userData: "runcmd: true" } } }, "write runcmd as a list"],
  ...["x-1-data-y", "x-1-boot"].map((disk) => [
    {
      nodeGroups: {
        a: { ...control, dataDisks: { [disk]: { sizeGiB: 1 } } },
        "a-1-data-x": { role: "worker", nodes: 1, dataDisks: { y: { sizeGiB: 1 } } },
      },
    },
    `is called a-1-data-${disk} too`,
  ]),
  [{ nodeGroups: { lb: control } }, "balancers have this name"],
  [{ nodeGroups: { control: { ...control, imageChecksum: "a".repeat(64) } } }, "write libvirt.imageChecksum"],
  [
    { nodeGroups: { control: { ...control, nodes: 300 } }, network: { cidr: "10.0.0.0/24" } },
    "a larger network.cidr",
  ],
])("%j is refused", (given, fix) => {
  expect(problems(given)).toEqual([expect.stringContaining(fix)]);
});

test.each([
  { uri: "qemu+tcp://localhost/system" },
  { uri: "qemu+ssh://host/system" },
  { uri: "qemu+tls://host/system", mode: "route" },
])("the machines of %j can be reached", (libvirt) => {
  expect(problems({ libvirt, network: { cni: "cilium" } })).toEqual([]);
});

test("a bridge needs its name, a way in and every address spelled out", () => {
  expect(
    problems({ libvirt: { mode: "bridge" }, network: { cni: "cilium" } }).map(
      (problem) => problem.split(" ")[0],
    ),
  ).toEqual(["libvirt.bridge", "allowedCidrs", "libvirt.virtualAddress", "nodeGroups.control.firstAddress"]);
});

test("a password in a URL is refused without being shown", () => {
  const said = problems({
    image: "https://me:hunter2@host/a.img",
    libvirt: { uri: "qemu+ssh://me:hunter2@host/system", driver: "provider" },
  });
  expect(said).toHaveLength(2);
  expect(said.join()).not.toContain("hunter2");
});

test.each([
  ["qemu:///system", undefined],
  ["qemu+tls://host/system", undefined],
  ["qemu+ssh://host/system", "ssh -W %h:%p -- host"],
  ["qemu+ssh://me@[::1]:2222/system", "ssh -p 2222 -l me -W %h:%p -- ::1"],
  ["qemu+ssh://host/system?keyfile=/my%20keys/100%25", "ssh -i '/my keys/100%%' -W %h:%p -- host"],
])("the way to the guests of %s is %s", (uri, command) => {
  expect(jumpThrough(uri)).toBe(command);
});
