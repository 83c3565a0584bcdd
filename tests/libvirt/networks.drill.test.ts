// Two clusters of the same name on one host: one on an existing routed network and pool, and one on a
// bridge, built through qemu+ssh. Clients sit in network namespaces of their own.
import { readdirSync } from "node:fs";
import { stringify } from "yaml";
import { startBind, ZONE } from "../support/bind";
import { client, ip, reached, remoteUri, routedClient } from "../support/libvirt-clients";
import { eventually } from "../support/eventually";
import { apiStandIn, labImage, LibvirtLab } from "../support/libvirt-lab";
import type { TestStack } from "../support/stack";

const small = { cpus: 1, memoryMiB: 256, readyTimeoutSeconds: 1500 };
const control = { ...small, role: "control-plane", nodes: 1, userData: stringify(apiStandIn) };
let lab: LibvirtLab;
let image: string;

const guardedPorts = (prefix: string) => [`${prefix}.10/6443`, `${prefix}.11/22`, `${prefix}.20/22`];
/** The API server itself, which only the cluster may call. */
const closedPort = (prefix: string) => `${prefix}.20/6443`;

const cluster = (prefix: string, allowedCidrs: string[], libvirt: object) => ({
  backend: "libvirt",
  image,
  allowedCidrs,
  network: { cidr: `${prefix}.0/24`, cni: "calico" },
  nodeGroups: { control: { ...control, firstAddress: `${prefix}.20` } },
  libvirt: { virtualAddress: `${prefix}.10`, balancer: small, ...libvirt },
});

beforeAll(async () => {
  image = await labImage();
  lab = await LibvirtLab.start();
});
afterAll(() => lab.stop());

const existing = { mode: "route", network: "lan", pool: "default" };
let routed: TestStack;
let bridged: TestStack;
let networkBefore: string;

test("on an existing routed network, only allowedCidrs reach the API and SSH, and a change is made in place", async () => {
  const range =
    "<ip address='10.31.0.1' prefix='24'><dhcp><range start='10.31.0.2' end='10.31.0.99'/></dhcp></ip>";
  await lab.define("net-define", `<network><name>lan</name><forward mode='route'/>${range}</network>`);
  await lab.virsh("net-start", "lan");
  networkBefore = await lab.virsh("net-dumpxml", "lan");
  await lab.virsh("pool-define-as", "default", "dir", "--target", "/var/lib/libvirt/images/default");
  await lab.virsh("pool-start", "default", "--build");
  await lab.virsh("vol-create-as", "default", "theirs.img", "1M");
  const [office, home] = [
    await routedClient(lab, "office", "192.0.2"),
    await routedClient(lab, "home", "198.51.100"),
  ];

  routed = await lab.stack("c", cluster("10.31.0", ["192.0.2.0/24"], existing));
  await routed.up();
  const targets = guardedPorts("10.31.0");
  await eventually(async () => expect(await reached(office, targets)).toEqual(targets));
  expect(await reached(home, targets)).toEqual([]);
  expect(await reached(office, [closedPort("10.31.0")])).toEqual([]);

  const { changes } = await routed.configure(cluster("10.31.0", ["198.51.100.0/24"], existing)).up();
  expect(changes).toEqual(["update LibvirtFilter cluster"]);
  expect(await reached(home, targets)).toEqual(targets);
  expect(await reached(office, targets)).toEqual([]);
});

test("a real guest's other ports are closed until a rule opens them, and it still finds names", async () => {
  const ssh = await lab.sshTo(routed);
  expect(await ssh("c-control-1", "curl -ksSf https://api.c.internal:6443")).toBe("c-control-1");
  await ssh("c-control-1", "sudo systemd-run python3 -m http.server --directory /var/empty 30080");
  await eventually(() => ssh("c-control-1", "curl -sS http://127.0.0.1:30080"));
  const nodePort = ["10.31.0.20/30080"];
  expect(await reached(lab.within, nodePort)).toEqual([]);

  const settings = cluster("10.31.0", ["198.51.100.0/24"], existing);
  await routed.configure({ ...settings, network: { ...settings.network, nodePorts: ["10.31.0.1"] } }).up();
  expect(await reached(lab.within, nodePort)).toEqual(nodePort);
});

test("only root can read a guest's user data, which holds its host key", async () => {
  const ssh = await lab.sshTo(routed);
  const places = "/dev/vdb /var/lib/cloud /run/cloud-init /var/log /etc/cloud /etc/kube-foundation";
  const search = `grep -rlsa -D read -e 'BEGIN OPENSSH PRIVATE' ${places} --exclude='hook-*' || true`;
  for (const machine of ["c-control-1", "c-lb-1"]) {
    expect(await ssh(machine, `sudo ${search}`)).toMatch(/\/dev\/vdb.*user-data/s);
    expect(await ssh(machine, `sudo -u nobody ${search}`)).toBe("");
  }
});

test("the cluster's names go into a name server of one's own, and out again", async () => {
  const settings = cluster("10.31.0", ["198.51.100.0/24"], existing);
  const bind = await startBind({ within: lab.within });
  try {
    await routed.configure({ ...settings, dns: { zone: ZONE, rfc2136: bind.access } }).up();
    expect(await bind.records()).toEqual([
      "api 300 A 10.31.0.10",
      "api-int 300 A 10.31.0.10",
      "c-control-1 300 A 10.31.0.20",
    ]);
    await routed.configure(settings).up();
    expect(await bind.records()).toEqual([]);
  } finally {
    await bind.stop();
  }
});

test("a second stack of that name is refused the first one's machines", async () => {
  const twin = await lab.stack("c", cluster("10.33.0", [], {}));
  const before = await lab.virsh("list");
  const { ok, output } = await twin.attempt("up");
  expect(ok).toBe(false);
  expect(output).toMatch(/A domain named c-\w+-1 is already there, and this stack did not make it/);
  await twin.destroy();
  expect(await lab.virsh("list")).toBe(before);
});

test("with a prefix it comes up on a bridge, through qemu+ssh from a machine with no route to the guests", async () => {
  await ip(lab.namespace, "link add br0 up type bridge");
  await ip(lab.namespace, "address add 10.32.0.1/24 dev br0");
  const laptop = await client(lab, "laptop", "203.0.113.2/24", "address add 203.0.113.1/24 dev laptop");
  const libvirt = { mode: "bridge", bridge: "br0", prefix: "two", uri: await remoteUri(lab, "203.0.113.1") };
  bridged = await lab.stack("c", cluster("10.32.0", ["10.32.0.1/32", "10.32.0.50/32"], libvirt), {
    within: laptop,
  });
  await bridged.up();

  const ssh = await lab.sshTo(bridged, laptop);
  const { internalApiEndpoint } = (await bridged.outputs()).cluster;
  expect(await eventually(() => ssh("c-control-1", `curl -ksSf ${internalApiEndpoint}`))).toBe("c-control-1");
  await bridged.preview("--refresh", "--expect-no-changes");
});

test("on the bridge, a neighbour outside allowedCidrs reaches neither the API nor SSH", async () => {
  const neighbour = (link: string, host: number) =>
    client(lab, link, `10.32.0.${host}/24`, `link set ${link} master br0`);
  const targets = guardedPorts("10.32.0");
  expect(await reached(await neighbour("friend", 50), targets)).toEqual(targets);
  expect(await reached(await neighbour("stranger", 51), targets)).toEqual([]);
});

test("each destroy takes its own, and leaves the pool and the network as they were", async () => {
  await bridged.destroy();
  expect(await lab.run("curl", "-ksSf", "https://10.31.0.10:6443")).toBe("c-control-1");
  await routed.destroy();
  expect(await lab.inventory()).toEqual(["default", "lan"]);
  expect(await lab.virsh("net-dumpxml", "lan")).toBe(networkBefore);
  expect(readdirSync(lab.pathOf("/var/lib/libvirt/images/default"))).toEqual(["theirs.img"]);
});
