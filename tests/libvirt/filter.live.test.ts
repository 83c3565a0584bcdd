// The network filter, enforced by libvirt and the kernel, beyond the TCP connections of reach.live.test.ts.
// Network namespaces stand in for the guests.
import { domainProvider } from "../../components/libvirt/virsh/domain-provider";
import { filterProvider } from "../../components/libvirt/virsh/filter-provider";
import { networkProvider } from "../../components/libvirt/virsh/network-provider";
import { planLibvirt } from "../../components/libvirt/plan/cluster";
import { macOf } from "../../components/libvirt/plan/addresses";
import { domainXml } from "../../components/libvirt/render/xml";
import { settings } from "../../components/settings/settings";
import { eventually } from "../support/eventually";
import { background } from "../support/lan";
import { answerOn, client, ip, routedClient } from "../support/libvirt-clients";
import { answersTo } from "../support/reach";
import { execute, succeed } from "../support/stack";
import { host, lab, mark, network } from "../support/virsh-host";

const ADDRESSES = {
  control: "10.9.0.20",
  control2: "10.9.0.21",
  worker: "10.9.0.30",
  balancer: "10.9.0.3",
  balancer2: "10.9.0.4",
  neighbour: "10.9.0.50",
};
/** The others only call, and each filtered interface costs seconds at every change. */
const FILTERED = ["control", "control2", "worker", "balancer"];
const [OFFICE, POD, OTHER_POD] = ["192.0.2.2", "10.244.1.5", "10.244.0.5"];
const on: Record<string, string[]> = {};
const processes = [];

function filter({ network = {}, controlPlanes = 2 } = {}) {
  const given = settings.parse({
    backend: "libvirt",
    clusterName: "c",
    network: { cidr: "10.9.0.0/24", cni: "calico-vxlan", ...network },
    nodeGroups: {
      control: { role: "control-plane", nodes: controlPlanes, firstAddress: ADDRESSES.control },
      workers: { role: "worker", nodes: 1, firstAddress: ADDRESSES.worker },
    },
    libvirt: { mode: "route", balancers: 2 },
  });
  return { ...host, name: "c", plan: planLibvirt(given).network.filter, intact: true };
}

let outs;
const apply = async (options) => ({ outs } = await filterProvider.update("c", outs, filter(options)));

/** Those of the ports at `address` that answer. */
async function open(within, address, ports, source?) {
  const targets = Object.fromEntries(ports.map((port) => [port, { address, port }]));
  const counts = await answersTo({ within, source }, targets, { calls: 1 });
  return ports.filter((port) => counts[port]);
}

// Sends one packet of a protocol, and says whether an answer came. For ICMP that is a ping.
const SEND = `
import socket, sys
address, protocol, port = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
sock = socket.socket(socket.AF_INET, socket.SOCK_DGRAM if protocol == 17 else socket.SOCK_RAW, protocol)
sock.settimeout(5)
sock.connect((address, port))
sock.send(bytes([8, 0, 0xF7, 0xFF, 0, 0, 0, 0]) if protocol == 1 else b"call")
sock.recv(99)`;

// Answers on some UDP ports, VRRP and GRE, and prints what has arrived.
const ECHO = `
import select, socket
socks = [socket.socket(socket.AF_INET, socket.SOCK_RAW, protocol) for protocol in (47, 112)]
for port in (53, 4789, 30053):
    socks.append(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
    socks[-1].bind(("", port))
print("ready", flush=True)
while True:
    for sock in select.select(socks, [], [])[0]:
        data, sender = sock.recvfrom(99)
        if data.endswith(b"call"):
            print(sender[0], "to", sock.getsockname()[1], flush=True)
            sock.sendto(b"answer", sender)`;

// Linux reads a frame with the VLAN tag 0 as if it had none. This one is a datagram from the neighbour to the worker's port 53.
const SEND_TAGGED = `
import socket
header = bytes.fromhex("45000020000000004011666c0a0900320a09001e")
sock = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
sock.bind(("eth0", 0))
sock.send(bytes.fromhex("ffffffffffff020000000001" + "81000000" + "0800") + header + bytes.fromhex("00090035000c0000") + b"call")`;
const sendTagged = () => succeed([...on.neighbour, "python3", "-c", SEND_TAGGED]);

const [ICMP, UDP, GRE, VRRP] = [1, 17, 47, 112];
const answers = async (within, address, protocol, port = 0) =>
  (await execute([...within, "python3", "-c", SEND, address, `${protocol}`, `${port}`])).ok;
const echoes = {};

beforeAll(async () => {
  await networkProvider.create({ ...network("c", 0), mode: "route" });
  const bridge = /<bridge name='(\w+)'/.exec(await lab.virsh("net-dumpxml", "c"))[1];
  for (const [link, address] of Object.entries(ADDRESSES))
    on[link] = await client(lab, link, `${address}/24`, `link set ${link} master ${bridge}`, "10.9.0.1");
  on.office = await routedClient(lab, "office", "192.0.2");

  const configure = async (name, ...steps) => {
    for (const step of steps) await ip(on[name].at(-1), step);
  };
  await configure(
    "worker",
    `address add ${POD}/32 dev lo`,
    `route add ${OTHER_POD} via ${ADDRESSES.control}`,
  );
  await configure(
    "control",
    `address add ${OTHER_POD}/32 dev lo`,
    `route add ${POD} via ${ADDRESSES.worker}`,
  );
  await configure("worker", "address add fe80::30/64 dev eth0 nodad");
  await configure("neighbour", "address add fe80::50/64 dev eth0 nodad");

  for (const name of ["control", "control2", "worker", "balancer", "neighbour", "office"]) {
    echoes[name] = background([...on[name], "python3", "-c", ECHO]);
    processes.push(echoes[name], await answerOn(on[name], [22, 2379, 8000, 10250]));
    await eventually(() => expect(echoes[name].printed()).toBe("ready\n"));
  }
  processes.push(await answerOn(lab.within, [8000]));
  // Without the filter, what the tests expect to be refused is answered.
  expect(await open(on.neighbour, "fe80::30%eth0", [8000])).toEqual([8000]);
  await sendTagged();
  await eventually(() => expect(echoes.worker.printed()).toContain(`${ADDRESSES.neighbour} to 53`));
  for (const from of [on.office, on.neighbour]) {
    expect(await answers(from, ADDRESSES.worker, ICMP)).toBe(true);
    expect(await answers(from, ADDRESSES.worker, GRE)).toBe(true);
  }

  ({ outs } = await filterProvider.create(filter()));
  for (const [link, address] of Object.entries(ADDRESSES).filter(([link]) => FILTERED.includes(link))) {
    const owner = `<owner><name>${link}</name><uuid>00000000-0000-4000-8000-000000000001</uuid></owner>`;
    const port = `<portdev name='${link}'/><mac address='${macOf(address)}'/>`;
    await lab.define(
      "nwfilter-binding-create",
      `<filterbinding>${owner}${port}<filterref filter='c'/></filterbinding>`,
    );
  }
});
afterAll(() => Promise.all(processes.map((each) => each.end())));

describe("by default", () => {
  test("a machine's own connections are answered on any port, as a masqueraded pod's must be", async () => {
    const call = `import socket, sys
sock = socket.create_connection((sys.argv[1], 8000), 20, ("", int(sys.argv[2])))
sock.send(b"call")
assert sock.recv(99)`;
    for (const [index, address] of [OFFICE, ADDRESSES.neighbour, "10.9.0.1"].entries()) {
      for (const port of [700, 6443, 30080])
        await succeed([...on.worker, "python3", "-c", call, address, `${port + index}`]);
      expect(await answers(on.worker, address, ICMP)).toBe(true);
    }
    expect(await answers(on.worker, OFFICE, UDP, 53)).toBe(true);
    expect(await answers(on.worker, ADDRESSES.neighbour, UDP, 53)).toBe(true);
  });

  test("the network's name server answers, and errors reach the sender", async () => {
    const script = `const resolver = new dns.promises.Resolver(); resolver.setServers(["10.9.0.1"]);
      resolver.resolve4("nobody.test.internal").catch((error) => console.log(error.code));
      const socket = dgram.createSocket("udp4").on("error", (error) => (console.log(error.code), socket.close()));
      socket.connect(9, "${OFFICE}", () => socket.send("call"));`;
    const printed = await succeed([...on.worker, "timeout", "60", process.execPath, "-e", script]);
    expect(printed.trim().split("\n").sort()).toEqual(["ECONNREFUSED", "ENOTFOUND"]);
  });

  test("strangers get no answer by UDP, ICMP, GRE or IPv6, and tunnelled or tagged packets do not arrive", async () => {
    const before = echoes.worker.printed().length;
    await sendTagged();
    const calls = [on.office, on.neighbour].flatMap((from) =>
      [[UDP, 30053], [UDP, 4789], [ICMP], [GRE]].map((kind) => answers(from, ADDRESSES.worker, ...kind)),
    );
    const overIpv6 = open(on.neighbour, "fe80::30%eth0", [22, 8000]);
    expect(await Promise.all([...calls, overIpv6])).toEqual([...calls.map(() => false), []]);
    // What the host routes is stopped on its way back, as docs/libvirt.md says.
    expect(echoes.worker.printed().slice(before)).toBe(`${OFFICE} to 30053\n`);
  });

  test("the tunnel is for the nodes, and VRRP for the balancers", async () => {
    const calls = [
      answers(on.control, ADDRESSES.worker, UDP, 4789),
      answers(on.balancer, ADDRESSES.worker, UDP, 4789),
      answers(on.balancer2, ADDRESSES.balancer, VRRP),
      answers(on.worker, ADDRESSES.balancer, VRRP),
    ];
    expect(await Promise.all(calls)).toEqual([true, false, true, false]);
  });
});

test("nodePorts, icmp and rules open other protocols than TCP, to those whom they name", async () => {
  const from = [OFFICE];
  await apply({ network: { nodePorts: from, icmp: from, rules: [{ protocol: "gre", from }] } });
  const kinds = [[UDP, 30053], [ICMP], [GRE], [UDP, 53], [VRRP]];
  const answered = (from) => Promise.all(kinds.map((kind) => answers(from, ADDRESSES.worker, ...kind)));
  expect(await Promise.all([on.office, on.neighbour].map(answered))).toEqual([
    [true, true, true, false, false],
    [false, false, false, false, false],
  ]);
});

test("without a tunnel, pods reach each other on every port, and the nodes on all but SSH and etcd", async () => {
  await apply({ network: { cni: "calico-native", podCidr: "10.244.0.0/16" } });
  const ports = [22, 2379, 8000, 10250];
  expect(
    await Promise.all([
      open(on.worker, OTHER_POD, [2379, 8000], POD),
      open(on.worker, OTHER_POD, [2379, 8000]),
      open(on.worker, ADDRESSES.control, ports, POD),
      open(on.worker, ADDRESSES.control, ports),
    ]),
  ).toEqual([[2379, 8000], [2379, 8000], [8000, 10250], [10250]]);
});

test("a control plane that is removed keeps etcd until it is deleted, and no longer", async () => {
  const domain = {
    ...host,
    ...{ name: "c-control-2", labels: { cluster: "c", group: "control", role: "control-plane" } },
    ...{
      cpus: 1,
      memoryMiB: 128,
      cpuMode: "auto",
      bootDisk: "/boot.qcow2",
      seed: "/seed.iso",
      dataDisks: {},
    },
    ...{ consolePool: "none", consoleFile: "/console.log" },
    interfaces: [{ mac: macOf(ADDRESSES.control2), network: "c", filter: "c" }],
  };
  await lab.define("define", domainXml(domain, mark, "qemu"));
  const bothWays = () =>
    Promise.all([open(on.control2, ADDRESSES.control, [2379]), open(on.control, ADDRESSES.control2, [2379])]);

  await apply({ controlPlanes: 1 });
  expect(await bothWays()).toEqual([[2379], [2379]]);
  await domainProvider.delete(domain.name, domain);
  expect(await bothWays()).toEqual([[], []]);
  expect((await filterProvider.read("c", outs)).props.intact).toBe(true);
});

test("a NAT network of the host stays closed to the machines, and a new one is noticed", async () => {
  await networkProvider.create(network("other", 1));
  const bridge = /<bridge name='(\w+)'/.exec(await lab.virsh("net-dumpxml", "other"))[1];
  const guest = await client(lab, "guest", "10.9.1.20/24", `link set guest master ${bridge}`, "10.9.1.1");
  processes.push(await answerOn(guest, [2379]));
  expect((await filterProvider.read("c", outs)).props.intact).toBe(false);

  await apply();
  expect(await Promise.all([lab.within, on.worker].map((from) => open(from, "10.9.1.20", [2379])))).toEqual([
    [2379],
    [],
  ]);
});

test("a host that keeps its bridges from iptables is refused, and SSH and etcd stay closed on it", async () => {
  expect((await filterProvider.read("c", outs)).props.intact).toBe(true);
  const before = await lab.virsh("nwfilter-dumpxml", "c");
  await lab.run("sh", "-c", "echo 0 >/proc/sys/net/bridge/bridge-nf-call-iptables");

  await expect(apply({ network: { icmp: [OFFICE] } })).rejects.toThrow(/is 0\. On that host, run `modprobe/);
  expect(await lab.virsh("nwfilter-dumpxml", "c")).toBe(before);
  expect(await lab.virsh("pool-list", "--all", "--name")).toBe("");
  expect((await filterProvider.read("c", outs)).props.intact).toBe(false);
  expect(await open(on.office, ADDRESSES.control, [22, 2379, 8000])).toEqual([8000]);
});
